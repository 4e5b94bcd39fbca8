"""What a rule can see: the words of a batch, and some of its mentions."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from eventmine_dsl.arrays import Bools, Ints, Table, spread
from eventmine_dsl.patterns import Check, TokenTest
from eventmine_dsl.rules.words import Words
from eventmine_dsl.text.mentions import Mentions


@dataclass(frozen=True)
class Spans(Table):
    first: Ints
    last: Ints
    mention: Ints  # or -1


class View:
    def __init__(
        self, words: Words, types: tuple[str, ...], mentions: Mentions, visible: Bools
    ) -> None:
        self.words, self.types, self.mentions, self.visible = words, types, mentions, visible
        self._inside: dict[tuple[str, ...], tuple[Ints, Ints]] = {}

    def within(self, visible: Bools) -> "View":
        return View(self.words, self.types, self.mentions, visible)

    def has_type(self, types: Iterable[str]) -> Bools:
        """For every mention, visible or not."""
        wanted = set(types)
        return np.array([name in wanted for name in self.types], bool).take(self.mentions.type)

    def inside(self, types: tuple[str, ...]) -> tuple[Ints, Ints]:
        """Every (mention, token in it), by token."""
        if types not in self._inside:
            rows = np.flatnonzero(self.visible & self.has_type(types))
            owner, token = spread(self.mentions.first[rows], self.mentions.last[rows] + 1)
            order = np.argsort(token, kind="stable")
            self._inside[types] = rows[owner[order]], token[order]
        return self._inside[types]

    def containing(self, tokens: Ints, types: tuple[str, ...]) -> tuple[Ints, Ints]:
        """Every (i, mention) with `tokens[i]` in the mention."""
        owner, inside = self.inside(types)
        rows, found = spread(inside.searchsorted(tokens), inside.searchsorted(tokens, "right"))
        return rows, owner[found]

    def passes(self, checks: Iterable[Check], tokens: Ints) -> Bools:
        """A token in a mention has its type, and one in a phrase passes as the phrase."""
        passed = np.ones(len(tokens), bool)
        for check in checks:
            if check.attribute == "type":
                inside = self.inside(check.values)[1]
                is_in = inside.searchsorted(tokens) < inside.searchsorted(tokens, "right")
                passed &= is_in != check.negated
            else:
                passed &= self.words.hits(check).covered[tokens]
        return passed

    def consumed(self, test: TokenTest, captured: tuple[str, ...] | None) -> tuple[Bools, Spans]:
        """What a test takes in a sequence: single tokens, and whole mentions or phrases.

        `captured` has the types of the argument that it stands for, if it stands for one.
        """
        mentions, parse = self.mentions, self.words.parse
        on_type = [check for check in test.checks if check.attribute == "type"]
        on_words = [check for check in test.checks if check.attribute != "type"]
        if captured is not None or takes_mention(test):
            fits = self.visible & self.has_type(self.types if captured is None else captured)
            for check in on_type:
                fits &= self.has_type(check.values) != check.negated
            rows = np.flatnonzero(fits)
            rows = rows[self.passes(on_words, mentions.head[rows])]
            whole = Spans(mentions.first[rows], mentions.last[rows], rows)
            return np.zeros(len(parse.tokens), bool), whole
        alone = np.ones(len(parse.tokens), bool)
        phrases = Spans(mentions.first[:0], mentions.first[:0], mentions.first[:0])
        for hits in map(self.words.hits, on_words):
            alone &= hits.alone
            if len(hits.first):
                phrases += Spans(hits.first, hits.last, np.full(len(hits.first), -1))
        for check in on_type:
            alone[self.inside(check.values)[1]] = False
        if len(phrases):
            phrases = phrases[self.passes(test.checks, parse.heads_of(phrases.first, phrases.last))]
        return alone, phrases


def takes_mention(test: TokenTest) -> bool:
    return any(check.attribute == "type" and not check.negated for check in test.checks)
