"""The SVMs against equations 1 to 3 of Miwa and Ananiadou (2015), and the rows that they see."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.sparse import csr_array

from eventmine_dsl.features.templates import column_of, feature, vectorise
from eventmine_dsl.learning import svm
from eventmine_dsl.learning.weights import instance_costs, shift_weights

RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 5))
POSITIVE = X[:, 0] + RNG.normal(size=60) > 1.2
SHIFT, ONES = np.exp(RNG.normal(0.5, 1, size=60)), np.ones(60)


def losses(w):
    """The squared hinge loss of each instance. The bias is the weight of a constant feature."""
    return np.maximum(0, 1 - np.where(POSITIVE, 1, -1) * (X @ w[:-1] + w[-1])) ** 2


def equation_1(w, c, shift):
    loss, n_p, n_n = losses(w), POSITIVE.sum(), (~POSITIVE).sum()
    return w @ w + n_n / n_p * c * loss[POSITIVE].sum() + c * loss[~POSITIVE].sum()


def equation_2(w, c, shift):
    return w @ w + len(X) / shift.sum() * c * (shift * losses(w)).sum()


def equation_3(w, c, shift):
    loss, c_cs = shift * losses(w), len(X) / shift.sum() * c
    ratio = shift[~POSITIVE].sum() / shift[POSITIVE].sum()
    return w @ w + ratio * c_cs * loss[POSITIVE].sum() + c_cs * loss[~POSITIVE].sum()


@pytest.mark.parametrize("cost", [1.0, 0.1])
@pytest.mark.parametrize(
    ("equation", "power", "shift"),
    [(equation_1, 1, ONES), (equation_2, 0, SHIFT), (equation_3, 1, SHIFT), (equation_3, 1, ONES)],
    ids=["1", "2", "3", "3 with all weights 1, whose fit is that of 1"],
)
def test_the_fitted_weights_minimise_the_equation(equation, power, shift, cost):
    best = minimize(equation, np.zeros(6), (cost, shift), "BFGS").x
    settings = svm.Settings(cost=cost, weighting_power=power, tolerance=1e-8)
    assert svm.fit_label(csr_array(X), POSITIVE, shift, settings) == pytest.approx(best, abs=1e-3)


def test_equation_3_with_all_weights_1_has_the_costs_of_equation_1():
    ratio = (~POSITIVE).sum() / POSITIVE.sum()
    assert ratio > 2
    assert instance_costs(POSITIVE, ONES, 3, 1) == pytest.approx(np.where(POSITIVE, 3 * ratio, 3))


@pytest.mark.parametrize("answer", [False, True])
def test_a_label_with_one_class_always_gives_that_class(answer):
    w = svm.fit_label(csr_array(X), np.full(60, answer), ONES, svm.Settings())
    assert ((X @ w[:-1] + w[-1] > 0) == answer).all()


def of_two_kinds(first, second, scale=1.0):
    return csr_array(np.repeat(np.eye(2), [first, second], axis=0) * scale)


def test_shift_weights_are_the_ratio_of_target_to_training_whatever_their_sizes():
    weights = shift_weights(of_two_kinds(800, 200), of_two_kinds(1200, 1800))
    assert weights[[0, -1]] == pytest.approx([0.4 / 0.8, 0.6 / 0.2], rel=0.02)


def test_extreme_probabilities_give_finite_weights_that_do_not_vanish():
    weights = shift_weights(of_two_kinds(5000, 1, 1e4), of_two_kinds(0, 50_000, 1e4))
    assert 0.01 < weights[0] < 1 < weights[-1] < 100


def test_a_target_with_no_instances_changes_no_weight():
    assert shift_weights(of_two_kinds(2, 1), of_two_kinds(0, 0)).tolist() == [1, 1, 1]


def test_rows_are_normalised_by_group_and_then_whole():
    small = [feature("only", 0, rows=np.array([0, 1]))]
    large = [feature("one of four", i, rows=np.array([0])) for i in (0, 1, 2, 3, 3)]
    columns = [int(column_of(each.values)[0]) for each in (*small, *large[:4])]
    rows = vectorise(3, [(1.0, small), (1.0, large)])[:, columns].toarray()
    assert rows[0] == pytest.approx(np.array([1, 0.5, 0.5, 0.5, 0.5]) / np.sqrt(2))
    assert rows[1:].tolist() == [[1, 0, 0, 0, 0], [0] * 5]


def test_a_forest_as_arrays_scores_as_boosted_trees_do():
    from sklearn.metrics import log_loss

    from eventmine_dsl.learning.ranker import probability
    from eventmine_dsl.learning.trees import fit_forest

    values = np.random.default_rng(0).normal(size=(3000, 4)).astype(np.float32)
    truth = (values[:, 0] > 0.5) ^ (values[:, 1] > -1)
    whole, half = (fit_forest(values[:2000], truth[:2000], 0, w) for w in (1, 0.5))
    log_odds = whole.log_odds(values[2000:])
    assert log_loss(truth[2000:], probability(log_odds)) < 0.15
    assert np.allclose(half.log_odds(values[2000:]), log_odds / 2, atol=1e-4)
