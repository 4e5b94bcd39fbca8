"""Probabilities from a few dozen dense values."""

from dataclasses import dataclass

import numpy as np

from eventmine_dsl.arrays import Bools, Floats, Ints
from eventmine_dsl.learning.networks import FEW_COLUMNS, Network, fit_network, linear, summed
from eventmine_dsl.learning.trees import NO_FOREST, Forest, fit_forest

_FEWEST_FOR_DEPTH = 400  # of the rarer class
_FEWEST_FOR_A_LINE = 8
_MOST_FOLDS = 4  # each adds a network to apply
_SLOPE = 3.0  # log-odds for each unit of margin, when there is nothing to learn it from


@dataclass(frozen=True)
class Ranker:
    """A network and boosted trees make different mistakes, so each gives a part of the log-odds."""

    network: Network
    forest: Forest

    def log_odds(self, values: Floats) -> Floats:
        return self.network.log_odds(values) + self.forest.log_odds(values)


def probability(log_odds: Floats) -> Floats:
    return (1 + np.tanh(log_odds / 2)) / 2  # type: ignore[no-any-return]


def log_odds_of(probabilities: Floats) -> Floats:
    return 2 * np.arctanh(2 * np.clip(probabilities, 1e-3, 1 - 1e-3) - 1)


def from_margin(margins: Floats) -> Floats:
    """A confidence that keeps the order of the margins, and is not calibrated."""
    return probability(_SLOPE * margins)


def as_margin(log_odds: Floats) -> Floats:
    """Log-odds on the scale of an SVM's margins."""
    return log_odds / _SLOPE


def fit(values: Floats, truth: Bools, fold: Ints, seed: int) -> tuple[Ranker, Floats]:
    """A ranker, and out-of-fold log-odds. The first column must be a margin or log-odds."""
    rarer, fold = min(truth.sum(), (~truth).sum()), fold % _MOST_FOLDS
    if rarer < _FEWEST_FOR_A_LINE:
        ranker = Ranker(linear(np.eye(values.shape[1])[0] * _SLOPE, 0.0), NO_FOREST)
        return ranker, ranker.log_odds(values)
    is_deep = rarer >= _FEWEST_FOR_DEPTH and values.shape[1] > FEW_COLUMNS
    share = 0.5 if is_deep else 1.0

    def forest(rows: Bools | slice) -> Forest:
        return fit_forest(values[rows], truth[rows], seed, 1 - share) if is_deep else NO_FOREST

    held_out = [fold == i for i in np.unique(fold)]
    held_out = [held for held in held_out if 1 < truth[~held].sum() < (~held).sum() - 1]
    networks = [
        fit_network(values[~held], truth[~held], is_deep, seed + i)
        for i, held in enumerate(held_out or [np.zeros(len(fold), bool)])
    ]
    # Networks are cheap to apply, so all are kept; one forest is fitted again on everything.
    ranker = Ranker(summed(networks, share / len(networks)), forest(slice(None)))
    log_odds = ranker.log_odds(values)
    for held, network in zip(held_out, networks, strict=False):
        log_odds[held] = Ranker(summed([network], share), forest(~held)).log_odds(values[held])
    return ranker, log_odds
