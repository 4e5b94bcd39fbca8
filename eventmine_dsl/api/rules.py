"""A task's rules. Most tasks have none, and never load what these functions need."""

from eventmine_dsl.errors import TaskError
from eventmine_dsl.task import Task


def check_rules(task: Task) -> None:
    """Runs the rules' examples, and raises TaskError if a rule cannot work."""
    if task.rules:
        from eventmine_dsl import rulebook

        if problems := rulebook.check_rules(task):
            raise TaskError(problems)
