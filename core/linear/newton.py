"""Newton's method for a linear model: any smooth convex loss of the scores, under any penalty.

Coefficients are (n_features + 1,): a slope for each feature, and then the intercept.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from refclass.core.data.arrays import Floats
from refclass.core.linear.moments import first_moments, projections, second_moments

MOST_STEPS = 50  # about six are needed, and more only where a line separates the rows
HALVINGS = 30


class Loss(Protocol):
    def value(self, scores: Floats) -> float:
        """Return the loss of scores, (n_rows,), summed."""

    def derivatives(self, scores: Floats) -> tuple[Floats, Floats]:
        """Return the first and the second derivative by each score."""


class Penalty(Protocol):
    def value(self, coefficients: Floats) -> float:
        """Return the penalty of coefficients that it allows."""

    def minimise(self, hessian: Floats, gradient: Floats, here: Floats) -> Floats:
        """Return the minimum of this penalty plus a quadratic that is expanded about `here`."""


@dataclass(frozen=True)
class Optimum:
    coefficients: Floats
    scores: Floats
    """(n_rows,)"""
    hessian: Floats
    """Of the loss alone, before the last step."""
    converged: bool


def newton(
    rows: Floats,
    loss: Loss,
    penalty: Penalty,
    start: Floats | None = None,
    tolerance: float = 1e-6,
    steps: int = MOST_STEPS,
) -> Optimum:
    """Take damped steps, from a start that the penalty allows, until one is within `tolerance`.

    rows: (n_rows, n_features), float32 or float64. They are never copied.
    """
    here = np.zeros(rows.shape[1] + 1) if start is None else start
    scores = scores_of(rows, here)
    objective = loss.value(scores) + penalty.value(here)
    for _ in range(steps):
        slopes, curvatures = loss.derivatives(scores)
        hessian = information(rows, curvatures)
        gradient = np.append(first_moments(rows, slopes), slopes.sum())
        step = penalty.minimise(hessian, gradient, here) - here
        change = scores_of(rows, step)
        for _ in range(HALVINGS):
            reached = loss.value(scores + change) + penalty.value(here + step)
            if reached <= objective or np.abs(step).max() <= tolerance:
                break
            step, change = step / 2, change / 2
        here, scores, objective = here + step, scores + change, reached
        if np.abs(step).max() <= tolerance:
            return Optimum(here, scores, hessian, converged=True)
    return Optimum(here, scores, hessian, converged=False)


def scores_of(rows: Floats, coefficients: Floats) -> Floats:
    return projections(rows, coefficients[:-1]) + coefficients[-1]


def information(rows: Floats, curvatures: Floats) -> Floats:
    """Return Σ curvature × (row, 1) × (row, 1)ᵀ."""
    total = np.empty((rows.shape[1] + 1,) * 2)
    total[:-1, :-1] = second_moments(rows, curvatures)
    total[-1] = total[:, -1] = np.append(first_moments(rows, curvatures), curvatures.sum())
    return total
