"""Soft outlier removal (Shen, 2025, Algorithm 2): weights that leave no direction much variance."""

from dataclasses import dataclass

import numpy as np
import scipy
from scipy.special import logsumexp, softmax

from refclass.core.data.arrays import Floats
from refclass.core.linear.moments import second_moments

BUDGETS = (1 / 8, 1 / 4, 1 / 2, 3 / 4, 1)  # any feasible weights will do, so try to remove few
MOST_STEPS = 500
PRECISION = 1e-3  # the search ends when it is provably this close to the least variance


@dataclass(frozen=True)
class Weighting:
    weights: Floats
    """(n_rows,), each from 0 to 1."""
    variance: float
    """The top eigenvalue of the mean of weight × row × rowᵀ."""


def remove_outliers(rows: Floats, noise_rate: float, bound: float) -> Weighting:
    """Return weights whose mean is at least 1 − noise_rate and whose variance is within `bound`.

    rows: (n_rows, n_features). If there are no such weights, return those of least variance.
    """
    for share in BUDGETS:
        found = _lower_variance(rows, share * noise_rate * len(rows), bound, to_the_end=share == 1)
        if found.variance <= bound:
            break
    return found


def _lower_variance(rows: Floats, budget: float, bound: float, to_the_end: bool) -> Weighting:
    """Frank–Wolfe steps on a soft maximum of the eigenvalues, until the largest is within bound.

    The top eigenvectors are the separation oracle. The least variance that any weights leave
    along a mixture of them is a floor, which proves when the bound is out of reach.
    """
    weights = np.ones(len(rows))
    moments = second_moments(rows, weights) / len(rows)
    floor = 0.0
    for _ in range(MOST_STEPS):
        variances, axes = np.linalg.eigh(moments)
        top = variances[-1]
        if top <= bound or top - floor <= PRECISION * top or (floor > bound and not to_the_end):
            break
        softness = (top - floor) / (4 * np.log(len(variances) + 1))
        reach = np.square(rows @ axes) @ softmax(variances / softness)
        corner = np.empty(len(rows))
        corner[np.argsort(-reach, kind="stable")] = np.clip(
            np.arange(1, len(rows) + 1) - budget, 0, 1
        )
        floor = max(floor, float(corner @ reach) / len(rows))
        change = second_moments(rows, corner) / len(rows) - moments
        step = _best_step(moments, change, softness)
        weights += step * (corner - weights)
        moments += step * change
    return Weighting(np.clip(weights, 0, 1), float(np.linalg.eigvalsh(moments)[-1]))


def _best_step(moments: Floats, change: Floats, softness: float) -> float:
    def soft_top(step: float) -> float:
        return float(logsumexp(np.linalg.eigvalsh(moments + step * change) / softness))

    inside = scipy.optimize.minimize_scalar(soft_top, bounds=(0, 1), method="bounded").x
    return min(1.0, float(inside), key=soft_top)
