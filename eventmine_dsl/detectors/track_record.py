"""How far to trust what `add` rules find unaided, when there is little to train a ranker on."""

import numpy as np

from eventmine_dsl.arrays import Floats, Ints
from eventmine_dsl.detectors.gold import Gold
from eventmine_dsl.detectors.loop import Judge, Truth
from eventmine_dsl.learning.ranker import log_odds_of
from eventmine_dsl.task import Task

_ENOUGH = 800  # with so many matches in training, the rules' record has 1/e of the say
_FEW = 10  # a rule with fewer is judged mostly by the other rules' record


def tempered(
    task: Task, judge: Judge, name: str, log_odds: Floats, rule: Ints, anchor: Ints, truth: Truth
) -> Floats:
    """Pull each row's log-odds towards the share of its rule's matches that were right.

    A `rule` of -1 leaves the row as it is.
    """
    is_add = np.array([each.action == "add" for each in task.rules], bool)
    if not is_add.any():
        return log_odds
    rows = np.flatnonzero(rule >= 0)
    own = (np.cumsum(is_add) - 1)[rule[rows]]  # other rules may change after training

    def count(gold: Gold) -> Floats:
        counted = gold.is_annotated[gold.tokens.document[anchor[rows]]]
        return np.array([np.bincount(own, w, is_add.sum()) for w in (counted, truth(gold)[rows])])

    tried, right = judge.recall(f"record of rules by {name}", count)
    overall = (right.sum() + 1) / (tried.sum() + 2)
    expected = log_odds_of((right + _FEW * overall) / (tried + _FEW))
    pulled = log_odds.copy()
    pulled[rows] += np.exp(-tried.sum() / _ENOUGH) * (expected[own] - log_odds[rows])
    return pulled
