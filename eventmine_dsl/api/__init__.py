"""The Python API, which the command line calls. Import these names from `eventmine_dsl`."""

from importlib import import_module
from typing import TYPE_CHECKING

from eventmine_dsl.annotations import Argument, Attribute, Document, Event, Mention, Relation
from eventmine_dsl.api.corpora import compare, evaluate, read_corpus, validate
from eventmine_dsl.api.job import Run, run
from eventmine_dsl.api.models import (
    cross_validate,
    load_model,
    predict,
    predict_files,
    save_model,
    train,
)
from eventmine_dsl.crossvalidation import CrossValidation
from eventmine_dsl.errors import DataError, Diagnostic, EmdslError, ModelError, TaskError
from eventmine_dsl.formats.markup import parse_markup
from eventmine_dsl.formats.reading import Corpus
from eventmine_dsl.scoring import Comparison, Scores
from eventmine_dsl.task import Task

if TYPE_CHECKING:
    from eventmine_dsl.language import compile_task, load_task
else:

    def __getattr__(name: str) -> object:
        """Prediction needs no compiler, and does not wait for one."""
        if name in ("compile_task", "load_task"):
            return getattr(import_module("eventmine_dsl.language"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "Argument",
    "Attribute",
    "Comparison",
    "Corpus",
    "CrossValidation",
    "DataError",
    "Diagnostic",
    "Document",
    "EmdslError",
    "Event",
    "Mention",
    "ModelError",
    "Relation",
    "Run",
    "Scores",
    "Task",
    "TaskError",
    "compare",
    "compile_task",
    "cross_validate",
    "evaluate",
    "load_model",
    "load_task",
    "parse_markup",
    "predict",
    "predict_files",
    "read_corpus",
    "run",
    "save_model",
    "train",
    "validate",
]


def _draw(document: Document) -> str:
    from eventmine_dsl.reports.view import render_fragment

    return render_fragment(document)


Document.renderer = _draw
