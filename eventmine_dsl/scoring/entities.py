"""Entity scores, by exact span and type. What a system was handed is not counted as found."""

from collections import Counter
from collections.abc import Sequence

from eventmine_dsl.annotations import Document, Event, Mention, Relation
from eventmine_dsl.scoring.scores import Counts, add_up
from eventmine_dsl.scoring.spans import key_of
from eventmine_dsl.task import Task


def count_entities(
    task: Task, pairs: Sequence[tuple[Document, Document]]
) -> tuple[dict[str, Counts], dict[str, int]]:
    """By type: the counts, and how many mentions were supplied."""
    by_document, supplied = count_by_document(task, pairs)
    names = by_document[0] if by_document else sorted({*task.entities} - {*task.gold})
    return {name: add_up(counts[name] for counts in by_document) for name in names}, supplied


def count_by_document(
    task: Task, pairs: Sequence[tuple[Document, Document]]
) -> tuple[list[dict[str, Counts]], dict[str, int]]:
    """The same, with counts for each pair. A type that was only ever supplied has none."""
    types = {*task.entities} - {*task.gold}
    copied = _copied_types(task, pairs)
    # Where predictions say that they are predictions, whatever does not was supplied.
    marked = any(_is_predicted(item) for _, answer in pairs for item in answer.by_id.values())
    tallies, supplied = [], Counter[str]()
    for gold, answer in pairs:
        mentions = [mention for mention in answer.mentions if mention.type in types]
        handed = {
            key_of(mention)
            for mention in mentions
            if not _is_predicted(mention)
            and (
                mention.id in answer.a1_ids
                or mention.type in copied
                or (marked and (mention.type in task.optional or _is_copy(task, gold, mention)))
            )
        }
        expected = {key_of(mention) for mention in gold.mentions if mention.type in types} - handed
        predicted = {key_of(mention) for mention in mentions} - handed
        sides = expected, expected & predicted, predicted
        tallies.append([Counter(name for name, _ in side) for side in sides])
        supplied.update(name for name, _ in handed)
    answered = {name for *_, answer_n in tallies for name in answer_n}
    scored = sorted(name for name in types if name in answered or not supplied[name])
    counts = [
        {n: Counts(gold_n[n], matched[n], answer_n[n], matched[n]) for n in scored}
        for gold_n, matched, answer_n in tallies
    ]
    return counts, dict(sorted(supplied.items()))


def _is_predicted(annotation: Mention | Event | Relation) -> bool:
    return annotation.source is not None or annotation.confidence is not None


def _is_copy(task: Task, gold: Document, mention: Mention) -> bool:
    """Whether it has the id, type and span of a gold mention that a system may be handed."""
    original = gold.by_id.get(mention.id)
    return (
        isinstance(original, Mention)
        and key_of(original) == key_of(mention)
        and (mention.id in gold.a1_ids or mention.type in task.optional)
    )


def _copied_types(task: Task, pairs: Sequence[tuple[Document, Document]]) -> set[str]:
    """The types of which the answers hold gold's very mentions, ids and all, and no others.

    An .ann file does not say what was predicted. One shared id proves nothing, since both sides
    tend to number mentions in text order.
    """
    seen: set[str] = set()
    differing: set[str] = set()
    for gold, answer in pairs:
        seen.update(mention.type for mention in answer.mentions)
        differing.update(m.type for m in answer.mentions if not _is_copy(task, gold, m))
        if answer.mentions:
            differing.update(m.type for m in gold.mentions if m.id not in answer.by_id)
    return seen - differing
