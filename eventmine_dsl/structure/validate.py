"""Judging a document's annotations against a task."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from functools import lru_cache

from eventmine_dsl.annotations import (
    Annotation,
    Attribute,
    Document,
    Event,
    Identified,
    Mention,
    Relation,
)
from eventmine_dsl.errors import Diagnostic, did_you_mean
from eventmine_dsl.formats.integrity import Fault, finding, in_file_order, repair, without
from eventmine_dsl.structure.graph import EventGraph, structure_of
from eventmine_dsl.task import Task

# The causes under which `conform` counts what it keeps but training does not learn.
NOT_LEARNED = ("note not learned", "normalisation not learned", "equivalence not learned")


def validate(graph: EventGraph, document: Document) -> list[Diagnostic]:
    """Errors for what the format or the task rejects, and warnings for what is repeated."""
    document, found = repair(document)
    found += (finding(document, item, fault) for item, fault in _faults(graph, document))
    found += (
        finding(document, item, fault, warning=True)
        for item, fault in _doubts(graph.task, document)
    )
    return in_file_order(found)


def conform(graph: EventGraph, document: Document) -> tuple[Document, list[Diagnostic]]:
    """The document less what is outside the task, and all that depends on that.

    There is one error for each annotation outside the task, one warning for each that depends
    on those, and one warning, with a cause in NOT_LEARNED, for each that is kept but not learned.
    """
    document, found = repair(document)
    rejected: dict[str, Diagnostic] = {}
    for item, fault in _faults(graph, document):
        rejected.setdefault(item.id, finding(document, item, fault))
    document, dependents = without(document, rejected)
    found += (*rejected.values(), *dependents)
    unlearned: list[Iterable[Annotation]]
    unlearned = [document.notes, document.normalisations, document.equivalences]
    for cause, items in zip(NOT_LEARNED, unlearned, strict=True):
        fault = cause, "kept, but not learned", None
        found += (finding(document, item, fault, warning=True) for item in items)
    return document, in_file_order(found)


def _faults(graph: EventGraph, document: Document) -> Iterator[tuple[Identified, Fault]]:
    task = graph.task
    types = set(task.types)
    triggers = {event.trigger for event in document.events}
    for mention in document.mentions:
        if mention.type not in types:
            cause = "unknown trigger type" if mention.id in triggers else "unknown entity type"
            hint = _declare(mention.type, task.types)
            yield mention, (cause, f"`{mention.type}` is not a type of the task", hint)
    for event in document.events:
        yield from ((event, fault) for fault in _event_faults(graph, document, event))
    for relation in document.relations:
        yield from ((relation, fault) for fault in _relation_faults(graph, document, relation))
    values: dict[tuple[str, str], Attribute] = {}
    for attribute in document.attributes:
        if fault := next(_attribute_faults(graph, document, attribute), None):
            yield attribute, fault
            continue
        first = values.setdefault((attribute.name, attribute.target), attribute)
        if first.value != attribute.value:
            message = f"{first.id} already gives {first.target} the {first.name} `{first.value}`"
            yield attribute, ("conflicting values", message, "remove one of them")


def _event_faults(graph: EventGraph, document: Document, event: Event) -> Iterator[Fault]:
    task = graph.task
    structure = structure_of(task, document, event)
    for cause, details in graph.objections(event.type, structure):
        if cause == "unknown event type":
            hint = _declare(event.type, task.triggers)
        elif cause == "unknown role":
            hint = _role_hint(task, next(role for role, _ in structure if role not in task.roles))
        elif cause == "unknown argument type":
            hint = "correct the argument's type, or declare it in the task"
        else:
            hint = f"correct the event, or widen the signature of {event.type}"
        yield cause, details, hint
    yield from _bare_triggers(task, document, (target for _, target in event.arguments))
    if not task.paired:
        return
    roles = _numbered_roles(task, event)
    present = {role for role, _ in roles}
    required = {slot.role for slot in task.signatures.get(event.type, ()) if slot.least}
    for role, number in roles:
        partner = task.paired.get(role)
        if partner and (partner, number) not in roles and partner in required | present:
            message = f"{role}{number} has no {partner}{number} to belong to"
            yield "unpaired role", message, f"give the {role} the number of its {partner}"


def _relation_faults(graph: EventGraph, document: Document, relation: Relation) -> Iterator[Fault]:
    task, name = graph.task, relation.type
    if name not in task.relations:
        yield "undeclared relation", f"`{name}` is not a relation", _declare(name, task.relations)
        return
    types = {role: document.by_id[target].type for role, target in relation.arguments}
    first, second = (slot.role for slot in task.relations[name])
    hint = f"correct the relation, or widen the declaration of {name}"
    if types.keys() != {first, second}:
        yield "role not in relation", f"{name} takes {first} and {second}", hint
    elif not graph.accepts_relation(name, types[first], types[second]):
        message = f"{name} does not join {types[first]} as {first} to {types[second]} as {second}"
        yield "argument type not in relation", message, hint
    yield from _bare_triggers(task, document, (target for _, target in relation.arguments))


def _attribute_faults(graph: EventGraph, document: Document, item: Attribute) -> Iterator[Fault]:
    task, name = graph.task, item.name
    target_type = document.by_id[item.target].type
    if name not in task.hedges:
        yield "undeclared attribute", f"`{name}` is not a hedge", _declare(name, task.hedges)
    elif not graph.accepts_hedge(name, item.value, target_type):
        hedge = task.hedges[name]
        if target_type not in hedge.targets:
            hint = f"remove it, or declare {name} on {target_type}"
            yield "attribute on the wrong type", f"{name} does not apply to {target_type}", hint
        else:
            given = "no value" if item.value is None else f"the value `{item.value}`"
            hint = f"its values are {', '.join(hedge.values)}" if hedge.values else "it takes none"
            yield "wrong attribute value", f"{name} has {given}", hint
    yield from _bare_triggers(task, document, [item.target])


def _bare_triggers(task: Task, document: Document, targets: Iterable[str]) -> Iterator[Fault]:
    for target in targets:
        item = document.by_id[target]
        if isinstance(item, Mention) and item.type in task.triggers:
            hint = "point it at an event on that trigger: an E id"
            yield "trigger in place of an event", f"refers to the trigger {target}", hint


def _doubts(task: Task, document: Document) -> Iterator[tuple[Identified, Fault]]:
    seen: dict[Hashable, str] = {}
    items: tuple[Mention | Event | Relation | Attribute, ...]
    items = (*document.mentions, *document.events, *document.relations, *document.attributes)
    for item in items:
        first = seen.setdefault(_content(task, document, item), item.id)
        if first != item.id:
            cause = f"duplicate {type(item).__name__.lower()}"
            yield item, (cause, f"repeats {first}", "remove one of them")
    for event in document.events:
        if len(set(event.arguments)) < len(event.arguments):
            yield event, ("duplicate argument", "lists an argument twice", "remove one of them")
        roles = _numbered_roles(task, event)
        for role, number in roles:
            if (partner := task.paired.get(role)) and roles[partner, number] > 1:
                message = f"{role}{number} could belong to more than one {partner}{number}"
                yield event, ("ambiguous pairing", message, f"give each {partner} its own number")


def _content(
    task: Task, document: Document, item: Mention | Event | Relation | Attribute
) -> Hashable:
    """What an annotation says, ids and role numbers aside, as far as one level of nesting."""
    match item:
        case Mention():
            return item.type, item.spans
        case Attribute():
            return item.name, item.target, item.value
        case Relation():
            return item.type, frozenset(item.arguments)
    arguments = [(*task.split_role(role, item.type), to) for role, to in set(item.arguments)]
    owners = {(role, number): target for role, number, target in sorted(arguments)}
    unnumbered = sorted(
        (role, target, owners.get((task.paired.get(role, ""), number), ""))
        for role, number, target in arguments
    )
    return item.type, document.mention_of(item.id).spans, tuple(unnumbered)


def _numbered_roles(task: Task, event: Event) -> Counter[tuple[str, str]]:
    return Counter(task.split_role(role, event.type) for role, _ in dict.fromkeys(event.arguments))


def _role_hint(task: Task, role: str) -> str:
    if (base := role.rstrip("0123456789")) in task.roles:
        return f"remove the number, or declare `numbered {base}` in the task"
    return _declare(role, task.roles)


def _declare(name: str, known: Iterable[str]) -> str:
    close = _closest(name, tuple(known))
    return f"{close or 'is it misspelt?'} If `{name}` is meant, declare it in the task"


# A corpus repeats each unknown name thousands of times.
_closest = lru_cache(maxsize=1024)(did_you_mean)
