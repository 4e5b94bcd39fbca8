"""What `add` rules tell a detector."""

from dataclasses import dataclass

import numpy as np

from eventmine_dsl.arrays import Bools, Ints, Table, join
from eventmine_dsl.features.templates import Feature, feature
from eventmine_dsl.task import Task
from eventmine_dsl.text.symbols import Part, Symbols, mix, symbols


@dataclass(frozen=True)
class Hints(Table):
    key: Symbols  # of a candidate, as its detector makes it with `mix`
    said: Symbols  # a rule that proposes it, with what it proposes

    @classmethod
    def of(cls, task: Task, key: Symbols, rule: Ints, *details: Part) -> "Hints":
        """Each is also told as by any rule, so that a rare rule shares in the others' credit."""
        names = symbols([*(rule.name for rule in task.rules), "any"])
        said = (mix(names[which], *details) for which in (rule, np.full(len(rule), -1)))
        return cls(np.tile(key, 2), np.concatenate([*said]))

    def covers(self, keys: Symbols) -> Bools:
        return np.isin(keys, self.key)

    def features(self, keys: Symbols) -> list[Feature]:
        if not len(self):
            return []
        rows, found = join(keys, self.key)
        return [feature("rule", self.said[found], rows=rows)]


NO_HINTS = Hints(symbols([]), symbols([]))
