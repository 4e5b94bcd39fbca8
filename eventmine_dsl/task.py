"""What a .task file means, with every set expanded and every import merged.

A task is stored in model files through pydantic, so its fields are plain and ordered: tuples,
dicts and frozen dataclasses, never sets.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from eventmine_dsl.options import Options
from eventmine_dsl.patterns import Rule

Scope = Literal["triggers", "roles", "arguments", "instances"]
Use = Literal["labels", "features"]


@dataclass(frozen=True)
class Slot:
    """A role in a signature: how often it occurs, and what may fill it."""

    role: str
    types: tuple[str, ...]
    least: int = 1
    most: int | None = 1


@dataclass(frozen=True)
class Generalisation:
    scope: Scope
    name: str
    members: tuple[str, ...]
    uses: tuple[Use, ...] = ("labels", "features")


@dataclass(frozen=True)
class Hedge:
    """An attribute to learn. With no values it is a flag."""

    targets: tuple[str, ...]
    values: tuple[str, ...] = ()


@dataclass(frozen=True)
class Alias:
    """`role` is another spelling of `means`, in events of `types` (all, if empty)."""

    role: str
    means: str
    types: tuple[str, ...] = ()


@dataclass(frozen=True)
class Subtask:
    """A view that is scored on its own: only `roles` are kept (all, if None)."""

    name: str
    roles: tuple[str, ...] | None = None
    counts: tuple[Literal["events", "hedges"], ...] = ("events", "hedges")


@dataclass(frozen=True)
class EdgeMapping:
    """What events of one type mean in an exported network.

    A `control` passes its `sign` from `source` on to `target`, through any nesting. A `process`
    is something that happens to its `target` ("phosphorylation of B"), with an edge of its own if
    it has a `source`. An `interaction` joins all that fill `target`, with no direction.
    """

    kind: Literal["control", "process", "interaction"]
    target: tuple[str, ...]  # roles
    source: tuple[str, ...] = ()  # roles
    sign: Literal[-1, 0, 1] = 1  # 0 is unknown
    label: str = ""  # a process or an interaction in words
    indra_up: str = ""  # the INDRA statement type when the overall sign is positive
    indra_down: str = ""  # and when it is negative


@dataclass(frozen=True)
class Task:
    name: str
    gold: tuple[str, ...] = ()
    prediction: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    triggers: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()
    numbered: tuple[str, ...] = ()
    sets: dict[str, tuple[str, ...]] = field(default_factory=dict)
    generalisations: tuple[Generalisation, ...] = ()
    signatures: dict[str, tuple[Slot, ...]] = field(default_factory=dict)
    relations: dict[str, tuple[Slot, Slot]] = field(default_factory=dict)
    hedges: dict[str, Hedge] = field(default_factory=dict)
    dictionaries: dict[str, tuple[str, ...]] = field(default_factory=dict)
    options: Options = field(default_factory=Options)
    rules: tuple[Rule, ...] = ()  # sorted by name, since their order means nothing

    categories: dict[str, tuple[str, ...]] = field(default_factory=dict)
    paired: dict[str, str] = field(default_factory=dict)  # a role -> the role whose number it takes
    nested_roles: tuple[str, ...] | None = None  # what counts in a nested event; None is all
    aliases: tuple[Alias, ...] = ()
    subtasks: tuple[Subtask, ...] = (Subtask("full"),)  # the first gives the headline score

    edges: dict[str, EdgeMapping] = field(default_factory=dict)  # by event type
    marks: dict[str, Literal["negated", "speculated"]] = field(default_factory=dict)  # by hedge

    @cached_property
    def types(self) -> tuple[str, ...]:
        return tuple(sorted({*self.gold, *self.prediction, *self.optional}))

    @cached_property
    def entities(self) -> tuple[str, ...]:
        return tuple(sorted({*self.types} - {*self.triggers}))

    def split_role(self, role: str, event_type: str = "") -> tuple[str, str]:
        """A role as written -> its declared name and its number ("" if none), aliases applied."""
        aliases = {a.role: a.means for a in self.aliases if not a.types or event_type in a.types}
        if role in aliases:
            return aliases[role], ""
        base = role.rstrip("0123456789")
        if role not in self.roles and base in self.numbered:
            return aliases.get(base, base), role[len(base) :]
        return role, ""

    def generalised(self, scope: Scope, use: Use) -> dict[str, str]:
        """Member -> the name that stands for it. Names outside every set stay as they are."""
        return {
            member: f"@{group.name}"
            for group in self.generalisations
            if group.scope == scope and use in group.uses
            for member in group.members
        }
