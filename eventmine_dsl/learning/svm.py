"""One-vs-rest linear SVMs with the squared hinge loss. Only fitting needs scikit-learn."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack, issparse

from eventmine_dsl.arrays import Bools, Floats, Ints, pick
from eventmine_dsl.learning.weights import instance_costs, shift_weights

STEP = 1 / 128  # weights are whole multiples of this, which makes model files small
_DENSE_WEIGHTS = 24_000_000
_WORTH_PROCESSES = 20_000_000  # entries times labels times folds


@dataclass(frozen=True)
class Settings:
    cost: float = 1.0
    weighting_power: float = 1.0
    tolerance: float = 0.1
    seed: int = 0


@dataclass(frozen=True)
class Classifier:
    labels: tuple[str, ...]
    columns: NDArray[np.int32]  # the hashed columns that training saw twice
    steps: csr_array  # weights by column and label, in STEPs
    bias: Floats

    @cached_property
    def weights(self) -> Any:
        """With a last row of zeros, for every column that was dropped."""
        weights = self.steps.astype(np.float32) * np.float32(STEP)
        weights.resize((len(self.columns) + 1, len(self.labels)))
        return weights.toarray() if np.prod(weights.shape) < _DENSE_WEIGHTS else weights

    def margins(self, features: csr_array, labels: Sequence[str]) -> Floats:
        """One product scores all labels. A label that training never saw scores -inf."""
        product = _narrowed(features, self.columns) @ self.weights
        margins = (product.toarray() if issparse(product) else product) + self.bias
        known = {label: i for i, label in enumerate(self.labels)}
        return pick(margins.T, np.array([known.get(s, -1) for s in labels], int), -np.inf).T


def _narrowed(features: csr_array, columns: NDArray[np.int32]) -> csr_array:
    """Only the given columns, and one more for all the others."""
    place = np.full(features.shape[1], len(columns), np.int32)
    place[columns] = np.arange(len(columns))
    entries = features.data, place[features.indices], features.indptr
    return csr_array(entries, shape=(features.shape[0], len(columns) + 1))


def fit_label(features: csr_array, positive: Bools, shift: Floats, settings: Settings) -> Floats:
    """Minimise w.w + the sum of each instance's cost times its loss. The bias is w's last entry.

    The bias is the weight of a constant feature, so it is regularised like the rest.
    """
    from sklearn import config_context
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    if positive.all() or not positive.any() or not features.shape[1]:
        return np.append(np.zeros(features.shape[1]), 2 * positive.mean() - 1 if len(shift) else -1)
    costs = instance_costs(positive, shift, settings.cost, settings.weighting_power)
    # liblinear's objective has w.w / 2, so its C is half of ours.
    svm = LinearSVC(C=0.5, dual=True, tol=settings.tolerance, random_state=settings.seed)
    with warnings.catch_warnings(), config_context(assume_finite=True):
        warnings.simplefilter("ignore", ConvergenceWarning)
        svm.fit(features, positive, sample_weight=costs)
    return np.append(svm.coef_[0], svm.intercept_)


def fit(
    features: csr_array,
    labels: Sequence[str],
    truth: Bools,
    legal: Bools,
    fold: Ints,
    settings: Settings,
    target: csr_array | None = None,
) -> tuple[Classifier, Floats]:
    """A classifier, and the margins of its training instances.

    Each label learns from the rows where it is legal. With several folds, a row's margins come
    from the fit that left its fold out, and the classifier is the mean of those fits.
    """
    from joblib import Parallel, delayed

    seen = np.bincount(features.indices, minlength=features.shape[1])
    columns = np.flatnonzero(seen >= 2).astype(np.int32)
    narrow = features[:, columns]
    shift = np.ones(len(fold)) if target is None else shift_weights(narrow, target[:, columns])
    folds = np.unique(fold)
    learned = np.flatnonzero((truth & legal).any(axis=0))
    held_out = [fold == i for i in folds] if len(folds) > 1 else [np.zeros(len(fold), bool)]
    shares = np.array_split(learned, max(min(4 // len(held_out), len(learned)), 1))
    jobs = [(held, share) for held in held_out for share in shares]
    is_large = (
        narrow.nnz * legal[:, learned].sum() / max(len(fold), 1) * len(folds) > _WORTH_PROCESSES
    )
    # Processes, because liblinear's random state is global: threads would not be repeatable.
    results = Parallel(n_jobs=_workers(len(jobs)) if is_large else 1, return_as="generator")(
        delayed(_fit_share)(narrow, truth[:, share], legal[:, share], held, shift, settings)
        for held, share in jobs
    )
    margins = np.full(truth.shape, -np.inf, np.float32)
    totals: dict[bytes, csr_array] = {}
    for (held, share), (weights, share_margins) in zip(jobs, results, strict=True):
        margins[np.ix_(held if held.any() else ~held, share)] = share_margins
        totals[share.tobytes()] = totals.get(share.tobytes(), 0) + weights / len(held_out)
    mean = hstack(list(totals.values()), format="csr")
    steps = (mean[:-1] / STEP).rint().astype(np.int16)
    steps.eliminate_zeros()
    used = np.diff(steps.indptr) > 0
    names = tuple(labels[i] for i in learned.tolist())
    bias = mean[[-1]].toarray()[0].astype(np.float32)
    return Classifier(names, columns[used], steps[used], bias), margins


def _workers(jobs: int) -> int:
    from joblib import cpu_count

    return min(jobs, int(cpu_count()))


def _fit_share(
    features: csr_array, truth: Bools, legal: Bools, held: Bools, shift: Floats, settings: Settings
) -> tuple[csr_array, Floats]:
    """Weights by label, fitted without the held rows; and the margins of those, or of all."""
    scored = features[held] if held.any() else features
    weights = [csr_array((features.shape[1] + 1, 0), dtype=np.float32)]
    margins = np.empty((scored.shape[0], truth.shape[1]), np.float32)
    rows, subset = None, features
    for label in range(truth.shape[1]):
        if rows is None or not np.array_equal(rows, legal[:, label] & ~held):
            rows = legal[:, label] & ~held
            subset = features[rows].astype(np.float64)
        fitted = fit_label(subset, truth[rows, label], shift[rows], settings).astype(np.float32)
        margins[:, label] = scored @ fitted[:-1] + fitted[-1]
        weights.append(csr_array(fitted[:, None]).tocsc())
    return hstack(weights, format="csr"), margins
