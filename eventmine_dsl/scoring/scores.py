"""The results of scoring. Recall, precision and F are percentages."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from eventmine_dsl.task import Task

Criterion = Literal["strict", "primary"]
RowKind = Literal["type", "category", "entity", "entity_category", "relation", "relation_category"]

CRITERIA: tuple[Criterion, ...] = ("strict", "primary")
TOTAL = "TOTAL"
ENTITIES = "ENTITIES"
RELATIONS = "RELATIONS"


class Counts(NamedTuple):
    gold: int = 0
    matched_gold: int = 0
    answer: int = 0
    matched_answer: int = 0


def add_up(counts: Iterable[Counts]) -> Counts:
    return Counts(*map(sum, zip(*counts, strict=True)))


def headline_name(task: Task) -> str:
    """TOTAL counts events and hedges, so a task that has neither is judged by what it has."""
    if task.triggers or task.hedges:
        return TOTAL
    if task.relations:
        return RELATIONS
    return ENTITIES if {*task.entities} - {*task.gold} else TOTAL


def headline_row(task: Task, counts: Counts) -> "Row":
    name = headline_name(task)
    if name == ENTITIES:
        return make_row(task, counts, name, "entity_category", "strict")
    return make_row(task, counts, name, "category" if name == TOTAL else "relation_category")


def empty_score(task: Task) -> float:
    """What a row with no gold and no answer reads. The organisers' evaluators differ."""
    return 0.0 if task.options.matching == "positional" else 100.0


@dataclass(frozen=True, slots=True)
class Row:
    criterion: Criterion
    subtask: str
    kind: RowKind
    name: str
    gold: int
    matched_gold: int
    answer: int
    matched_answer: int
    recall: float
    precision: float
    f: float

    @property
    def counts(self) -> Counts:
        return Counts(self.gold, self.matched_gold, self.answer, self.matched_answer)


def make_row(
    task: Task,
    counts: Counts,
    name: str,
    kind: RowKind,
    criterion: Criterion = "primary",
    subtask: str | None = None,
) -> Row:
    recall = precision = f = empty_score(task)
    if counts.gold or counts.answer:
        recall = 100 * counts.matched_gold / max(counts.gold, 1)
        precision = 100 * counts.matched_answer / max(counts.answer, 1)
        f = 2 * recall * precision / (recall + precision) if recall + precision else 0.0
    subtask = task.subtasks[0].name if subtask is None else subtask
    return Row(criterion, subtask, kind, name, *counts, recall, precision, f)


@dataclass(frozen=True)
class Scores:
    task: str
    documents: int  # gold documents
    rows: tuple[Row, ...]  # events and hedges: by criterion, then by subtask
    entities: tuple[Row, ...]  # exact span and type, so the criterion is always "strict"
    relations: tuple[Row, ...]
    supplied: Mapping[str, int]  # by type, mentions that the system was handed and did not find
    missing: tuple[str, ...]  # gold documents with no answer: all their gold counts as missed
    unexpected: tuple[str, ...]  # answers with no gold: not scored
    undeclared: Mapping[str, Mapping[str, int]]  # "gold" or "answer" -> type -> number left out
    note: str
    headline: Row

    def row(self, name: str, criterion: Criterion = "primary", subtask: str | None = None) -> Row:
        """The row of a type or a category; by default, from the first subtask that has one."""
        for row in (*self.rows, *self.relations):
            if (row.name, row.criterion) == (name, criterion) and subtask in (None, row.subtask):
                return row
        for row in self.entities:
            if row.name == name:
                return row
        raise KeyError(name)
