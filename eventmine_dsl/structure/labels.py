"""How many labels each detector has, before and after generalisation."""

from typing import TYPE_CHECKING, NamedTuple

from eventmine_dsl.task import Task

if TYPE_CHECKING:  # a task alone is counted without networkx, which is slow to import
    from eventmine_dsl.structure.graph import EventGraph


class LabelCount(NamedTuple):
    stage: str
    before: int  # with every type kept apart
    after: int  # once the task's generalisations are applied


def count_labels(task: Task, graph: "EventGraph | None" = None) -> list[LabelCount]:
    """From the graph's structures if it has any, and otherwise from the signatures."""
    triggers, roles, arguments = (
        task.generalised(scope, "labels") for scope in ("triggers", "roles", "arguments")
    )
    pairs = (graph and graph.pairs) or {
        (name, slot.role, filler)
        for name, slots in task.signatures.items()
        for slot in slots
        for filler in slot.types
    }
    general_pairs = {
        (triggers.get(name, name), roles.get(role, role), arguments.get(filler, filler))
        for name, role, filler in pairs
    }
    general_structures = [
        (triggers.get(name, name), *sorted((role, arguments.get(t, t)) for role, t in structure))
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
