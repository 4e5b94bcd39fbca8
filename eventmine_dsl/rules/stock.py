"""A batch's mentions while rules add to them. Rows keep their places even when dropped."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eventmine_dsl.arrays import Bools, ints, pick, spread
from eventmine_dsl.text.mentions import CERTAIN, Mentions
from eventmine_dsl.text.symbols import mix

Cell = tuple[int, int]  # a type and a token
Score = Callable[[int, int], float | None]  # the margin of a head and a type; None if rejected


class Claim(NamedTuple):
    """A rule says that these tokens are a mention."""

    rule: int
    first: int
    last: int
    head: int
    type: int
    anchor: int  # the mention itself, if the rule found it by its type; otherwise -1
    is_binding: bool
    may_be_new: bool


class Stock:
    """A claim that overlaps a mention of its type is about that mention."""

    def __init__(self, mentions: Mentions, names: int, binding: Bools, banned: set[Cell]) -> None:
        self.names, self._binding, self._banned = names, binding, banned
        owner, token = spread(mentions.first, mentions.last + 1)
        self._rows: dict[Cell, list[int]] = {}
        alive, is_given = np.ones(len(mentions), bool), mentions.given
        cells = zip(mentions.type[owner].tolist(), token.tolist(), strict=True)
        for row, cell in zip(owner.tolist(), cells, strict=True):
            self._rows.setdefault(cell, []).append(row)
        for cell in banned:
            rows = self._rows.get(cell, [])
            alive[rows] = is_given[rows]
        self._set(mentions, alive)

    def _set(self, mentions: Mentions, alive: Bools) -> None:
        self.mentions, self.alive = mentions, alive
        self.type_of: list[int] = mentions.type.tolist()
        self.places = mix(mentions.first, mentions.last, mentions.type).view(np.int64)
        self.accepted = alive & ((mentions.margin > 0) | (np.arange(len(alive)) < self.names))
        self.proposed = self.accepted | (alive & (mentions.rule >= 0))

    def cells(self, rows: Iterable[int]) -> set[Cell]:
        """Of those mentions that were not given."""
        m = self.mentions
        return {
            (self.type_of[row], token)
            for row in rows
            if m.origin[row] < 0
            for token in range(m.first[row], m.last[row] + 1)
        }

    def at(self, first: int, last: int, head: int, types: Iterable[int]) -> tuple[int, ...]:
        """The mentions that contain this head, or have theirs among these tokens."""
        m = self.mentions
        return tuple(
            row
            for type_ in types
            for row in self._overlapping(first, last, type_)
            if self.alive[row]
            and (m.first[row] <= head <= m.last[row] or first <= m.head[row] <= last)
        )

    def row_of(self, claim: Claim) -> int:
        if claim.anchor >= 0:
            return claim.anchor
        rows = self._overlapping(claim.first, claim.last, claim.type)
        return next((row for row in rows if self.alive[row]), -1)

    def _overlapping(self, first: int, last: int, type_: int) -> list[int]:
        if first == last:
            return self._rows.get((type_, first), [])
        return sorted({r for t in range(first, last + 1) for r in self._rows.get((type_, t), ())})

    def take(self, claims: Iterable[Claim], score: Score) -> bool:
        """Apply the claims, binding and long ones first. Say whether anything changed."""
        ordered = sorted({*claims}, key=lambda c: (not c.is_binding, c.first - c.last, c))
        old, size = self.mentions, len(self.mentions)
        margin, rule, alive = old.margin.copy(), old.rule.copy(), self.alive.copy()
        is_settled = old.given | pick(self._binding, rule, False)
        new: list[tuple[int, ...]] = []
        margins: list[float] = []
        for claim in ordered:
            _, first, last, head, type_, anchor, is_binding, may_be_new = claim
            rows = [anchor] if anchor >= 0 else self._overlapping(first, last, type_)
            rows = [row for row in rows if row >= size or alive[row]]
            if any(row >= size or is_settled[row] for row in rows) or not may_be_new:
                continue
            cells = [(type_, token) for token in range(first, last + 1)]
            if rows and not is_binding:
                rule[rows[0]] = claim.rule if rule[rows[0]] < 0 else rule[rows[0]]
            elif rows and (old.first[rows[0]], old.last[rows[0]]) == (first, last):
                margin[rows[0]], rule[rows[0]], is_settled[rows[0]] = CERTAIN, claim.rule, True
            elif self._banned.isdisjoint(cells) and (
                (value := CERTAIN if is_binding else score(head, type_)) is not None
            ):
                alive[rows] = False
                for cell in cells:
                    self._rows.setdefault(cell, []).append(size + len(new))
                new.append((first, last, head, type_, -1, claim.rule))
                margins.append(value)
        if not new and np.array_equal(rule, old.rule):
            return False
        firsts, lasts, heads, types, origins, rules = ints(new).reshape(-1, 6).T
        made = Mentions(firsts, lasts, heads, types, np.array(margins, np.float32), origins, rules)
        self._set(
            replace(old, margin=margin, rule=rule) + made, np.append(alive, np.ones(len(new), bool))
        )
        return True
