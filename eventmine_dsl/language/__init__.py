"""The .task language: text -> `Task`."""

from eventmine_dsl.language.compiler import compile_task, load_task
from eventmine_dsl.language.imports import bundled_tasks

__all__ = ["bundled_tasks", "compile_task", "load_task"]
