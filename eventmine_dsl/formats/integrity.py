"""What makes a document consistent in itself, whatever its format and its task."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from eventmine_dsl.annotations import (
    MAX_NESTING,
    Annotation,
    Document,
    Equivalence,
    Event,
    Identified,
    Mention,
    Relation,
    annotations_of,
    references_of,
    with_annotations,
)
from eventmine_dsl.errors import Diagnostic, Location

DEPENDENT = "depends on a skipped annotation"

Fault = tuple[str, str, str | None]  # a short fixed cause, what is wrong, and the fix


def finding(
    document: Document, annotation: Annotation, fault: Fault, *, warning: bool = False
) -> Diagnostic:
    cause, message, hint = fault
    name = annotation.type if isinstance(annotation, Equivalence) else annotation.id
    return Diagnostic(
        f"{name}: {message}",
        annotation.location or Location(document.id),
        hint,
        "warning" if warning else "error",
        cause=cause,
    )


def in_file_order(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    return sorted(
        diagnostics, key=lambda d: (d.location.path, d.location.line) if d.location else ("", 0)
    )


def repair(document: Document, unread: Collection[str] = ()) -> tuple[Document, list[Diagnostic]]:
    """The document less its faulty annotations and all that depends on them.

    `unread` holds the ids of lines that the caller has already reported and left out.
    """
    document, ambiguous, found = _without_repeated_ids(document)
    annotations = annotations_of(document)
    defined = {a.id: a for a in annotations if not isinstance(a, Equivalence)}
    faulty = {name for name in unread if name not in defined}
    ambiguous.update(name for name in unread if name in defined)
    missing = set()
    for annotation in annotations:
        if fault := next(_faults(document, annotation, defined, faulty, ambiguous), None):
            found.append(finding(document, annotation, fault))
            if isinstance(annotation, Equivalence):
                missing.update(set(annotation.members) - document.by_id.keys())
            else:
                faulty.add(annotation.id)
    for event, fault in _nesting_faults(document):
        found.append(finding(document, event, fault))
        faulty.add(event.id)
    document, dependents = without(document, faulty | missing)
    return document, in_file_order(found + dependents)


def without(document: Document, ids: Collection[str]) -> tuple[Document, list[Diagnostic]]:
    """Removes these annotations and all that depends on them, and reports the latter."""
    if not ids:
        return document, []
    annotations = annotations_of(document)
    users: defaultdict[str, list[Identified]] = defaultdict(list)
    for annotation in annotations:
        if not isinstance(annotation, Equivalence):
            for target in references_of(annotation):
                users[target].append(annotation)
    gone, pending, found = set(ids), sorted(ids), []
    for target in pending:
        for user in users[target]:
            if user.id not in gone:
                gone.add(user.id)
                pending.append(user.id)
                fault = DEPENDENT, f"skipped, because it depends on {target}", None
                found.append(finding(document, user, fault, warning=True))
    kept: list[Annotation] = []
    for annotation in annotations:
        if not isinstance(annotation, Equivalence):
            if annotation.id not in gone:
                kept.append(annotation)
            continue
        members = tuple(member for member in annotation.members if member not in gone)
        if len(members) > 1:
            kept.append(replace(annotation, members=members))
        if lost := [m for m in annotation.members if m in gone and m in document.by_id]:
            fault = DEPENDENT, f"loses the skipped {', '.join(lost)}", None
            found.append(finding(document, annotation, fault, warning=True))
    return replace(with_annotations(document, kept), a1_ids=document.a1_ids - gone), found


def _without_repeated_ids(document: Document) -> tuple[Document, set[str], list[Diagnostic]]:
    """Keeps each id's first definition. The set holds the ids whose definitions differ."""
    first: dict[str, Identified] = {}
    ambiguous, found = set(), []
    for annotation in annotations_of(document):
        if isinstance(annotation, Equivalence):
            continue
        if annotation.id not in first:
            first[annotation.id] = annotation
            continue
        earlier = first[annotation.id]
        if earlier != annotation:
            ambiguous.add(annotation.id)
        fault = "duplicate id", "this id is already defined", "remove one, or give it a new id"
        related = (earlier.location,) if earlier.location else ()
        found.append(replace(finding(document, annotation, fault), related=related))
    if found:
        document = with_annotations(document, (*first.values(), *document.equivalences))
    return document, ambiguous, found


def _faults(
    document: Document,
    annotation: Annotation,
    defined: Mapping[str, Identified],
    faulty: Collection[str],
    ambiguous: Collection[str],
) -> Iterator[Fault]:
    if isinstance(annotation, Mention):
        yield from _span_faults(annotation, len(document.text))
        return
    linking = isinstance(annotation, Event | Relation | Equivalence)
    for target in references_of(annotation):
        if target in faulty:
            continue
        if target not in defined:
            hint = f"define {target}, or remove the reference to it"
            yield "dangling id", f"refers to {target}, which is not defined", hint
        elif target in ambiguous and not isinstance(annotation, Equivalence):
            hint = "give each definition an id of its own"
            yield "ambiguous id", f"refers to {target}, which is defined twice", hint
        elif target not in document.by_id or (linking and isinstance(defined[target], Relation)):
            hint = "point it at an entity or an event"
            yield "wrong kind of target", f"cannot refer to {target}", hint
    if isinstance(annotation, Event) and (trigger := defined.get(annotation.trigger)):
        if not isinstance(trigger, Mention):
            hint = "a trigger is a span of text: a T line"
            yield "wrong kind of target", f"its trigger {trigger.id} is not a mention", hint
        elif trigger.type != annotation.type:
            yield (
                "trigger of another type",
                f"its type is {annotation.type}, but its trigger's is {trigger.type}",
                "give them one type, or add a second trigger on the same span",
            )
    if isinstance(annotation, Relation):
        roles = [role for role, _ in annotation.arguments]
        if not len(roles) == len(set(roles)) == 2:
            hint = "give it two arguments, with different role names"
            yield "malformed relation", f"its roles are {', '.join(roles) or 'missing'}", hint


def _span_faults(mention: Mention, length: int) -> Iterator[Fault]:
    for start, end in mention.spans:
        if start >= end:
            hint = "the end is exclusive, and must be greater than the start"
            yield "empty span", f"the span {start}-{end} covers no text", hint
        elif start < 0 or end > length:
            message = f"the span {start}-{end} is outside the text, which has {length} characters"
            yield "span outside the text", message, "correct the offsets"
    if len(mention.spans) > 1 and any(a[1] > b[0] for a, b in pairwise(sorted(mention.spans))):
        yield "overlapping fragments", "its fragments overlap", "merge them into one"


def _nesting_faults(document: Document) -> Iterator[tuple[Event, Fault]]:
    events = {event.id: event for event in document.events}
    inner = {e.id: [t for _, t in e.arguments if t in events] for e in document.events}
    depth: dict[str, int] = {}
    for name in _innermost_first(inner):
        depth[name] = 1 + max((depth[child] for child in inner[name]), default=0)
        if depth[name] == MAX_NESTING + 1:
            message = f"its events are nested more than {MAX_NESTING} deep"
            yield events[name], ("nested too deeply", message, "split the chain of events")
    if len(depth) == len(events):
        return
    # What is left is on a cycle or holds one. Peeling from the outside leaves the cycles.
    outer: dict[str, list[str]] = {name: [] for name in events if name not in depth}
    for name in outer:
        for child in inner[name]:
            if child in outer:
                outer[child].append(name)
    holders = set(_innermost_first(outer))
    for name in outer:
        if name not in holders:
            child = next(c for c in inner[name] if c in outer and c not in holders)
            message = f"its argument {child} leads into a cycle of events"
            yield events[name], ("cycle", message, "an event cannot contain itself: remove a link")


def _innermost_first(needs: Mapping[str, list[str]]) -> Iterator[str]:
    """Each node after all that it needs. Nodes that need a cycle never come."""
    sorter = TopologicalSorter(needs)
    with suppress(CycleError):
        sorter.prepare()
    while ready := sorter.get_ready():
        yield from ready
        sorter.done(*ready)
