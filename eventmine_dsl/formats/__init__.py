"""Files to annotations and back: standoff, brat, JSONL and the bulk formats."""
