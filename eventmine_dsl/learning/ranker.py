"""Probabilities from a few dozen dense values, by small neural networks."""

from dataclasses import dataclass

import numpy as np

from eventmine_dsl.arrays import Bools, Floats, Ints

_HIDDEN = 64
_FEWEST_FOR_A_NETWORK = 400  # of the rarer class
_FEWEST_FOR_A_LINE = 8
_MOST_FOLDS = 4  # each adds a network to apply, and more do not rank better
_FEW_COLUMNS = 8
_ROWS_TO_SEE = 200_000
_SLOPE = 3.0  # log-odds for each unit of margin, when there is nothing to learn it from


@dataclass(frozen=True)
class Ranker:
    """One layer of rectified units. The mean of several networks is one wider network."""

    hidden: Floats  # by input, with a last row of biases
    output: Floats  # by unit, with the bias last

    def log_odds(self, values: Floats) -> Floats:
        units = np.maximum(values @ self.hidden[:-1] + self.hidden[-1], 0)
        return units @ self.output[:-1] + self.output[-1]  # type: ignore[no-any-return]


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
    fold = fold % _MOST_FOLDS
    folds = np.unique(fold)
    rarer = min(truth.sum(), (~truth).sum())
    if rarer < _FEWEST_FOR_A_LINE:
        ranker = _linear(np.eye(values.shape[1])[0] * _SLOPE, 0.0)
        return ranker, ranker.log_odds(values)
    held_out = [fold == i for i in folds if 0 < truth[fold != i].sum() < (fold != i).sum()]
    is_deep = rarer >= _FEWEST_FOR_A_NETWORK and values.shape[1] > _FEW_COLUMNS
    held_out = held_out or [np.zeros(len(fold), bool)]
    rankers = [
        _fit_one(values[~held], truth[~held], is_deep, (seed + i) % 2**31)
        for i, held in enumerate(held_out)
    ]
    output = np.concatenate(
        [*(r.output[:-1] for r in rankers), [sum(r.output[-1] for r in rankers)]]
    )
    mean = Ranker(
        np.hstack([r.hidden for r in rankers]), (output / len(rankers)).astype(np.float32)
    )
    log_odds = mean.log_odds(values)
    for held, ranker in zip(held_out, rankers, strict=True):
        log_odds[held] = ranker.log_odds(values[held])
    return mean, log_odds


def _fit_one(values: Floats, truth: Bools, is_deep: bool, seed: int) -> Ranker:
    centre, scale = values.mean(axis=0), np.maximum(values.std(axis=0), 0.5)
    scaled = (values - centre) / scale
    ranker = _fit_network(scaled, truth, seed) if is_deep else _fit_line(scaled, truth)
    weights = ranker.hidden[:-1] / scale[:, None]
    hidden = np.vstack([weights, ranker.hidden[-1] - centre @ weights])
    return Ranker(hidden.astype(np.float32), ranker.output.astype(np.float32))


def _fit_network(values: Floats, truth: Bools, seed: int) -> Ranker:
    """The mean of the later epochs' weights, which is steadier than the last epoch's."""
    from sklearn.neural_network import MLPClassifier

    network = MLPClassifier(
        (_HIDDEN,),
        alpha=0.4,
        batch_size=min(256, len(truth)),
        learning_rate_init=0.004,
        random_state=np.random.RandomState(seed),
    )
    epochs = []
    for _ in range(np.clip(_ROWS_TO_SEE // len(truth), 10, 40)):
        network.partial_fit(values, truth, classes=[False, True])
        epochs.append([*map(np.vstack, zip(network.coefs_, network.intercepts_, strict=True))])
    hidden, output = (
        np.mean(layer, axis=0) for layer in zip(*epochs[len(epochs) // 3 :], strict=True)
    )
    return Ranker(hidden, output[:, 0])


def _fit_line(values: Floats, truth: Bools) -> Ranker:
    from sklearn.linear_model import LogisticRegression

    cost = 1.0 if values.shape[1] <= _FEW_COLUMNS else 0.1
    line = LogisticRegression(C=cost, max_iter=1000).fit(values, truth)
    return _linear(line.coef_[0], line.intercept_[0])


def _linear(weights: Floats, bias: float) -> Ranker:
    """x is max(x, 0) - max(-x, 0), so a line is a network of two units."""
    line = np.append(weights, bias).astype(np.float32)
    return Ranker(np.stack([line, -line], axis=1), np.array([1, -1, 0], np.float32))
