"""Verdicts on single annotations, and what they say about confidences."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import inf

from eventmine_dsl.annotations import Attribute, Document, Event, Relation
from eventmine_dsl.scoring.evaluation import headline, headline_alignments
from eventmine_dsl.scoring.items import Item, Roles
from eventmine_dsl.scoring.matching import Alignment, check_texts, is_skipped
from eventmine_dsl.scoring.scores import ENTITIES, Counts, Row, add_up, headline_name, headline_row
from eventmine_dsl.scoring.spans import GoldSpans
from eventmine_dsl.task import Task


@dataclass(frozen=True)
class Judgement:
    """Ids of events, attributes and relations. Those of undeclared types get no verdict."""

    right: frozenset[str]  # answer ids
    wrong: frozenset[str]
    found: frozenset[str]  # gold ids
    missed: frozenset[str]
    uncounted_answers: frozenset[str]  # outside the headline, with a verdict or without
    uncounted_gold: frozenset[str]
    duplicates: Mapping[str, str]  # an answer id -> the one that it repeats, and shares a verdict
    matches: Mapping[str, tuple[str, ...]]  # a right answer's id -> the gold ids that it equals


def judge(task: Task, gold_document: Document, answer_document: Document) -> Judgement:
    """Which annotations are right, under the primary criterion and the first subtask's roles."""
    check_texts([(gold_document, answer_document)])
    roles, spans = Roles(task, task.subtasks[0]), GoldSpans(task, gold_document)
    alignment = Alignment(roles, spans, answer_document, ("events", "hedges", "relations"))
    equals = alignment.match()
    gold_ids: dict[Item, list[str]] = {}
    for name, item in alignment.gold.items():
        gold_ids.setdefault(item, []).append(name)
    matches = {
        name: tuple(sorted(other for gold in equals[item] for other in gold_ids[gold]))
        for name, item in alignment.answers.items()
        if equals[item]
    }
    found = frozenset(name for names in matches.values() for name in names)
    counted = () if is_skipped(task, gold_document) else roles.subtask.counts

    def uncounted(document: Document, items: Mapping[str, Item]) -> frozenset[str]:
        names = (annotation.id for annotation in _judged(document))
        return frozenset(n for n in names if n not in items or items[n].label[0] not in counted)

    return Judgement(
        right=frozenset(matches),
        wrong=frozenset(alignment.answers.keys() - matches.keys()),
        found=found,
        missed=frozenset(alignment.gold.keys() - found),
        uncounted_answers=uncounted(answer_document, alignment.answers),
        uncounted_gold=uncounted(gold_document, alignment.gold),
        duplicates={name: item.id for name, item in alignment.answers.items() if item.id != name},
        matches=matches,
    )


def _judged(document: Document) -> tuple[Event | Attribute | Relation, ...]:
    return (*document.events, *document.attributes, *document.relations)


def curve(
    task: Task, gold: Sequence[Document], answers: Sequence[Document], thresholds: Iterable[float]
) -> list[tuple[float, Row]]:
    """The headline without the events and hedges whose confidence is below each threshold.

    One with no confidence always stays. Nothing may be more confident than what it depends on.
    No threshold applies to entities, so a task of entities alone has one score throughout.
    """
    if headline_name(task) == ENTITIES:
        row = headline(task, gold, answers)
        return [(threshold, row) for threshold in thresholds]
    totals: list[tuple[float, list[Counts]]] = [(threshold, []) for threshold in thresholds]
    for answer, alignment in headline_alignments(task, gold, answers):
        matches = alignment.match()
        best = dict.fromkeys(matches, -inf)  # an item stays as long as any of its repeats does
        for annotation in _judged(answer):
            if item := alignment.answers.get(annotation.id):
                confidence = inf if annotation.confidence is None else annotation.confidence
                best[item] = max(best[item], confidence)
        for threshold, counts in totals:
            kept = {item: equals for item, equals in matches.items() if best[item] >= threshold}
            counts.append(add_up(alignment.count(kept).values()))
    return [(threshold, headline_row(task, add_up(counts))) for threshold, counts in totals]


def calibration_error(
    task: Task, gold: Sequence[Document], answers: Sequence[Document], bins: int = 10
) -> float | None:
    """The expected calibration error of event confidences, from 0 to 1, in bins of equal width.

    None if no scored event has a confidence.
    """
    if bins < 1:
        raise ValueError("bins must be at least 1")
    excess, events = [0.0] * bins, 0
    for answer, alignment in headline_alignments(task, gold, answers):
        matches = alignment.match()
        for event in answer.events:
            if event.confidence is not None and (item := alignment.answers.get(event.id)):
                place = min(max(int(event.confidence * bins), 0), bins - 1)
                excess[place] += event.confidence - bool(matches[item])
                events += 1
    return sum(map(abs, excess)) / events if events else None
