"""How often a string or a pattern was right in the other training documents."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eventmine_dsl.arrays import Floats, Ints, find, pick
from eventmine_dsl.detectors.gold import Gold
from eventmine_dsl.detectors.loop import Judge, Truth
from eventmine_dsl.text.symbols import Symbols, mix

_GROUPS = 8


def look_up(
    judge: Judge, name: str, keys: Symbols, document: Ints, truth: Truth
) -> tuple[Floats, Floats]:
    """For each row, in how many documents its key occurred, and in how many it was right.

    In training, a row does not count its own group of documents, or the counts would give its
    answer away. Leaving out its own document alone is not enough: trees tell "all the right ones"
    from "all but one", and so read the answer all the same.
    """
    keys = keys >> np.uint64(32)  # half a symbol is enough, and halves the table

    @cache
    def votes(gold: Gold) -> tuple[Ints, Ints]:
        """One row for each key in each document, and its two votes."""
        _, one, place = np.unique(mix(mix(document), keys), return_index=True, return_inverse=True)
        is_right = np.bincount(place, truth(gold), len(one)) > 0
        return one, np.column_stack([gold.is_annotated[document[one]], is_right]).astype(np.int64)

    def learn(gold: Gold) -> NDArray[Any]:
        one, cast = votes(gold)
        distinct, key = np.unique(keys[one], return_inverse=True)
        counts = np.column_stack([np.bincount(key, c, len(distinct)) for c in cast.T])
        return np.vstack([distinct, counts.T]).astype(np.uint32)[:, counts[:, 0] > 0]

    table = judge.recall(name, learn)
    counts = pick(table[1:].T, find(keys.astype(np.uint32), table[0]), 0).astype(np.float32)
    if judge.gold is not None:
        one, cast = votes(judge.gold)
        _, cell = np.unique(mix(mix(document % _GROUPS), keys), return_inverse=True)
        counts -= np.column_stack([np.bincount(cell[one], c)[cell] for c in cast.T])
    return counts[:, 0], counts[:, 1]


def precedents(
    judge: Judge, name: str, patterns: Iterable[Symbols], document: Ints, truth: Truth
) -> Floats:
    """Two columns for a ranker from each pattern: how often it was right, and how well known.

    An SVM's margin blurs the two: it is near zero both for the new and for the doubtful.
    """
    columns, truth = [], cache(truth)
    for number, keys in enumerate(patterns):
        seen, right = look_up(judge, f"{name} precedents {number}", keys, document, truth)
        columns += [np.log((right + 0.3) / (seen - right + 0.9)), np.log1p(seen)]
    return np.column_stack(columns) / 2  # type: ignore[no-any-return]
