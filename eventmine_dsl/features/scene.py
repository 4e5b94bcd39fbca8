"""What templates can see: a parsed batch, and what the stages so far have found in it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eventmine_dsl.arrays import Bools, Floats, Ints, Table, pick, ranks
from eventmine_dsl.task import Scope, Task
from eventmine_dsl.text.mentions import Mentions
from eventmine_dsl.text.parse import Parse, is_name
from eventmine_dsl.text.paths import Paths
from eventmine_dsl.text.symbols import Symbols, mix, symbol, symbols


@dataclass(frozen=True)
class Pairs(Table):
    """Two mentions, by their rows in `Scene.mentions`."""

    source: Ints
    target: Ints


@dataclass(frozen=True)
class Links(Pairs):
    role: Ints  # index into the task's roles, or into its relations
    margin: Floats

    @property
    def key(self) -> Symbols:
        return mix(self.source, self.target, self.role)


@dataclass(frozen=True)
class Combinations(Table):
    """A trigger with some of its links: an event whose arguments are still bare mentions."""

    trigger: Ints
    links: Ints  # rows of `Scene.links`, padded with -1
    partners: Ints  # for each link, the place of the link whose number it takes, or -1

    @cached_property
    def slots(self) -> tuple[Ints, Ints]:
        """Every (row, link)."""
        rows, places = np.nonzero(self.links >= 0)
        return rows, self.links[rows, places]


class Scene:
    """Arrays of symbols by token have one more entry at the end, which -1 selects: no token."""

    def __init__(self, task: Task, parse: Parse, names: Mentions) -> None:
        self.task, self.parse, self.tokens = task, parse, parse.tokens
        self.names = names  # the mentions known before parsing
        self.mentions = names
        self.links = Links(names.head[:0], names.head[:0], names.head[:0], names.margin[:0])
        self.paths = Paths(parse)
        self.types = symbols(task.types)
        self.is_trigger: Bools = np.array([name in task.triggers for name in task.types], bool)
        self.trigger_kinds = self._generalised("triggers", task.types)
        self.argument_kinds = self._generalised("arguments", task.types)
        self.roles = self._generalised("roles", task.roles)
        self.exact_roles = symbols(task.roles)

    def _generalised(self, scope: Scope, names: tuple[str, ...]) -> Symbols:
        general = self.task.generalised(scope, "features")
        return symbols(general.get(name, name) for name in names)

    @cached_property
    def name_type(self) -> Ints:
        """The type of the longest given entity over each token, or -1."""
        names = self.names[is_name(self.tokens, self.names) & ~self.is_trigger[self.names.type]]
        rows, inside = names.inside()
        longest = ranks(inside, (names.first - names.last)[rows], names.type[rows]) == 0
        types = np.full(len(self.tokens) + 1, -1)
        types[inside[longest]] = names.type[rows[longest]]
        return types

    def _masked(self, values: Symbols) -> Symbols:
        kinds = pick(self.argument_kinds, self.name_type, 0)
        return np.where(self.name_type >= 0, kinds, np.append(values, symbol("none")))

    @cached_property
    def word(self) -> Symbols:
        """Each token in lower case, or its type's name if it is in a given entity."""
        return self._masked(self.tokens.lower)

    @cached_property
    def stem(self) -> Symbols:
        return self._masked(self.tokens.stem)

    @cached_property
    def tag(self) -> Symbols:
        return np.append(self.parse.tag, symbol("none"))

    @cached_property
    def units(self) -> Ints:
        """The tokens that the parser saw: one for each name."""
        return np.unique(self.parse.name_head)

    @cached_property
    def unit(self) -> Ints:
        """Each token's index in `units`."""
        return np.searchsorted(self.units, self.parse.name_head)

    def beside(self, tokens: Ints, by: int) -> Ints:
        """The tokens so many words away, with a name as one word; -1 outside the sentence."""
        place = self.unit[tokens] + by
        found = self.units[np.clip(place, 0, len(self.units) - 1)]
        inside = self.tokens.sentence[found] == self.tokens.sentence[tokens]
        return np.where(inside & (self.unit[found] == place), found, -1)

    def marks(self, floor: float = 0.0) -> Symbols:
        """The kind of the surest mention that each token heads, if it is above the floor."""
        mentions = self.mentions[self.mentions.margin > floor]
        mentions = mentions[ranks(mentions.head, -mentions.margin) == 0]
        marks = np.full(len(self.tokens) + 1, symbol("no mention"))
        kinds = np.where(self.is_trigger, self.trigger_kinds, self.argument_kinds)
        marks[mentions.head] = kinds[mentions.type]
        return marks
