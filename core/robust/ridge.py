"""Weighted logistic regression that sets its own ridge, by maximising the evidence."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from refclass.core.arrays import Floats
from refclass.core.linear.moments import first_moments, projections, second_moments
from refclass.core.robust.hinge import Solution

RIDGES = (0.05, 1000.0)  # from rows that a line separates to rows with no signal
OFFSET_RIDGE = 1e-3  # keeps the offset finite when one class has no weight
MOST_STEPS = 30
CLOSE = 2e-3  # log odds per standard deviation; the next Newton step would be about its square


@dataclass(frozen=True)
class RidgeFit:
    rule: Solution
    """Its scores are log odds."""
    ridge: float


def fit_ridge(
    rows: Floats,
    signs: Floats,
    weights: Floats,
    start: RidgeFit | None = None,
    steps: int = MOST_STEPS,
) -> RidgeFit:
    """Alternate Newton steps with MacKay's update of the ridge.

    rows: (n_rows, n_features), standardised. signs: (n_rows,), 1 or −1.
    """
    width = rows.shape[1]
    start = start or RidgeFit(Solution(np.zeros(width), 0.0), 3.0)
    point, ridge = np.append(start.rule.normal, start.rule.offset), start.ridge
    margins = signs * start.rule.scores(rows)

    def loss(margins: Floats, point: Floats) -> float:
        return float(weights @ softplus(-margins) + penalties @ point**2 / 2)

    for _ in range(steps):
        penalties = np.append(np.full(width, ridge), OFFSET_RIDGE)
        misses = expit(-margins)
        pulls = weights * misses * signs
        covariance = np.linalg.inv(
            information(rows, weights * misses * (1 - misses)) + np.diag(penalties)
        )
        step = covariance @ (np.append(first_moments(rows, pulls), pulls.sum()) - penalties * point)
        change, before = signs * (projections(rows, step[:-1]) + step[-1]), loss(margins, point)
        while loss(margins + change, point + step) > before and np.abs(step).max() > CLOSE:
            step, change = step / 2, change / 2
        point, margins = point + step, margins + change
        determined = width - ridge * np.trace(covariance[:-1, :-1])
        ridge = float(np.clip((determined + 1) / (point[:-1] @ point[:-1] + 1e-3), *RIDGES))
        if np.abs(step).max() <= CLOSE:
            break
    return RidgeFit(Solution(point[:-1], float(point[-1])), ridge)


def information(rows: Floats, bends: Floats) -> Floats:
    """Return Σ bend × (row, 1) × (row, 1)ᵀ, (n_features + 1, n_features + 1)."""
    total = np.empty((rows.shape[1] + 1,) * 2)
    total[:-1, :-1] = second_moments(rows, bends)
    total[-1] = total[:, -1] = np.append(first_moments(rows, bends), bends.sum())
    return total


def softplus(numbers: Floats) -> Floats:
    """Return log(1 + exp(numbers)), several times faster than `numpy.logaddexp`."""
    return np.maximum(numbers, 0) + np.log1p(np.exp(-np.abs(numbers)))
