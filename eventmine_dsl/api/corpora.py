"""Reading, checking and scoring annotations. Nothing here needs a model or a heavy library."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from eventmine_dsl import scoring
from eventmine_dsl.annotations import Document
from eventmine_dsl.errors import DataError, Diagnostic
from eventmine_dsl.formats.annotated import read_annotated
from eventmine_dsl.formats.integrity import in_file_order
from eventmine_dsl.formats.reading import Corpus
from eventmine_dsl.task import Task

PathLike = str | os.PathLike[str]
TaskLike = Task | PathLike  # or a file, or the name of a bundled task
Documents = Corpus | PathLike | Document | Iterable[Document]


def read_corpus(path: PathLike, given: PathLike | None = None) -> Corpus:
    """Reads a standoff or brat folder or file, JSONL, or the output of a run.

    `given` is where the .txt and .a1 files are, if not beside the answers. What cannot be read is
    left out, and the corpus's `diagnostics` say why.
    """
    return read_annotated(Path(path), None if given is None else Path(given))


def validate(task: TaskLike, documents: Documents) -> list[Diagnostic]:
    """Every fault against the format and the task. With no "error" among them, all is valid."""
    from eventmine_dsl.structure import graph, validate

    corpus, judge = as_corpus(documents), graph.compile_graph(as_task(task))
    found = [finding for document in corpus for finding in validate.validate(judge, document)]
    return in_file_order([*corpus.diagnostics, *found])


def evaluate(task: TaskLike, gold: Documents, predicted: Documents) -> scoring.Scores:
    """Scores by type and category, under both criteria. Documents pair by id."""
    task, expected = as_task(task), gold_of(gold)
    return scoring.evaluate(task, expected, answers_of(read_answers(predicted, gold)))


def compare(
    task: TaskLike, gold: Documents, a: Documents, b: Documents, rounds: int = 10_000, seed: int = 0
) -> scoring.Comparison:
    """The difference between two systems' F, with its approximate randomisation p-value."""
    task, expected = as_task(task), gold_of(gold)
    first, second = (answers_of(read_answers(side, gold)) for side in (a, b))
    return scoring.compare(task, expected, first, second, rounds, seed)


def as_task(task: TaskLike) -> Task:
    from eventmine_dsl.language import load_task

    return task if isinstance(task, Task) else load_task(task)


def as_corpus(documents: Documents) -> Corpus:
    if isinstance(documents, Corpus):
        return documents
    if isinstance(documents, str | os.PathLike):
        return read_corpus(documents)
    listed = (documents,) if isinstance(documents, Document) else tuple(documents)
    return Corpus(listed, answered=frozenset(document.id for document in listed))


def read_answers(predicted: Documents, gold: Documents | None) -> Corpus:
    """Answer files may come without their texts, which are then taken from gold's folder."""
    paths = (str, os.PathLike)
    if isinstance(predicted, paths) and isinstance(gold, paths) and Path(gold).is_dir():
        return read_corpus(predicted, gold)
    return as_corpus(predicted)


def answers_of(documents: Documents) -> list[Document]:
    """The documents that someone has annotated, if only with an empty file."""
    corpus = as_corpus(documents).require_all()
    return [document for document in corpus if document.id in corpus.answered]


def gold_of(documents: Documents) -> list[Document]:
    if gold := answers_of(documents):
        return gold
    raise DataError(
        "the corpus has no gold annotations: no document has an .ann or an .a2 file",
        "name an annotated corpus; the shared tasks' test sets have no public gold",
    )


def predictions_in(document: Document) -> Iterator[str]:
    """The ids of what a model or a rule put there."""
    return (item.id for item in document.by_id.values() if item.source)
