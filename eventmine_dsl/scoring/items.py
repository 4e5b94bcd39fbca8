"""A document in the form that is compared: ids resolved, roles normalised, arguments grouped."""

from collections import defaultdict
from collections.abc import Collection, Hashable
from dataclasses import dataclass
from operator import itemgetter
from typing import Literal, NamedTuple

from eventmine_dsl.annotations import (
    MAX_NESTING,
    Attribute,
    Document,
    Event,
    Mention,
    Relation,
)
from eventmine_dsl.errors import DataError
from eventmine_dsl.scoring.spans import GoldSpans, Key, key_of
from eventmine_dsl.task import Subtask, Task

Kind = Literal["events", "hedges", "relations", "entities"]
Label = tuple[Kind, str]  # a row of the table: an event type and a hedge may share a name


@dataclass(slots=True, eq=False)
class Span:
    """An entity or a trigger."""

    id: str
    key: Key
    canonical: Key  # the same for all the members of a gold class
    given: bool
    soft: bool  # as gold, whether the primary criterion accepts any span in its window
    digest: int

    @property
    def anchor(self) -> "Span":
        return self


class Unit(NamedTuple):
    """An argument, with the arguments that are paired with it. Those may lack their `value`."""

    role: str
    value: "Span | Item | None"
    attached: tuple["Unit", ...] = ()


@dataclass(slots=True, eq=False)
class Item:
    """An event, an attribute (its target is its one unit) or a relation."""

    id: str
    label: Label
    value: str | None
    anchor: Span  # an event's trigger; for the others, a span to look them up by
    units: tuple[Unit, ...]  # sorted by role
    nested_units: tuple[Unit, ...]  # those that count when the event is an argument
    digest: int  # equal for items that are strictly equal


class _Argument(NamedTuple):
    role: str
    number: str
    value: Span | Item


class Roles:
    """A task's conventions for roles, as one subtask sees them."""

    def __init__(self, task: Task, subtask: Subtask) -> None:
        self.task = task
        self.subtask = subtask
        self._split: dict[tuple[str, str], tuple[str, str] | None] = {}

    def split(self, written: str, event_type: str) -> tuple[str, str] | None:
        """The role and its number, or None if the subtask leaves the role out."""
        if (written, event_type) not in self._split:
            role, number = self.task.split_role(written, event_type)
            kept = self.subtask.roles is None or role in self.subtask.roles
            self._split[written, event_type] = (role, number) if kept else None
        return self._split[written, event_type]


class ItemReader:
    """Reads one document, gold or answer. Under positional matching, repeats become one item."""

    def __init__(self, roles: Roles, spans: GoldSpans, document: Document) -> None:
        self._roles, self._task, self._spans, self._document = roles, roles.task, spans, document
        self._values: dict[str, Span | Item] = {}
        self._merged: dict[Hashable, Item] = {}

    def read(self, kinds: Collection[Kind]) -> dict[str, Item]:
        """By id, the annotations of these kinds whose types the task declares."""
        task, document = self._task, self._document
        items: dict[str, Item] = {}
        if "events" in kinds:
            items |= {e.id: self._event(e, 0) for e in document.events if e.type in task.triggers}
        if "hedges" in kinds:
            items |= {a.id: self._hedge(a) for a in document.attributes if a.name in task.hedges}
        if "relations" in kinds:
            declared = (r for r in document.relations if r.type in task.relations)
            items |= {r.id: self._relation(r, 0) for r in declared}
        return items

    def _value(self, target: str, depth: int) -> Span | Item:
        if target in self._values:
            return self._values[target]
        found = self._document.by_id.get(target)
        if found is None:
            raise DataError(f"document {self._document.id} refers to {target}, which is undefined")
        if isinstance(found, Mention):
            return self._span(found)
        if depth > MAX_NESTING:
            raise DataError(
                f"{target} in document {self._document.id} is part of a cycle, "
                f"or is nested more than {MAX_NESTING} deep",
                location=found.location,
            )
        if isinstance(found, Event):
            return self._event(found, depth)
        return self._relation(found, depth)

    def _span(self, mention: Mention) -> Span:
        task, a1_ids = self._task, self._document.a1_ids
        key = canonical = key_of(mention)
        given, soft = False, True
        if mention.type not in task.triggers:
            canonical = self._spans.class_of(key)[0]
            listed = mention.id in a1_ids if a1_ids else mention.type not in task.prediction
            given = listed and mention.source is None
            soft = task.options.soft_entities or (self._spans.positional and not given)
        span = Span(mention.id, key, canonical, given, soft, hash(canonical))
        self._values[mention.id] = span
        return span

    def _event(self, event: Event, depth: int) -> Item:
        if isinstance(known := self._values.get(event.id), Item):
            return known
        arguments = [
            _Argument(*split, self._value(target, depth + 1))
            for role, target in dict.fromkeys(event.arguments)
            if (split := self._roles.split(role, event.type))
        ]
        units = nested_units = self._arrange(arguments)
        if (nested_roles := self._task.nested_roles) is not None:
            nested = [argument for argument in arguments if argument.role in nested_roles]
            if len(nested) < len(arguments):
                nested_units = self._arrange(nested)
        trigger = self._value(event.trigger, depth + 1).anchor
        item = self._item(event.id, ("events", event.type), None, trigger, units, nested_units)
        self._values[event.id] = item
        return item

    def _hedge(self, attribute: Attribute) -> Item:
        target = self._value(attribute.target, 0)
        units = (Unit("", target),)
        label: Label = ("hedges", attribute.name)
        return self._item(attribute.id, label, attribute.value, target.anchor, units, units)

    def _relation(self, relation: Relation, depth: int) -> Item:
        ends = [(role, self._value(t, depth + 1).anchor) for role, t in sorted(relation.arguments)]
        units = tuple(Unit(role, span) for role, span in ends)
        return self._item(relation.id, ("relations", relation.type), None, ends[0][1], units, units)

    def _item(
        self,
        name: str,
        label: Label,
        value: str | None,
        anchor: Span,
        units: tuple[Unit, ...],
        nested_units: tuple[Unit, ...],
    ) -> Item:
        digest = hash((label, value, anchor.digest, _digest(units)))
        item = Item(name, label, value, anchor, units, nested_units, digest)
        if not self._spans.positional:
            return item
        arguments = tuple((unit.role, self._identity(unit.value)) for unit in units)
        return self._merged.setdefault((label, value, self._identity(anchor), arguments), item)

    def _identity(self, value: Span | Item | None) -> Hashable:
        """Positional merging goes by id, once each entity has been replaced by its class."""
        if isinstance(value, Span) and (value.given or len(self._spans.class_of(value.key)) > 1):
            return value.canonical
        return value

    def _arrange(self, arguments: list[_Argument]) -> tuple[Unit, ...]:
        if self._spans.positional:
            return self._by_position(arguments)
        paired = self._task.paired
        attached: dict[tuple[str, str], tuple[Unit, ...]] = defaultdict(tuple)
        heads = []
        for role, number, value in sorted(arguments, key=itemgetter(0)):
            if role in paired:
                attached[paired[role], number] += (Unit(role, value),)
            else:
                heads.append((role, number, value))
        units = [Unit(role, value, attached.get((role, n), ())) for role, n, value in heads]
        if attached:
            filled = {(role, number) for role, number, _ in heads}
            units += [Unit(at[0], None, rest) for at, rest in attached.items() if at not in filled]
            units.sort(key=itemgetter(0))
        return tuple(units)

    def _by_position(self, arguments: list[_Argument]) -> tuple[Unit, ...]:
        """Each role gets its position as part of its name, so that only one pairing is possible."""
        paired = self._task.paired
        heads = [argument for argument in arguments if argument.role not in paired]
        if len(heads) > 1:
            heads.sort(key=lambda argument: self._spans.rank(argument.value.anchor.key))
        units = []
        filled: dict[str, int] = defaultdict(int)
        positions: dict[tuple[str, str], int] = {}
        for role, number, value in heads:
            filled[role] += 1
            positions.setdefault((role, number), filled[role])
            units.append(Unit(f"{role} {filled[role]}", value))
        for role, number, value in arguments:
            if role in paired:
                position = positions.get((paired[role], number), f"unpaired {number}")
                units.append(Unit(f"{role} {position}", value))
        return tuple(sorted(units, key=itemgetter(0)))


def _digest(units: tuple[Unit, ...]) -> int:
    """A sum, so that the order of the arguments plays no part."""
    total = 0
    for role, value, attached in units:
        total += hash((role, value and value.digest, _digest(attached) if attached else 0))
    return total
