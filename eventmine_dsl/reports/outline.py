"""The event-structure graph cut down to what a picture can show.

Types with one signature share a card, and a role points at named sets, not at each member.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Literal

from eventmine_dsl.structure.graph import EventGraph
from eventmine_dsl.task import Slot

_MOST_FILLERS = 3  # a role that needs more gets one unnamed set


@dataclass(frozen=True)
class Filler:
    """A type, or a set of types, that may fill a role."""

    name: str
    members: tuple[str, ...]


@dataclass(frozen=True)
class Role:
    label: str
    fillers: dict[Filler, int]  # how often the corpus shows each


@dataclass(frozen=True)
class Card:
    kind: Literal["event", "relation", "hedge"]
    names: tuple[str, ...]
    roles: tuple[Role, ...]
    remark: str = ""


class Outline:
    def __init__(self, graph: EventGraph) -> None:
        self._task = task = graph.task
        self.has_corpus = bool(graph.observed or graph.observed_relations)
        everything = {"Entity": task.entities, "Event": task.triggers, "Any": task.types}
        self._sets = [
            Filler(f"@{name}", tuple(sorted(members)))
            for name, members in {**everything, **task.sets}.items()
            if len(members) > 1
        ]
        self._sets.sort(key=lambda filler: -len(filler.members))
        self._covers: dict[frozenset[str], list[Filler]] = {}
        self._unnamed = 0
        self._totals: Counter[str] = Counter()
        self._seen: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        self._count(graph)
        self.cards = [*self._event_cards(), *self._relation_cards(), *self._hedge_cards()]

    def _count(self, graph: EventGraph) -> None:
        for (name, structure), count in graph.observed.items():
            if graph.accepts(name, structure):
                self._totals[name] += count
                for argument in structure:
                    self._seen[name][argument] += count
        for (name, *ends), count in graph.observed_relations.items():
            if graph.accepts_relation(name, *ends):
                self._totals[f"relation {name}"] += count
                for slot, end in zip(self._task.relations[name], ends, strict=True):
                    self._seen[f"relation {name}"][slot.role, end] += count

    def _event_cards(self) -> list[Card]:
        groups: dict[tuple[bool, tuple[Slot, ...]], list[str]] = defaultdict(list)
        for name in self._task.triggers:
            declared = name in self._task.signatures
            slots = self._task.signatures[name] if declared else self._observed_slots(name)
            same = (Slot(s.role, tuple(sorted(s.types)), s.least, s.most) for s in slots)
            groups[declared, tuple(same)].append(name)
        return [
            Card(
                "event",
                tuple(self._titled(name, name) for name in names),
                tuple(self._role(slot, names) for slot in slots),
                ("" if slots else "no arguments") if declared else "no signature: any arguments",
            )
            for (declared, slots), names in groups.items()
        ]

    def _observed_slots(self, name: str) -> tuple[Slot, ...]:
        fillers = defaultdict(list)
        for role, filler in sorted(self._seen[name]):
            fillers[role].append(filler)
        return tuple(Slot(role, tuple(types), 0, None) for role, types in fillers.items())

    def _relation_cards(self) -> list[Card]:
        return [
            Card(
                "relation",
                (self._titled(f"relation {name}", f"relation {name}"),),
                tuple(self._role(slot, [f"relation {name}"]) for slot in ends),
            )
            for name, ends in self._task.relations.items()
        ]

    def _hedge_cards(self) -> list[Card]:
        groups = defaultdict(list)
        for name, hedge in self._task.hedges.items():
            values = f"({'|'.join(hedge.values)})" if hedge.values else ""
            groups[hedge.targets].append(f"hedge {name}{values}")
        return [
            Card("hedge", tuple(names), (self._role(Slot("on", targets), []),))
            for targets, names in groups.items()
        ]

    def _titled(self, name: str, key: str) -> str:
        return f"{name} ({self._totals[key]})" if self.has_corpus else name

    def _role(self, slot: Slot, owners: list[str]) -> Role:
        counts, counted = {}, set[str]()
        for filler in self._cover(frozenset(slot.types)):
            fresh = set(filler.members) - counted
            counts[filler] = sum(self._seen[o][slot.role, t] for o in owners for t in fresh)
            counted |= fresh
        marks = {(1, 1): "", (0, 1): "?", (0, None): "*", (1, None): "+"}
        mark = marks.get((slot.least, slot.most), f"{{{slot.least}-{slot.most or ''}}}")
        return Role(slot.role + mark, counts)

    def _cover(self, types: frozenset[str]) -> list[Filler]:
        """Few named sets and single types that make up exactly `types`."""
        if types not in self._covers:
            found, left = [], set(types)
            for group in self._sets:
                if types.issuperset(group.members) and len(left.intersection(group.members)) > 1:
                    found.append(group)
                    left.difference_update(group.members)
            found += [Filler(name, (name,)) for name in sorted(left)]
            if len(found) > _MOST_FILLERS:
                self._unnamed += 1
                found = [Filler(f"group {self._unnamed}", tuple(sorted(types)))]
            self._covers[types] = found
        return self._covers[types]

    def fillers(self) -> list[Filler]:
        """All that the roles point at, then the entity types that fill no role."""
        used = dict.fromkeys(f for card in self.cards for role in card.roles for f in role.fillers)
        covered = {name for filler in used for name in filler.members}
        return [*used, *(Filler(n, (n,)) for n in self._task.entities if n not in covered)]

    def contents(self, filler: Filler) -> str:
        task = self._task
        if filler.members == (filler.name,):
            return "an event" if filler.name in task.triggers else ""
        events = [name for name in filler.members if name in task.triggers]
        entities = [name for name in filler.members if name not in task.triggers]
        if len(events) == len(task.triggers) > 1:
            events = [f"all {len(events)} event types"]
            if len(entities) == len(task.entities) > 1:
                entities = [f"all {len(entities)} entity types"]
        return ", ".join(entities + events)
