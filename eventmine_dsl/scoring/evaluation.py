"""Scores for a corpus: the whole table, or only its headline."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from eventmine_dsl.annotations import Document
from eventmine_dsl.scoring.entities import count_by_document, count_entities
from eventmine_dsl.scoring.items import Kind, Label, Roles
from eventmine_dsl.scoring.matching import Alignment, is_skipped, pair_documents
from eventmine_dsl.scoring.scores import (
    CRITERIA,
    ENTITIES,
    RELATIONS,
    TOTAL,
    Counts,
    Criterion,
    Row,
    RowKind,
    Scores,
    add_up,
    headline_name,
    headline_row,
    make_row,
)
from eventmine_dsl.scoring.spans import GoldSpans
from eventmine_dsl.task import Subtask, Task

# A row before it is counted: its kind, its name, and what it sums.
_Line = tuple[RowKind, str, Sequence[Label]]


def evaluate(task: Task, gold: Sequence[Document], answers: Sequence[Document]) -> Scores:
    """Both criteria and every subtask, by type and by category. Documents pair by id."""
    pairing = pair_documents(gold, answers)
    views = [Roles(task, subtask) for subtask in task.subtasks]
    tally: dict[tuple[Criterion, str, Label], list[Counts]] = defaultdict(list)
    for expected, answer in pairing.pairs:
        if is_skipped(task, expected):
            continue
        spans = GoldSpans(task, expected)
        for roles in views:
            kinds: list[Kind] = [*roles.subtask.counts]
            if roles is views[0]:
                kinds.append("relations")
            alignment = Alignment(roles, spans, answer, kinds)
            for criterion in CRITERIA:
                for label, counts in alignment.count(alignment.match(criterion)).items():
                    tally[criterion, roles.subtask.name, label].append(counts)

    first = task.subtasks[0].name
    entity_counts, supplied = count_entities(task, pairing.pairs)
    for name, counts in entity_counts.items():
        tally["strict", first, ("entities", name)].append(counts)

    def rows(lines: Iterable[_Line], criterion: Criterion, subtask: str) -> Iterator[Row]:
        for kind, name, labels in lines:
            counts = add_up(c for label in labels for c in tally[criterion, subtask, label])
            yield make_row(task, counts, name, kind, criterion, subtask)

    entities = _side_lines(task, "entities", entity_counts, "entity", "entity_category", ENTITIES)
    relations = _side_lines(
        task, "relations", task.relations, "relation", "relation_category", RELATIONS
    )
    summed = {
        TOTAL: _event_lines(task, task.subtasks[0]),
        RELATIONS: relations,
        ENTITIES: entities,
    }[headline_name(task)]
    judged_by: Criterion = "strict" if summed is entities else "primary"
    return Scores(
        task=task.name,
        documents=len(pairing.pairs),
        rows=tuple(
            row
            for criterion in CRITERIA
            for subtask in task.subtasks
            for row in rows(_event_lines(task, subtask), criterion, subtask.name)
        ),
        entities=tuple(rows(entities, "strict", first)),
        relations=tuple(row for criterion in CRITERIA for row in rows(relations, criterion, first)),
        supplied=supplied,
        missing=pairing.missing,
        unexpected=pairing.unexpected,
        undeclared={
            "gold": _undeclared(task, (expected for expected, _ in pairing.pairs)),
            "answer": _undeclared(task, (answer for _, answer in pairing.pairs)),
        },
        note=task.options.scoring_note,
        headline=next(rows(summed[-1:], judged_by, first), headline_row(task, Counts())),
    )


def headline(task: Task, gold: Sequence[Document], answers: Sequence[Document]) -> Row:
    """`evaluate(...).headline`, without the work of the other rows."""
    return headline_row(task, add_up(document_totals(task, gold, answers)))


def document_totals(
    task: Task, gold: Sequence[Document], answers: Sequence[Document]
) -> list[Counts]:
    """Each scored document's share of the headline, in the order of the ids."""
    if headline_name(task) == ENTITIES:
        by_document, _ = count_by_document(task, pair_documents(gold, answers).pairs)
        return [add_up(counts.values()) for counts in by_document]
    return [
        add_up(alignment.count(alignment.match()).values())
        for _, alignment in headline_alignments(task, gold, answers)
    ]


def headline_alignments(
    task: Task, gold: Sequence[Document], answers: Sequence[Document]
) -> Iterator[tuple[Document, Alignment]]:
    """Each scored answer, aligned on just what the headline counts. Entities need no aligning."""
    roles = Roles(task, task.subtasks[0])
    kinds: list[Kind] = [*roles.subtask.counts]
    if headline_name(task) == RELATIONS:
        kinds = ["relations"]
    for expected, answer in pair_documents(gold, answers).pairs:
        if not is_skipped(task, expected):
            yield answer, Alignment(roles, GoldSpans(task, expected), answer, kinds)


def _event_lines(task: Task, subtask: Subtask) -> list[_Line]:
    events: list[Label] = [("events", n) for n in task.triggers if "events" in subtask.counts]
    hedges: list[Label] = [("hedges", n) for n in task.hedges if "hedges" in subtask.counts]
    categories = _categories(task, events + hedges, TOTAL)
    of_events = {name: labels for name, labels in categories.items() if {*labels} <= {*events}}
    others = {name: labels for name, labels in categories.items() if name not in of_events}
    lines = _lay_out([(of_events, events), (others, hedges)], "type", "category")
    # A later subtask of hedges alone has its total already if a category holds them all.
    summed = not events and any(len(labels) == len(hedges) for labels in others.values())
    if subtask is task.subtasks[0] or not summed:
        lines.append(("category", TOTAL, events + hedges))
    return lines


def _side_lines(
    task: Task, kind: Kind, names: Collection[str], single: RowKind, group: RowKind, total: str
) -> list[_Line]:
    labels = [(kind, name) for name in names]
    lines = _lay_out([(_categories(task, labels, total), labels)], single, group)
    return [*lines, (group, total, labels)] if labels else []


def _categories(task: Task, labels: Sequence[Label], total: str) -> dict[str, list[Label]]:
    """The declared categories, cut down to `labels`."""
    categories = {
        name: [label for member in dict.fromkeys(members) for label in labels if label[1] == member]
        for name, members in task.categories.items()
    }
    return {name: members for name, members in categories.items() if members and name != total}


def _lay_out(
    sections: Iterable[tuple[dict[str, list[Label]], list[Label]]], single: RowKind, group: RowKind
) -> list[_Line]:
    """Each category follows its members; a section ends with the labels that are in none."""
    lines: list[_Line] = []
    shown: set[Label] = set()
    for categories, rest in sections:
        for name, members in [*categories.items(), (None, rest)]:
            lines += [(single, label[1], [label]) for label in members if label not in shown]
            shown.update(members)
            if name is not None:
                lines.append((group, name, members))
    return lines


def _undeclared(task: Task, documents: Iterable[Document]) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for document in documents:
        counts.update(e.type for e in document.events if e.type not in task.triggers)
        counts.update(a.name for a in document.attributes if a.name not in task.hedges)
        counts.update(r.type for r in document.relations if r.type not in task.relations)
    return dict(sorted(counts.items()))
