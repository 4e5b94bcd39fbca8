"""Where a task's dictionaries match: by stems, so in any letter case and inflection."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from eventmine_dsl.annotations import Document
from eventmine_dsl.arrays import Bools, Ints, join, spread
from eventmine_dsl.features.templates import Feature, feature
from eventmine_dsl.task import Task
from eventmine_dsl.text.symbols import Symbols, mix, symbol
from eventmine_dsl.text.tokens import Tokens, tokenise


def dictionary_features(task: Task, tokens: Tokens, chosen: Ints, place: str) -> Iterator[Feature]:
    """One feature for each dictionary that has an entry over a chosen token."""
    for name, entries in task.dictionaries.items():
        rows, _ = join(chosen, _covered(tokens, entries))
        yield feature(f"{place} in dictionary", np.full(len(rows), symbol(name)), rows=rows)


def _covered(tokens: Tokens, entries: tuple[str, ...]) -> Ints:
    covered = np.zeros(len(tokens), bool)
    first, phrase = np.arange(len(tokens)), tokens.stem
    for length, (complete, unfinished) in enumerate(_phrases(entries), 1):
        starts = first[_is_in(phrase, complete)]
        covered[spread(starts, starts + length)[1]] = True
        goes_on = _is_in(phrase, unfinished) & (tokens.shifted(first, length) >= 0)
        first = first[goes_on]
        phrase = mix(phrase[goes_on], tokens.stem[first + length])
    return np.flatnonzero(covered)


def _is_in(values: Symbols, ordered: Symbols) -> Bools:
    return np.searchsorted(ordered, values) < np.searchsorted(ordered, values, "right")


@lru_cache(maxsize=64)
def _phrases(entries: tuple[str, ...]) -> list[tuple[Symbols, Symbols]]:
    """For each length in tokens: the entries of that length, and the starts of longer ones."""
    tokens = tokenise([Document("", "\n\n".join(entries))])
    edges = np.cumsum([0, *(len(entry) + 2 for entry in entries)])
    first, last = tokens.covering(edges[:-1], edges[1:] - 2)
    at, last = first[first <= last], last[first <= last]
    phrase, levels = tokens.stem[at], []
    while len(at):
        longer = at < last
        levels.append((np.unique(phrase[~longer]), np.unique(phrase[longer])))
        at, last = at[longer] + 1, last[longer]
        phrase = mix(phrase[longer], tokens.stem[at])
    return levels
