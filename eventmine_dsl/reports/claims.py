"""What one document's events say about pairs of things, by the task's edge mappings."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations, product

from eventmine_dsl.annotations import Document, Event, Mention
from eventmine_dsl.reports.indra import DIRECTIONS
from eventmine_dsl.reports.nodes import Identities, NodeKey, named, tidy
from eventmine_dsl.task import EdgeMapping, Task


@dataclass(frozen=True)
class End:
    """What an argument comes down to: a node, and what the events on the way say of it."""

    node: NodeKey
    sign: int = 1
    process: EdgeMapping | None = None  # what happens to the node
    control: EdgeMapping | None = None  # the control nearest to the node
    partners: tuple[NodeKey, ...] = ()  # the others in an interaction
    marks: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Claim:
    source: End
    target: End
    directed: bool
    confidence: float | None

    @property
    def sign(self) -> int:
        return self.source.sign * self.target.sign

    @property
    def indra_type(self) -> str:
        mapping = self.target.process or self.target.control
        if not mapping or not self.sign:
            return ""
        return mapping.indra_up if self.sign > 0 else mapping.indra_down


# Each end, with the least confidence among the annotations that lead to it.
_Ends = dict[End, float | None]


def _least(*confidences: float | None) -> float | None:
    return min((value for value in confidences if value is not None), default=None)


def greatest(confidences: Iterable[float | None]) -> float | None:
    return max((value for value in confidences if value is not None), default=None)


def _gather(ends: Iterable[tuple[End, float | None]]) -> _Ends:
    found: _Ends = {}
    for end, confidence in ends:
        found[end] = greatest((confidence, found.get(end)))
    return found


def _as_source(end: End) -> End:
    """A process that makes more or less of A stands for A, with that sign. Others stay named."""
    if end.process and end.process.indra_up in DIRECTIONS:
        return replace(end, sign=end.sign * DIRECTIONS[end.process.indra_up], process=None)
    return end


def _is_reversed(label: str, trigger: str) -> bool:
    """A task with no type for "deacetylation" leaves a model only the opposite one to give it."""
    stem = re.escape(tidy(label).rpartition(" ")[2][:6])
    return bool(stem and re.search(rf"\b(de|hypo)-?{stem}", trigger, re.IGNORECASE))


class Reading:
    def __init__(self, task: Task, document: Document) -> None:
        self._task, self._document = task, document
        self._identities = Identities(document)
        self._ends: dict[str, _Ends] = {}
        self.names: dict[NodeKey, dict[str, str]] = defaultdict(dict)  # by mention
        self._marks: dict[str, set[str]] = defaultdict(set)
        for attribute in document.attributes:
            if attribute.name in task.marks:
                self._marks[attribute.target].add(task.marks[attribute.name])

    def _fillers(self, event: Event, roles: tuple[str, ...]) -> list[str]:
        return [
            target
            for role, target in dict.fromkeys(event.arguments)
            if self._task.split_role(role, event.type)[0] in roles
        ]

    def _resolve(self, name: str) -> _Ends:
        if name not in self._ends:
            self._ends[name] = {}  # ends a circle of events
            item = self._document.by_id.get(name)
            if isinstance(item, Mention):
                text = tidy(self._document.text_of(item))
                for key in self._identities.of(item):
                    self.names[key][name] = text
                    self._ends[name][End(key)] = item.confidence
            elif isinstance(item, Event) and item.type in self._task.edges:
                self._ends[name] = _gather(
                    (
                        replace(end, marks=end.marks | self._marks[name]),
                        _least(confidence, item.confidence),
                    )
                    for end, confidence in self._outcomes(item, self._task.edges[item.type])
                )
        return self._ends[name]

    def _outcomes(self, event: Event, mapping: EdgeMapping) -> Iterator[tuple[End, float | None]]:
        fillers = self._fillers(event, mapping.target)
        trigger = tidy(self._document.text_of(self._document.mention_of(event.id)))
        label = mapping.label or event.type
        if not fillers and self._is_open_class(event.type, mapping):
            label = trigger
        own = -mapping.sign if _is_reversed(label, trigger) else mapping.sign
        if mapping.kind != "control" and not fillers:
            # With nothing named that it happens to ("apoptosis"), the process is the node.
            key = named(event.type, label)
            self.names[key][event.id] = label
            yield End(key, own), None
        for place, filler in enumerate(fillers):
            for end, confidence in self._resolve(filler).items():
                sign = end.sign * own
                if mapping.kind == "control":
                    yield replace(end, sign=sign, control=end.control or mapping), confidence
                elif isinstance(self._document.by_id[filler], Mention):
                    others = fillers[:place] + fillers[place + 1 :]
                    partners = self._nodes(others) if mapping.kind == "interaction" else ()
                    yield replace(end, sign=sign, process=mapping, partners=partners), confidence

    def _is_open_class(self, type: str, mapping: EdgeMapping) -> bool:
        """With any number of parties, a type covers many processes: only words tell them apart."""
        slots = self._task.signatures.get(type, ())
        return any(slot.role in mapping.target and slot.most is None for slot in slots)

    def _nodes(self, names: Iterable[str]) -> tuple[NodeKey, ...]:
        return tuple(sorted({end.node for name in names for end in self._resolve(name)}))

    def claims(self, event: Event) -> Iterator[Claim]:
        """The edges of an event whose type has a mapping."""
        mapping = self._task.edges[event.type]
        sources = _gather(
            (_as_source(end), confidence)
            for filler in self._fillers(event, mapping.source)
            for end, confidence in self._resolve(filler).items()
        )
        for (source, first), (target, second) in product(
            sources.items(), self._resolve(event.id).items() if sources else ()
        ):
            yield Claim(source, target, True, _least(first, second))
        if mapping.kind == "interaction":
            yield from self._pairs(event, mapping)

    def _pairs(self, event: Event, mapping: EdgeMapping) -> Iterator[Claim]:
        members = [
            self._resolve(filler).items()
            for filler in self._fillers(event, mapping.target)
            if isinstance(self._document.by_id.get(filler), Mention)
        ]
        marks = frozenset(self._marks[event.id])
        for pair in combinations(members, 2):
            for (one, first), (other, second) in product(*pair):
                source, target = sorted((one, other), key=lambda end: end.node)
                target = replace(target, sign=mapping.sign, process=mapping, marks=marks)
                yield Claim(source, target, False, _least(first, second, event.confidence))

    def parts(self, event: Event) -> set[str]:
        """The ids of an event and of all that its edges are read from."""
        found, pending = {event.id}, [event]
        for parent in pending:
            mapping = self._task.edges[parent.type]
            for name in self._fillers(parent, mapping.source + mapping.target):
                if name not in found and self._resolve(name):
                    found.add(name)
                    if isinstance(child := self._document.by_id[name], Event):
                        pending.append(child)
        return found
