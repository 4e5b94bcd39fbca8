"""Entity scores, by exact span and type. What a system was handed is not counted as found."""

from collections import Counter
from collections.abc import Sequence

from eventmine_dsl.annotations import Document, Event, Mention, Relation
from eventmine_dsl.scoring.scores import Counts
from eventmine_dsl.scoring.spans import key_of
from eventmine_dsl.task import Task


def count_entities(
    task: Task, pairs: Sequence[tuple[Document, Document]]
) -> tuple[dict[str, Counts], dict[str, int]]:
    """By type: the counts, and how many mentions were supplied."""
    types = {*task.entities} - {*task.gold}
    copied = _copied_types(task, pairs)
    # Where predictions say that they are predictions, whatever does not was supplied.
    marked = any(_is_predicted(item) for _, answer in pairs for item in answer.by_id.values())
    gold_n, answer_n, matched, supplied = (Counter[str]() for _ in range(4))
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
        gold_n.update(name for name, _ in expected)
        answer_n.update(name for name, _ in predicted)
        matched.update(name for name, _ in expected & predicted)
        supplied.update(name for name, _ in handed)
    counts = {
        name: Counts(gold_n[name], matched[name], answer_n[name], matched[name])
        for name in sorted(types)
        if answer_n[name] or not supplied[name]
    }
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
