"""Networks of one hidden layer as plain arrays. Only fitting needs scikit-learn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eventmine_dsl.arrays import Bools, Floats

FEW_COLUMNS = 8
_HIDDEN = 64
_ROWS_TO_SEE = 200_000


@dataclass(frozen=True)
class Network:
    """One layer of rectified units."""

    hidden: Floats  # by input, with a last row of biases
    output: Floats  # by unit, with the bias last

    def log_odds(self, values: Floats) -> Floats:
        units = np.maximum(values @ self.hidden[:-1] + self.hidden[-1], 0)
        return units @ self.output[:-1] + self.output[-1]  # type: ignore[no-any-return]


def summed(networks: Sequence[Network], weight: float) -> Network:
    """A weighted sum of networks is one wider network."""
    output = np.hstack([*(n.output[:-1] for n in networks), sum(n.output[-1] for n in networks)])
    return Network(np.hstack([n.hidden for n in networks]), (output * weight).astype(np.float32))


def fit_network(values: Floats, truth: Bools, is_deep: bool, seed: int) -> Network:
    """A logistic regression, unless it `is_deep`."""
    centre, scale = values.mean(axis=0), np.maximum(values.std(axis=0), 0.5)
    scaled = (values - centre) / scale
    network = _fit_layer(scaled, truth, seed) if is_deep else _fit_line(scaled, truth)
    weights = network.hidden[:-1] / scale[:, None]
    hidden = np.vstack([weights, network.hidden[-1] - centre @ weights])
    return Network(hidden.astype(np.float32), network.output.astype(np.float32))


def _fit_layer(values: Floats, truth: Bools, seed: int) -> Network:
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
    return Network(hidden, output[:, 0])


def _fit_line(values: Floats, truth: Bools) -> Network:
    from sklearn.linear_model import LogisticRegression

    cost = 1.0 if values.shape[1] <= FEW_COLUMNS else 0.1
    # As weights, because the name of this parameter differs between versions of scikit-learn.
    line = LogisticRegression(max_iter=1000).fit(values, truth, np.full(len(truth), cost))
    return linear(line.coef_[0], line.intercept_[0])


def linear(weights: Floats, bias: float) -> Network:
    """x is max(x, 0) - max(-x, 0), so a line is a network of two units."""
    line = np.append(weights, bias).astype(np.float32)
    return Network(np.stack([line, -line], axis=1), np.array([1, -1, 0], np.float32))
