"""The detectors: their candidates and labels, around one shared loop."""
