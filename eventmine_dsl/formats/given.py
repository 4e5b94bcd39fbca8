"""What prediction may take from .a2 files: the mentions of GOLD types, and nothing else."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from eventmine_dsl.annotations import Document
from eventmine_dsl.task import Task


def given_in_answers(task: Task, corpus: Iterable[Document]) -> bool:
    """Whether the corpus keeps mentions of a GOLD type in its .a2 files."""
    return any(
        mention.type in task.gold and mention.id not in document.a1_ids
        for document in corpus
        if document.layout == "a2"
        for mention in document.mentions
    )


def as_input(document: Document, from_answers: Collection[str]) -> Document:
    """An annotated document with only the mentions that prediction would read from its files."""
    if document.layout != "a2":
        return document
    kept = (m for m in document.mentions if m.id in document.a1_ids or m.type in from_answers)
    return replace(document, mentions=tuple(kept))
