"""How much each training instance counts: class weighting, covariate shift, and both.

The equations are those of Miwa and Ananiadou (2015).
"""

import numpy as np
from scipy.sparse import csr_array, vstack

from eventmine_dsl.arrays import Bools, Floats

_LIKELIEST_RATIO = 20.0  # bounds l(x), which is infinite or zero at extreme probabilities


def instance_costs(positive: Bools, shift: Floats, cost: float, power: float) -> Floats:
    """The factor on each instance's loss in equation 3, where `shift` is l(x).

    With every l(x) = 1 this is equation 1, and with `power` 0 it is equation 2. A power between
    0 and 1 weights the positive instances only part of the way.
    """
    ratio = shift[~positive].sum() / shift[positive].sum()
    rescaled_cost = cost * len(shift) / shift.sum()
    return rescaled_cost * shift * np.where(positive, ratio**power, 1.0)  # type: ignore[no-any-return]


def shift_weights(train: csr_array, target: csr_array) -> Floats:
    """l(x) of equation 2: how much likelier each training instance is in the target."""
    from sklearn.linear_model import LogisticRegression

    n_train, n_target = train.shape[0], target.shape[0]
    if not (n_train and n_target and train.shape[1]):
        return np.ones(n_train)
    is_target = np.arange(n_train + n_target) >= n_train
    model = LogisticRegression(max_iter=1000)
    model.fit(vstack([train, target], format="csr", dtype=np.float64), is_target)
    log_ratio = model.decision_function(train) + np.log(n_train / n_target)
    bound = np.log(_LIKELIEST_RATIO)
    return np.exp(np.clip(log_ratio, -bound, bound))  # type: ignore[no-any-return]
