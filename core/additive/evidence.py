"""Logistic regression whose ridge is set, column by column, by the evidence (MacKay, 1992).

The coefficients β minimise the loss plus Σ β² / (2 × variance). Between Newton's steps, the
functions of each column and family get

    variance = (Σ β² + k × their family's variance) / (Σ γ + k)
    γ = 1 − β's posterior variance / variance

A family's variance is found in the same way from all its columns, starting from `VARIANCES`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from refclass.core.additive.basis import Basis, Family
from refclass.core.data.arrays import Bools, Floats
from refclass.core.linear.logistic import INTERCEPT_RIDGE, LogLoss, Ridge
from refclass.core.linear.newton import STALLED, NotConverged, Optimum, Penalty, newton, newton_step

NEWTON_STEPS = 10
SETTLED = 0.02  # a step that moves the log odds less, on average, is the last
LARGEST_GAP = 2.0  # in log likelihood: a last step of two standard errors was no small correction
VARIANCES = np.array([0.1, 0.1, 0.02])  # of a coefficient, by family, before any row is seen
FAMILY_WEIGHT = 10  # k for a family: coefficients' worth of evidence for those variances
COLUMN_WEIGHT = 5  # k for a column: for its being like its family


class Prior(Penalty, Protocol):
    def covariance(self, hessian: Floats, here: Floats, /) -> Floats:
        """Return the posterior's about `here`, given the Hessian of the loss."""


@dataclass(frozen=True)
class Posterior:
    """By Laplace's approximation."""

    coefficients: Floats
    """Those of the basis, then any others, and the intercept last."""
    covariance: Floats


def fit_by_evidence(
    design: Floats,
    basis: Basis,
    loss: LogLoss,
    nonnegative: Bools,
    start: Floats,
    prior_of: Callable[[Ridge], Prior] = lambda ridge: ridge,
) -> Posterior:
    """design: (n_rows, len(start) − 1), the basis's functions first. nonnegative: for those."""
    firsts = np.diff(basis.columns * len(Family) + basis.families, prepend=-1) != 0
    groups, families = firsts.cumsum() - 1, basis.families[firsts]
    variances, found, own = VARIANCES[families], start, slice(len(groups))
    others = np.full(len(start) - len(groups), INTERCEPT_RIDGE)
    bounded = np.pad(nonnegative, (0, len(others)))
    scores: Floats = np.zeros(len(design))
    for step in range(NEWTON_STEPS):
        prior = prior_of(Ridge(np.append(1 / variances[groups], others), nonnegative=bounded))
        optimum = newton_step(design, loss, prior, found)
        found = optimum.coefficients
        if step and np.average((optimum.scores - scores) ** 2, weights=loss.weights) < SETTLED**2:
            break
        scores = optimum.scores
        if step:  # the first step falls too short to judge by
            covariance = prior.covariance(optimum.hessian, found)
            squares = np.bincount(groups, found[own] ** 2)
            determined = np.bincount(groups, 1 - covariance.diagonal()[own] / variances[groups])
            usual = (np.bincount(families, squares, len(Family)) + FAMILY_WEIGHT * VARIANCES) / (
                np.bincount(families, determined, len(Family)) + FAMILY_WEIGHT
            )
            variances = (squares + COLUMN_WEIGHT * usual[families]) / (determined + COLUMN_WEIGHT)
    else:
        if optimum.gap > LARGEST_GAP:  # the variances stay, and the coefficients must converge
            optimum = newton(design, loss, prior, found, tolerance=SETTLED)
    if _has_stalled(optimum):
        optimum = newton(design, loss, prior, optimum.coefficients)
    if _has_stalled(optimum):
        message = "The fit did not converge. Look for weights that differ a thousandfold or more."
        raise NotConverged("not_converged", message)
    return Posterior(optimum.coefficients, prior.covariance(optimum.hessian, optimum.coefficients))


def _has_stalled(optimum: Optimum) -> bool:
    """A step may be small only because a few rows have all the weight."""
    return not optimum.gap <= max(LARGEST_GAP, STALLED * optimum.objective)
