"""The event-structure graph: the one source of candidates, and the judge of validity.

Nodes are types, hedges, relations and observed structures. Edges run from an event type to the
types that may fill a role (`signature`), to those seen in a role (`pair`) and to its structures.
Detectors never call networkx: they use the lookup tables, which are read from the graph once.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

import networkx as nx

from eventmine_dsl.annotations import Document, Event
from eventmine_dsl.structure.labels import describe
from eventmine_dsl.task import Slot, Task

# An event's arguments as sorted (role, type) pairs, with the roles' numbers removed.
Structure = tuple[tuple[str, str], ...]
# How often each (event type, structure) was seen. A relation is counted under `relations`.
Observed = Mapping[tuple[str, Structure], int]
# How often each (relation type, first argument's type, second argument's type) was seen.
ObservedRelations = Mapping[tuple[str, str, str], int]


def structure_of(task: Task, document: Document, event: Event) -> Structure:
    return tuple(
        sorted(
            (task.split_role(role, event.type)[0], document.by_id[target].type)
            for role, target in dict.fromkeys(event.arguments)
        )
    )


def compile_graph(task: Task, corpus: Iterable[Document] = ()) -> "EventGraph":
    """The graph of a task, with the structures that its training corpus shows."""
    observed: Counter[tuple[str, Structure]] = Counter()
    relations: Counter[tuple[str, str, str]] = Counter()
    for document in corpus:
        observed.update((e.type, structure_of(task, document, e)) for e in document.events)
        for relation in document.relations:
            types = {role: document.by_id[target].type for role, target in relation.arguments}
            slots = task.relations.get(relation.type)
            if slots and all(slot.role in types for slot in slots):
                relations[relation.type, types[slots[0].role], types[slots[1].role]] += 1
    return EventGraph(task, observed, relations)


class EventGraph:
    def __init__(self, task: Task, observed: Observed, relations: ObservedRelations) -> None:
        self.task = task
        self.observed = dict(sorted(observed.items()))
        self.observed_relations = dict(sorted(relations.items()))
        self.network = nx.MultiDiGraph(name=task.name)
        self._add_declarations()
        self._add_observations()

    def _add_declarations(self) -> None:
        task, network = self.task, self.network
        for name in task.types:
            kind = "event" if name in task.triggers else "entity"
            supply = next(s for s in ("gold", "prediction", "optional") if name in getattr(task, s))
            network.add_node(name, kind=kind, name=name, supply=supply)
        for name, slots in task.signatures.items():
            network.nodes[name]["has_signature"] = True
            self._add_slots(name, slots)
        for name, ends in task.relations.items():
            network.add_node(f"relation {name}", kind="relation", name=name)
            self._add_slots(f"relation {name}", ends)
        for name, hedge in task.hedges.items():
            network.add_node(f"hedge {name}", kind="hedge", name=name, values=hedge.values)
            for target in hedge.targets:
                network.add_edge(f"hedge {name}", target, kind="hedge")

    def _add_slots(self, owner: str, slots: Iterable[Slot]) -> None:
        for slot in slots:
            for filler in slot.types:
                self.network.add_edge(
                    owner,
                    filler,
                    kind="signature",
                    role=slot.role,
                    least=slot.least,
                    most=slot.most,
                )

    def _add_observations(self) -> None:
        """What was seen, widened by the instance generalisations, then cut by the signatures."""
        structures: Counter[tuple[str, Structure]] = Counter()
        for (seen_type, structure), count in self.observed.items():
            for event_type in self._sharing_structures_with(seen_type):
                if self.accepts(event_type, structure):
                    structures[event_type, structure] += count * (event_type == seen_type)
        pairs: Counter[tuple[str, str, str]] = Counter()
        for (event_type, structure), count in sorted(structures.items()):
            node = describe(event_type, structure)
            self.network.add_node(node, kind="structure", arguments=structure, count=count)
            self.network.add_edge(event_type, node, kind="structure")
            for role, filler in structure:
                pairs[event_type, role, filler] += count
        for (event_type, role, filler), count in sorted(pairs.items()):
            self.network.add_edge(event_type, filler, kind="pair", role=role, count=count)
        for (name, first, second), count in self.observed_relations.items():
            if self.accepts_relation(name, first, second):
                self.network.add_edge(first, second, kind="related", role=name, count=count)

    def _sharing_structures_with(self, event_type: str) -> list[str]:
        shared = {event_type}
        if self.task.options.instance_generalisation:
            for group in self.task.generalisations:
                if group.scope == "instances" and event_type in group.members:
                    shared.update(group.members)
        return sorted(shared)

    def _edges(self, kind: str) -> Iterator[tuple[str, str, dict[str, object]]]:
        return (edge for edge in self.network.edges(data=True) if edge[2]["kind"] == kind)

    @cached_property
    def _slots(self) -> dict[str, dict[str, Slot]]:
        """Each signature's slots by role, for event types and for `relation NAME` nodes."""
        found: dict[str, dict[str, Slot]] = {
            node: {} for node, has in self.network.nodes(data="has_signature") if has
        }
        for owner, filler, data in self.network.edges(data=True):
            if data["kind"] == "signature":
                slots, role = found.setdefault(owner, {}), data["role"]
                fillers = slots[role].types if role in slots else ()
                slots[role] = Slot(role, (*fillers, filler), data["least"], data["most"])
        return found

    def objections(self, event_type: str, structure: Structure) -> Iterator[tuple[str, str]]:
        """Why the task rejects this event: (a short fixed cause, the details) for each reason."""
        task = self.task
        if event_type not in task.triggers:
            yield "unknown event type", f"`{event_type}` is not an event type"
            return
        slots = self._slots.get(event_type)
        for role, filler in dict.fromkeys(structure):
            if role not in task.roles:
                yield "unknown role", f"`{role}` is not a role"
            elif filler not in task.types:
                yield "unknown argument type", f"its {role} is of the unknown type `{filler}`"
            elif slots is not None and role not in slots:
                yield "role not in signature", f"{event_type} takes no {role}"
            elif slots is not None and filler not in slots[role].types:
                yield "argument type not in signature", f"{event_type} takes no {filler} as {role}"
        counts = Counter(role for role, _ in structure)
        for role, slot in (slots or {}).items():
            if counts[role] < slot.least:
                yield "too few arguments", f"{event_type} needs at least {slot.least} {role}"
            elif slot.most is not None and counts[role] > slot.most:
                yield "too many arguments", f"{event_type} takes at most {slot.most} {role}"

    def accepts(self, event_type: str, structure: Structure) -> bool:
        """Whether the task allows this event, seen in training or not."""
        return next(self.objections(event_type, structure), None) is None

    def accepts_relation(self, name: str, first: str, second: str) -> bool:
        if name not in self.task.relations:
            return False
        slots = self._slots[f"relation {name}"]
        ends = zip(self.task.relations[name], (first, second), strict=True)
        return all(filler in slots[end.role].types for end, filler in ends)

    def accepts_hedge(self, name: str, value: str | None, target_type: str) -> bool:
        node = f"hedge {name}"
        return self.network.has_edge(node, target_type) and (
            value in (self.network.nodes[node]["values"] or (None,))
        )

    @cached_property
    def pairs(self) -> frozenset[tuple[str, str, str]]:
        """The argument detector's candidates: (event type, role, argument type)."""
        return frozenset((a, str(data["role"]), b) for a, b, data in self._edges("pair"))

    @cached_property
    def related(self) -> frozenset[tuple[str, str, str]]:
        """The candidates for relations: (first type, relation type, second type)."""
        return frozenset((a, str(data["role"]), b) for a, b, data in self._edges("related"))

    @cached_property
    def structures(self) -> dict[str, frozenset[Structure]]:
        found = defaultdict(set)
        for event_type, node, _ in self._edges("structure"):
            found[event_type].add(self.network.nodes[node]["arguments"])
        return {event_type: frozenset(shapes) for event_type, shapes in found.items()}
