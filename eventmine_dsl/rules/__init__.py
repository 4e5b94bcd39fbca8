"""Matching a task's rules on a parsed batch, and their verdicts. See docs/rules.md."""
