"""A batch's mentions while rules add to them. Rows keep their places even when dropped."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from eventmine_dsl.arrays import Bools, Floats, Ints, find, join, pick, ranks, spread
from eventmine_dsl.rules.verdicts import Verdicts
from eventmine_dsl.text.mentions import CERTAIN, Mentions
from eventmine_dsl.text.symbols import Symbols, mix

Score = Callable[[Ints, Ints], Floats]  # the margins of heads with types; -inf where rejected


def cells_of(spans: Mentions | Verdicts) -> tuple[Ints, Symbols]:
    """Every (row, cell), where a cell is a token with a type."""
    owner, token = spread(spans.first, spans.last + 1)
    return owner, mix(spans.type[owner], token)


class Stock:
    """A claim that overlaps a mention of its type is about that mention."""

    def __init__(self, mentions: Mentions, names: int, binding: Bools, banned: Symbols) -> None:
        self.names, self._binding, self._banned = names, binding, banned
        self._set(mentions, mentions.given | ~self._is_banned(mentions))

    def _is_banned(self, spans: Mentions | Verdicts) -> Bools:
        owner, cell = cells_of(spans)
        return np.bincount(owner[find(cell, self._banned) >= 0], minlength=len(spans)) > 0

    def _set(self, mentions: Mentions, alive: Bools) -> None:
        self.mentions, self.alive = mentions, alive
        self.places = mix(mentions.first, mentions.last, mentions.type).view(np.int64)
        self.accepted = alive & ((mentions.margin > 0) | (np.arange(len(alive)) < self.names))
        self.proposed = self.accepted | (alive & (mentions.rule >= 0))
        owner, cell = cells_of(mentions)
        order = np.argsort(cell, kind="stable")
        order = order[alive[owner[order]]]
        self._owner, self._cell = owner[order], cell[order]

    def overlaps(self, claims: Verdicts) -> tuple[Ints, Ints]:
        """Every (claim, mention), in order. A claim that is `on` a mention has only that one."""
        claim, cell = cells_of(claims)
        at, found = join(cell, self._cell)
        claim, mention = claim[at], self._owner[found]
        is_meant = (claims.on[claim] < 0) | (claims.on[claim] == mention)
        size = len(self.mentions) + 1
        return np.divmod(np.unique((claim * size + mention)[is_meant]), size)

    def placed(self, claims: Verdicts) -> Verdicts:
        claim, mention = self.overlaps(claims)
        return replace(claims, on=pick(mention, find(np.arange(len(claims)), claim), -1))

    def take(self, claims: Verdicts, score: Score) -> bool:
        """Apply the claims, binding and long ones first. Say whether anything changed."""
        binds, old = self._binding[claims.rule], self.mentions
        order = np.lexsort((claims.first, claims.rule, claims.first - claims.last, ~binds))
        claims = claims[
            order[ranks(mix(claims.first, claims.last, claims.type, claims.on)[order]) == 0]
        ]
        claim, mention = self.overlaps(claims)
        is_settled = old.given | pick(self._binding, old.rule, False)
        is_open = np.bincount(claim[is_settled[mention]], minlength=len(claims)) == 0
        is_old, binds = np.bincount(claim, minlength=len(claims)) > 0, self._binding[claims.rule]

        margin, rule, alive = old.margin.copy(), old.rule.copy(), self.alive.copy()
        proposing = np.flatnonzero((is_open & ~binds)[claim] & (old.rule[mention] < 0))
        proposing = proposing[ranks(mention[proposing]) == 0]
        rule[mention[proposing]] = claims.rule[claim[proposing]]

        value = np.where(binds, CERTAIN, score(claims.head, claims.type))
        wins = is_open & (binds | ~is_old) & np.isfinite(value) & ~self._is_banned(claims)
        wins[wins] = _first_served(claims[wins])
        claim, mention = claim[wins[claim]], mention[wins[claim]]
        same = (claims.first[claim] == old.first[mention]) & (
            claims.last[claim] == old.last[mention]
        )
        margin[mention[same]], rule[mention[same]] = CERTAIN, claims.rule[claim[same]]
        alive[mention[~same]] = wins[claim[same]] = False  # a forced span replaces a detected one
        if not wins.any() and np.array_equal(rule, old.rule):
            return False
        new = claims[wins]
        made = replace(
            Mentions.found(new.first, new.last, new.type, value[wins]), head=new.head, rule=new.rule
        )
        self._set(replace(old, margin=margin, rule=rule) + made, np.append(alive, wins[wins]))
        return True


def _first_served(claims: Verdicts) -> Bools:
    """Each claim in turn gets its cells, unless one of them is taken."""
    owner, cell = cells_of(claims)
    served = np.zeros(len(claims), bool)
    while len(owner):
        is_beaten = np.isin(owner, owner[ranks(cell) > 0])
        served[owner[~is_beaten]] = True
        waits = ~np.isin(owner, owner[find(cell, cell[~is_beaten]) >= 0])
        owner, cell = owner[waits], cell[waits]
    return served
