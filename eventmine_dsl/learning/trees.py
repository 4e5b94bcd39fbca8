"""Small boosted trees as plain arrays. Only fitting needs scikit-learn."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from eventmine_dsl.arrays import Bools, Floats

_TREES = 80
_DEPTH = 5
_ROWS_AT_ONCE = 512  # so that the work stays in the processor's cache


@dataclass(frozen=True)
class Forest:
    """Full binary trees, one to a row. Node i has the children 2i and 2i + 1; 1 is the root."""

    column: NDArray[np.int32]
    value: NDArray[np.float32]  # a threshold, above which a row goes right; in a leaf, log-odds

    def log_odds(self, values: Floats) -> Floats:
        trees, nodes = self.value.shape
        tree = np.arange(trees)[:, None] * nodes
        total = np.zeros(len(values), np.float32)
        for start in range(0, len(values), _ROWS_AT_ONCE):
            chunk = np.ascontiguousarray(values[start : start + _ROWS_AT_ONCE].T, np.float32)
            row, offset = np.arange(chunk.shape[1]), self.column.astype(np.intp) * chunk.shape[1]
            node = np.ones((trees, len(row)), np.intp)
            for _ in range(nodes.bit_length() - 2):
                at = node + tree
                node += node + (chunk.take(offset.take(at) + row) > self.value.take(at))
            total[start : start + len(row)] = self.value.take(node + tree).sum(axis=0)
        return total


NO_FOREST = Forest(np.zeros((0, 2), np.int32), np.zeros((0, 2), np.float32))


def fit_forest(values: Floats, truth: Bools, seed: int, weight: float) -> Forest:
    """Trees whose sum is `weight` times the log-odds."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    boosted = HistGradientBoostingClassifier(
        max_iter=_TREES,
        max_depth=_DEPTH,
        max_features=0.25,
        min_samples_leaf=30,
        l2_regularization=1.0,
        max_bins=63,
        early_stopping=False,
        random_state=seed,
    )
    with threadpool_limits(1):
        boosted.fit(values, truth)
    column = np.zeros((_TREES, 2 << _DEPTH), np.int32)
    value = np.full(column.shape, np.inf, np.float32)
    for tree, (predictor,) in enumerate(boosted._predictors):
        waiting = [(1, predictor.nodes[0])]
        for place, node in waiting:
            if node["is_leaf"]:  # a shallow leaf is reached by going left from here on
                value[tree, place << (_DEPTH + 1 - place.bit_length())] = node["value"] * weight
            else:
                column[tree, place], value[tree, place] = node["feature_idx"], node["num_threshold"]
                left, right = predictor.nodes[[node["left"], node["right"]]]
                waiting += [(2 * place, left), (2 * place + 1, right)]
    value[np.isinf(value) & (np.arange(2 << _DEPTH) >= 1 << _DEPTH)] = 0
    # The trees start from the prior, which scikit-learn keeps apart.
    first = values[:1]
    prior = weight * boosted.decision_function(first) - Forest(column, value).log_odds(first)
    value[0, 1 << _DEPTH :] += prior.astype(np.float32)
    return Forest(column, value)
