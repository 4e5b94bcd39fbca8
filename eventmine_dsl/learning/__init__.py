"""One-vs-rest SVMs, instance weights and rankers. This room sees only matrices."""
