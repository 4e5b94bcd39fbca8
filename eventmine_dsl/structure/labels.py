"""The detectors' labels, and how many there are before and after generalisation."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from eventmine_dsl.task import Task

if TYPE_CHECKING:  # a task alone is counted without networkx, which is slow to import
    from eventmine_dsl.structure.graph import EventGraph


class LabelCount(NamedTuple):
    stage: str
    before: int  # with every type kept apart
    after: int  # once the task's generalisations are applied


class Labeller:
    """The names of the typed labels, once the task's generalisations are applied."""

    def __init__(self, task: Task) -> None:
        self._triggers, self._roles, self._arguments = (
            task.generalised(scope, "labels") for scope in ("triggers", "roles", "arguments")
        )

    def role(self, role: str) -> str:
        return self._roles.get(role, role)

    def pair(self, owner: str, role: str, filler: str) -> str:
        owner, filler = self._triggers.get(owner, owner), self._arguments.get(filler, filler)
        return f"{owner}:{self.role(role)}-{filler}"

    def structure(self, owner: str, arguments: Iterable[tuple[str, str]]) -> str:
        general = sorted((role, self._arguments.get(name, name)) for role, name in arguments)
        return describe(self._triggers.get(owner, owner), general)


def describe(event_type: str, structure: Iterable[tuple[str, str]]) -> str:
    return f"{event_type}({', '.join(f'{role}: {filler}' for role, filler in structure)})"


def count_labels(task: Task, graph: "EventGraph | None" = None) -> list[LabelCount]:
    """From the graph's structures if it has any, and otherwise from the signatures."""
    label = Labeller(task)
    pairs = (graph and graph.pairs) or {
        (name, slot.role, filler)
        for name, slots in task.signatures.items()
        for slot in slots
        for filler in slot.types
    }
    general_pairs = {label.pair(*pair) for pair in pairs}
    general_structures = [
        label.structure(name, structure)
        for name, structures in (graph.structures if graph else {}).items()
        for structure in structures
    ]
    found = len(task.types) - len(task.gold)
    hedges = sum(len(hedge.values) or 1 for hedge in task.hedges.values())
    counts = [
        LabelCount("trigger and entity", found, found),
        LabelCount("argument", len(pairs), len(general_pairs)),
        LabelCount("multi-argument", len(general_structures), len(set(general_structures))),
        LabelCount("hedge", hedges, hedges),
    ]
    return [count for count in counts if count.before]
