"""Dependency paths, followed from many tokens at once.

A walk is a set of (start, token reached) pairs, so no route is tried twice, and each part of a
path is evaluated a bounded number of times however its repeats nest.
"""

import numpy as np
from scipy.sparse import csr_array, eye_array

from eventmine_dsl.arrays import Ints, spread
from eventmine_dsl.patterns import Chain, Edge, Either, Path, Repeat, TokenTest
from eventmine_dsl.rules.view import View
from eventmine_dsl.rules.words import Words

_TOKEN_BITS = 32
_TOKEN = (1 << _TOKEN_BITS) - 1


class Walker:
    """A pair is one number: its start's row in the high bits, and its token in the low ones."""

    def __init__(self, words: Words) -> None:
        self._words, self._tokens, self._head = words, words.parse.tokens, words.parse.head
        dependants = np.flatnonzero(self._head != np.arange(len(self._head)))
        self._children = dependants[np.argsort(self._head[dependants], kind="stable")]
        self._first_child = np.searchsorted(
            self._head[self._children], np.arange(len(self._head) + 1)
        )

    def reach(self, path: Path, starts: Ints, view: View) -> tuple[Ints, Ints]:
        """Every (i, token) with a way from `starts[i]` to the token."""
        pairs = self._follow(path, np.arange(len(starts)) << _TOKEN_BITS | starts, view)
        return pairs >> _TOKEN_BITS, pairs & _TOKEN

    def _follow(self, path: Path, pairs: Ints, view: View) -> Ints:
        if not len(pairs):
            return pairs
        match path:
            case Edge():
                return self._cross(path, pairs)
            case TokenTest(checks):
                return pairs[view.passes(checks, pairs & _TOKEN)]
            case Chain(steps):
                for step in steps:
                    pairs = self._follow(step, pairs, view)
                return pairs
            case Either(options):
                return _union(*(self._follow(option, pairs, view) for option in options))
            case Repeat(inner, _, most) if most != 1 and _loops(inner):
                return self._by_matrix(path, pairs, view)
            case Repeat():
                return self._by_steps(path, pairs, view)

    def _cross(self, edge: Edge, pairs: Ints) -> Ints:
        token = pairs & _TOKEN
        if edge.direction == "up":
            rows = np.flatnonzero(self._head[token] != token)
            dependant, reached = token[rows], self._head[token[rows]]
        else:
            rows, place = spread(self._first_child[token], self._first_child[token + 1])
            dependant = reached = self._children[place]
        moved = pairs[rows] - token[rows] + reached
        if edge.label is not None:
            moved = moved[self._words.has_label(edge.label)[dependant]]
        return _union(moved) if edge.direction == "up" else moved

    def _by_steps(self, repeat: Repeat, pairs: Ints, view: View) -> Ints:
        for _ in range(repeat.least):
            pairs = self._follow(repeat.path, pairs, view)
        newest, count = pairs, repeat.least
        while len(newest) and count != repeat.most:
            moved = self._follow(repeat.path, newest, view)
            newest = np.setdiff1d(moved, pairs, assume_unique=True) if len(moved) else moved
            pairs, count = np.append(pairs, newest), count + 1
        return pairs

    def _by_matrix(self, repeat: Repeat, pairs: Ints, view: View) -> Ints:
        """Follow the inner path once from every token in reach, and take powers of the result."""
        tokens, token = self._tokens, pairs & _TOKEN
        sentences, size = np.unique(tokens.sentence[token]), len(tokens)
        starts = spread(tokens.bounds[sentences], tokens.bounds[sentences + 1])[1]
        rows, reached = self.reach(repeat.path, starts, view)
        step = csr_array((np.ones(len(rows), bool), (starts[rows], reached)), (size, size))
        walks = csr_array(
            (np.ones(len(pairs), bool), (pairs >> _TOKEN_BITS, token)),
            ((pairs.max() >> _TOKEN_BITS) + 1, size),
        )
        longest = int(np.diff(tokens.bounds).max())
        more = longest if repeat.most is None else repeat.most - repeat.least
        step_or_stay = step + eye_array(size, dtype=bool, format="csr")
        rows, reached = _times(_times(walks, step, repeat.least), step_or_stay, more).nonzero()
        return rows.astype(np.int64) << _TOKEN_BITS | reached  # type: ignore[no-any-return]


def _times(walks: csr_array, step: csr_array, count: int) -> csr_array:
    while count:
        if count % 2:
            walks = walks @ step
        if count := count // 2:
            step = step @ step
    return walks


def _loops(path: Path) -> bool:
    match path:
        case Repeat(inner, _, most):
            return most != 1 or _loops(inner)
        case Chain(parts) | Either(parts):
            return any(map(_loops, parts))
    return False


def _union(*parts: Ints) -> Ints:
    pairs = np.sort(np.concatenate(parts))
    return pairs[np.append(True, pairs[1:] != pairs[:-1])[: len(pairs)]]  # type: ignore[no-any-return]
