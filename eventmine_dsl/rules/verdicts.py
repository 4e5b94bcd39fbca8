"""What the rules say about a batch, as a table for the detectors and as a list for people."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import NamedTuple

import numpy as np

from eventmine_dsl.arrays import Ints, ints
from eventmine_dsl.rules.matching import Matches


@dataclass(frozen=True)
class Verdicts(Matches):
    """A row for each type that a match is about, and for each mention of that type there."""

    rule: Ints  # index into the task's rules
    match: Ints  # the same in the rows of one rule that are one match
    type: Ints
    on: Ints  # the mention, or -1 if there is none or it does not survive

    @classmethod
    def of(cls, rule: int, matches: Matches, match: Ints, type: Ints, on: Ints) -> "Verdicts":
        columns = (getattr(matches, field.name) for field in fields(Matches))
        return cls(*columns, np.full(len(on), rule), match, type, on)  # type: ignore[call-arg]

    @classmethod
    def joined(cls, parts: Sequence["Verdicts"]) -> "Verdicts":
        width = max([1, *(part.arguments.shape[1] for part in parts)])
        edges = np.cumsum([0, *map(len, parts)]).tolist()
        columns = []
        for field in fields(cls):
            is_wide = field.name in ("arguments", "roles", "numbers")
            column = np.full((edges[-1], width) if is_wide else edges[-1], -1)
            for part, start, end in zip(parts, edges, edges[1:], strict=False):
                own = getattr(part, field.name)
                column[(slice(start, end), *map(slice, own.shape[1:]))] = own
            columns.append(column)
        return cls(*columns)

    def renumbered(self, row_of: Ints) -> "Verdicts":
        """For mentions that have moved to other rows."""
        moved = np.append(row_of, -1)
        return replace(
            self, anchor=moved[self.anchor], arguments=moved[self.arguments], on=moved[self.on]
        )

    def listed(self, roles: Sequence[str]) -> list["Verdict"]:
        order = np.lexsort((self.match, self.rule))
        changes = np.diff(ints([self.rule[order], self.match[order]]), prepend=-1).any(axis=0)
        found = []
        for rows in np.split(order, np.flatnonzero(changes))[1:]:
            row, on = rows[0], self.on[rows]
            places = zip(self.roles[row].tolist(), self.arguments[row].tolist(), strict=True)
            found.append(
                Verdict(
                    int(self.rule[row]),
                    int(self.first[row]),
                    int(self.last[row]),
                    int(self.head[row]),
                    tuple(dict.fromkeys(self.type[rows].tolist())),
                    tuple(on[on >= 0].tolist()),
                    frozenset((roles[role], mention) for role, mention in places if mention >= 0),
                )
            )
        return found


class Verdict(NamedTuple):
    """One match of a rule."""

    rule: int
    first: int
    last: int
    head: int
    types: tuple[int, ...]
    on: tuple[int, ...]
    arguments: frozenset[tuple[str, int]]  # of a role and a mention


NO_VERDICTS = Verdicts.joined([])
