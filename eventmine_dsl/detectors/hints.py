"""What `add` rules tell a detector."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from eventmine_dsl.arrays import Bools, Table, ints, join
from eventmine_dsl.features.templates import Feature, feature
from eventmine_dsl.text.symbols import Symbols, mix, symbols


@dataclass(frozen=True)
class Hints(Table):
    key: Symbols  # of a candidate, as its detector makes it with `mix`
    rule: Symbols  # the name of a rule that proposes it, with the label that it proposes

    @classmethod
    def of(cls, rows: Iterable[tuple[tuple[int, ...], str]]) -> "Hints":
        """From the numbers that identify each candidate, and what is said about it."""
        listed = list(rows)
        keys = mix(*ints([key for key, _ in listed]).T) if listed else symbols([])
        return cls(keys, symbols(text for _, text in listed))

    def covers(self, keys: Symbols) -> Bools:
        return np.isin(keys, self.key)

    def features(self, keys: Symbols) -> list[Feature]:
        if not len(self):
            return []
        rows, found = join(keys, self.key)
        return [feature("rule", self.rule[found], rows=rows)]


NO_HINTS = Hints.of([])
