"""Runs of tokens: what they spell, which of them overlap, and which abbreviate others."""

from dataclasses import dataclass

import numpy as np

from eventmine_dsl.arrays import Ints, Table, ints, spread
from eventmine_dsl.text.symbols import Symbols, mix
from eventmine_dsl.text.tokens import Tokens

_LONGEST_SHORT_FORM = 6  # in tokens
_LONGEST_LONG_FORM = 14


@dataclass(frozen=True)
class Spans(Table):
    first: Ints
    last: Ints  # inclusive

    def inside(self) -> tuple[Ints, Ints]:
        """Every (row, token) with the token in that span."""
        return spread(self.first, self.last + 1)

    def phrase(self, per_token: Symbols) -> Symbols:
        """One symbol for each span's tokens, in order."""
        phrase, rows, step = per_token[self.first], np.arange(len(self)), 1
        while len(rows := rows[self.first[rows] + step <= self.last[rows]]):
            phrase[rows] = mix(phrase[rows], per_token[self.first[rows] + step])
            step += 1
        return phrase


def overlapping(first: Ints, last: Ints) -> tuple[Ints, Ints]:
    """Every pair of different rows that share a token, both ways round."""
    order = np.argsort(first, kind="stable")
    a, b = spread(np.arange(len(order)) + 1, np.searchsorted(first[order], last[order], "right"))
    return order[np.append(a, b)], order[np.append(b, a)]


def abbreviations(tokens: Tokens) -> tuple[Spans, Spans]:
    """The long and the short form of each definition such as "heat shock protein (HSP)"."""
    opens = np.flatnonzero(tokens.test("(".__eq__))
    stops = np.append(np.flatnonzero(tokens.test("();,".__contains__)), len(tokens))
    closes = stops[np.searchsorted(stops, opens, "right")]
    sentence = tokens.sentence[opens]
    starts = np.maximum(tokens.bounds[sentence], opens - _LONGEST_LONG_FORM)
    fits = (closes - opens <= _LONGEST_SHORT_FORM + 1) & (closes < tokens.bounds[sentence + 1])
    found = []
    for start, bracket, close in np.column_stack([starts, opens, closes])[fits].tolist():
        short = "".join(tokens.words[i] for i in tokens.word[bracket + 1 : close])
        if short != short.lower():
            before = [tokens.lowered[i] for i in tokens.word[start:bracket]]
            if length := _long_form_length(before, [c for c in short.lower() if c.isalpha()]):
                found.append((bracket - length, bracket - 1, bracket + 1, close - 1))
    columns = ints(found).reshape(-1, 4).T
    return Spans(*columns[:2]), Spans(*columns[2:])


def _long_form_length(words: list[str], letters: list[str]) -> int:
    """The fewest last words that hold the letters in order and start with the first; or 0.

    This is the test of Schwartz and Hearst (2003).
    """
    for length in range(1, len(words) + 1 if len(letters) > 1 else 0):
        if words[-length][0] == letters[0]:
            rest = iter("".join(words[-length:]))
            if all(letter in rest for letter in letters):
                return length
    return 0
