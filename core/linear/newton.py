"""Newton's method for a linear model: any smooth convex loss of the scores, under any penalty.

Each step minimises the penalty plus the loss's quadratic expansion, and is halved until the
objective falls: the proximal Newton method (Lee, Sun and Saunders, 2014).

Coefficients are (n_features + 1,): a slope for each feature, and then the intercept.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Protocol

import numpy as np

from refclass.core.data.arrays import Floats
from refclass.core.linear.moments import first_moments, projections, second_moments
from refclass.core.notices import InputError

MOST_STEPS = 50  # about six are needed, and more only where a line separates the rows
HALVINGS = 30
NEGLIGIBLE_GAP = 1e-6  # of the objective; float32 rows cannot show a smaller fall
STALLED = 1e-3  # of the objective; a step that promised more, and was halved away, found no minimum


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
    objective: float
    """The loss plus the penalty."""
    gap: float
    """How far above its minimum the objective lay before the last step, by the quadratic
    expansion. Without bounds, that is half the squared Newton decrement, gᵀH⁻¹g / 2."""
    converged: bool
    """Whether the last step moved no coefficient by more than the tolerance, without stalling."""


class NotConverged(InputError):
    """Newton's method ran out of steps while the objective was still falling."""


def newton(
    rows: Floats,
    loss: Loss,
    penalty: Penalty,
    start: Floats | None = None,
    tolerance: float = 1e-6,
) -> Optimum:
    """Return the minimum of the loss plus the penalty, or raise `NotConverged`.

    rows: (n_rows, n_features), float32 or float64. They are never copied.
    start: coefficients that the penalty allows, 0 by default.
    """
    for found in islice(_steps(rows, loss, penalty, start, tolerance), MOST_STEPS):
        if found.converged:
            return found
    if found.gap <= NEGLIGIBLE_GAP * abs(found.objective):
        return found
    message = (
        f"The fit did not converge in {MOST_STEPS} steps. Look for a column that gives the outcome "
        "away, and for weights that differ by many orders of magnitude."
    )
    raise NotConverged("not_converged", message)


def newton_step(
    rows: Floats, loss: Loss, penalty: Penalty, here: Floats, tolerance: float = 1e-6
) -> Optimum:
    """Take one step, for a caller that changes the penalty between steps and judges the end."""
    return next(_steps(rows, loss, penalty, here, tolerance))


def _steps(
    rows: Floats, loss: Loss, penalty: Penalty, start: Floats | None, tolerance: float
) -> Iterator[Optimum]:
    here = np.zeros(rows.shape[1] + 1) if start is None else start
    scores = scores_of(rows, here)
    objective = loss.value(scores) + penalty.value(here)
    while True:
        slopes, curvatures = loss.derivatives(scores)
        hessian = information(rows, curvatures)
        gradient = np.append(first_moments(rows, slopes), slopes.sum())
        step = penalty.minimise(hessian, gradient, here) - here
        gap = penalty.value(here) - penalty.value(here + step)
        gap = abs(gap - float(step @ (gradient + hessian @ step / 2)))
        change, whole = scores_of(rows, step), np.abs(step).max()
        for _ in range(HALVINGS):
            reached = loss.value(scores + change) + penalty.value(here + step)
            if reached <= objective or np.abs(step).max() <= tolerance:
                break
            step, change = step / 2, change / 2
        here, scores, objective = here + step, scores + change, reached
        settled = np.abs(step).max() <= tolerance and gap <= STALLED * abs(objective)
        yield Optimum(here, scores, hessian, objective, gap, whole <= tolerance or settled)


def scores_of(rows: Floats, coefficients: Floats) -> Floats:
    return projections(rows, coefficients[:-1]) + coefficients[-1]


def information(rows: Floats, curvatures: Floats) -> Floats:
    """Return Σ curvature × (row, 1) × (row, 1)ᵀ."""
    total = np.empty((rows.shape[1] + 1,) * 2)
    total[:-1, :-1] = second_moments(rows, curvatures)
    total[-1] = total[:, -1] = np.append(first_moments(rows, curvatures), curvatures.sum())
    return total
