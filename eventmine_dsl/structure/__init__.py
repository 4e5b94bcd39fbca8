"""The event-structure graph, and validation against it."""
