"""Rules as data: what the compiler hands to the matcher, with every set expanded.

Locations name a file without its folder, because rules travel inside model files. In every
count, `most` is None when there is no upper bound.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from eventmine_dsl.errors import Location

Action = Literal["add", "force", "veto"]
TokenAttribute = Literal["word", "text", "lemma", "stem", "tag", "pos", "dep", "type"]


@dataclass(frozen=True)
class Check:
    """One condition on a token. Exactly one of `values`, `regex` and `dictionary` is set.

    Values are as written, except that those of `word` are in lower case. A `type` check always
    has `values`. `dictionary` is a key of `Task.dictionaries`. A `regex` is for `re.search`, and
    carries its own flags.
    """

    attribute: TokenAttribute
    location: Location
    values: tuple[str, ...] = ()
    regex: str | None = None
    dictionary: str | None = None
    negated: bool = False


@dataclass(frozen=True)
class TokenTest:
    """`[...]`: a token that passes every check. As a step of a path, it stays where it is."""

    checks: tuple[Check, ...]
    kind: Literal["test"] = "test"


@dataclass(frozen=True)
class Edge:
    """`>label` goes down to a dependant and `<label` up to the head. No label is any label."""

    direction: Literal["down", "up"]
    label: str | None
    location: Location
    kind: Literal["edge"] = "edge"


@dataclass(frozen=True)
class Chain:
    steps: tuple[Path, ...]
    kind: Literal["chain"] = "chain"


@dataclass(frozen=True)
class Either:
    options: tuple[Path, ...]
    kind: Literal["either"] = "either"


@dataclass(frozen=True)
class Repeat:
    path: Path
    least: int
    most: int | None
    kind: Literal["repeat"] = "repeat"


Path = TokenTest | Edge | Chain | Either | Repeat


@dataclass(frozen=True)
class Capture:
    """An argument that a rule finds.

    `types` are those that both the rule and the signatures allow. With `most` 1 there is one
    event for each match; otherwise the matches gather in one event. With `least` 0 it is optional.
    """

    role: str  # as declared
    number: str  # the digits written after a numbered role, or ""
    types: tuple[str, ...]
    least: int
    most: int | None
    location: Location


@dataclass(frozen=True)
class RoleLine:
    capture: Capture
    path: Path  # from the trigger's head


@dataclass(frozen=True)
class Item:
    """A place in a sequence of tokens."""

    test: TokenTest
    least: int = 1
    most: int | None = 1
    is_trigger: bool = False
    capture: Capture | None = None


@dataclass(frozen=True)
class Guard:
    path: Path
    negated: bool  # `unless`


@dataclass(frozen=True)
class Example:
    text: str  # with the {text|Type} marks removed
    mentions: tuple[tuple[int, int, str], ...]  # start, end, type
    location: Location


@dataclass(frozen=True)
class Rule:
    """Both forms of rule. After `trigger =` every item is part of the trigger, and arguments are
    in `lines`; after `tokens =` exactly one item is the trigger, and items capture the arguments.
    """

    name: str
    action: Action
    kind: Literal["event", "entity", "hedge"]
    targets: tuple[str, ...]  # types or hedges, as `kind` says
    items: tuple[Item, ...]
    location: Location
    value: str | None = None  # of a valued hedge; a veto without one clears any value
    lines: tuple[RoleLine, ...] = ()
    guards: tuple[Guard, ...] = ()
    examples: tuple[Example, ...] = ()

    @property
    def captures(self) -> tuple[Capture, ...]:
        in_sequence = (item.capture for item in self.items if item.capture)
        return (*in_sequence, *(line.capture for line in self.lines))

    def leaves(self) -> Iterator[Edge | Check]:
        """Every edge and check in the rule, in order."""
        for item in self.items:
            yield from item.test.checks
        for line in self.lines:
            yield from leaves_of(line.path)
        for guard in self.guards:
            yield from leaves_of(guard.path)


def leaves_of(path: Path) -> Iterator[Edge | Check]:
    match path:
        case Edge():
            yield path
        case TokenTest(checks):
            yield from checks
        case Repeat(inner):
            yield from leaves_of(inner)
        case Chain(parts) | Either(parts):
            for part in parts:
                yield from leaves_of(part)
