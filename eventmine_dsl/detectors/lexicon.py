"""How often a string was right in the training documents, the document at hand aside."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from eventmine_dsl.arrays import Floats, Ints, find, pick
from eventmine_dsl.detectors.gold import Gold
from eventmine_dsl.detectors.loop import Judge, Truth
from eventmine_dsl.text.symbols import Symbols, mix


def look_up(
    judge: Judge, name: str, keys: Symbols, document: Ints, truth: Truth
) -> tuple[Floats, Floats]:
    """For each row, in how many other documents its key occurred, and in how many it was right.

    A document's own annotations are taken out again in training, or the counts would give its
    answers away and later stages would learn to trust them too much.
    """

    def votes(gold: Gold) -> tuple[Ints, Ints, Ints]:
        """One row for each key in each document; each row's place among those; and their votes."""
        _, one, place = np.unique(mix(document, keys), return_index=True, return_inverse=True)
        is_annotated = np.array([bool(d.mentions) for d in gold.documents], bool)[document[one]]
        is_right = np.bincount(place, truth(gold), len(one)) > 0
        return one, place, np.column_stack([is_annotated, is_right]).astype(np.int64)

    def learn(gold: Gold) -> NDArray[Any]:
        one, _, cast = votes(gold)
        distinct, key = np.unique(keys[one], return_inverse=True)
        counts = np.column_stack([np.bincount(key, c, len(distinct)) for c in cast.T])
        return np.vstack([distinct, counts.T.astype(np.uint64)])[:, counts[:, 0] > 0]

    table = judge.recall(name, learn)
    counts = pick(table[1:].T.astype(np.float32), find(keys, table[0]), 0)
    if judge.gold is not None:
        _, place, cast = votes(judge.gold)
        counts -= cast[place]
    return counts[:, 0], counts[:, 1]
