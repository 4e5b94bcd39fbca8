"""The roles of a corpus: which are numbered, and whether the shared tasks' conventions fit."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from eventmine_dsl.annotations import Document
from eventmine_dsl.drafting.inventory import Inventory
from eventmine_dsl.formats.brat_conf import BratConf
from eventmine_dsl.language import load_task
from eventmine_dsl.structure.graph import compile_graph
from eventmine_dsl.structure.validate import validate
from eventmine_dsl.task import Task

CONVENTIONS = "shared-task"
# The share of events that may break the conventions and be taken for slips.
_SLIPS = 0.002


def outline_task(
    documents: Sequence[Document], inventory: Inventory, conf: BratConf
) -> tuple[Task, Task | None]:
    """A task of just the four lists, which can read roles, and the conventions that it imports."""
    triggers = set(inventory.triggers)
    written = [
        [role for role, _ in dict.fromkeys(event.arguments)]
        for document in documents
        for event in document.events
        if event.type in triggers
    ]
    slots = [slot for item in conf.events if item.name in triggers for slot in item.arguments]
    used = {role for roles in written for role in roles}
    repeatable = {slot.role for slot in slots if slot.most != 1}

    def extended(base: Task) -> Task:
        aliased = {alias.role for alias in base.aliases}
        own = [[role for role in roles if role not in aliased] for roles in written]
        numbered = tuple(sorted({*base.numbered, *_numbered(own, repeatable)}))
        task = replace(base, prediction=inventory.types, triggers=inventory.triggers)
        task = replace(task, numbered=numbered)
        roles = {task.split_role(role)[0] for role in (*used, *(slot.role for slot in slots))}
        return replace(task, roles=tuple(sorted({*base.roles, *roles})))

    conventions = load_task(CONVENTIONS)
    if used >= {*conventions.paired.values(), *(conventions.nested_roles or ())}:
        graph = compile_graph(extended(conventions))
        unpaired = sum(f.cause == "unpaired role" for d in documents for f in validate(graph, d))
        if unpaired <= _SLIPS * len(written):
            return graph.task, conventions
    return extended(Task("draft")), None


def _numbered(events: Sequence[Sequence[str]], repeatable: set[str]) -> set[str]:
    """A number marks a further argument if it mostly comes beside the role without a number.

    brat numbers every role that annotation.conf lets repeat, so those count too, unless the corpus
    shows that it repeats them as they are.
    """
    with_number: Counter[str] = Counter()
    beside_plain: Counter[str] = Counter()
    repeated: set[str] = set()
    for roles in events:
        counts = Counter(roles)
        bases = {base for role in roles if (base := _base(role)) != role}
        with_number.update(bases)
        beside_plain.update(bases & counts.keys())
        repeated.update(role for role in counts if counts[role] > 1)
    shown = {base for base in beside_plain if 2 * beside_plain[base] >= with_number[base]}
    declared = {r for r in repeatable if r == _base(r) and (r in with_number or r not in repeated)}
    return shown | declared


def _base(role: str) -> str:
    return role.rstrip("0123456789")
