"""Weighted logistic regressions: one that sets its own ridge, and one that calibrates a score."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from refclass.core.data.arrays import Bools, Floats
from refclass.core.linear.logistic import LogLoss, Ridge
from refclass.core.linear.newton import information, newton, newton_step
from refclass.core.robust.hinge import FIXED

LEAST_SLOPE = 1e-3  # a rule with no signal gives everyone nearly one risk, but keeps its direction
RIDGES = (0.05, 1000.0)  # from rows that a line separates to rows with no signal
OFFSET_RIDGE = 1e-3  # keeps the offset finite when one class has no weight
MOST_STEPS = 30
CLOSE = 2e-3  # log odds per standard deviation; the next Newton step would be about its square


@dataclass(frozen=True)
class RidgeFit:
    coefficients: Floats
    """(n_features + 1,), in log odds, with the intercept last."""
    ridge: float


def fit_ridge(
    rows: Floats,
    outcome: Bools,
    weights: Floats,
    start: RidgeFit | None = None,
    steps: int = MOST_STEPS,
    nonnegative: Bools | None = None,
) -> RidgeFit:
    """Alternate Newton steps with MacKay's (1992) update of the ridge λ. rows: standardised.

    λ ← γ / |slopes|², where γ = n_features − λ tr(covariance) counts the slopes that the rows
    determine. steps: fewer than the default give a rough start, which need not have converged.
    """
    width, loss = rows.shape[1], LogLoss(outcome, weights)
    fit = start or RidgeFit(np.zeros(width + 1), 3.0)
    for _ in range(steps):
        prior = _prior(width, fit.ridge, nonnegative)
        found = newton_step(rows, loss, prior, fit.coefficients, CLOSE)
        determined = width - fit.ridge * np.trace(prior.covariance(found.hessian)[:-1, :-1])
        ridge = (determined + 1) / (np.square(found.coefficients[:-1]).sum() + 1e-3)
        fit = RidgeFit(found.coefficients, float(np.clip(ridge, *RIDGES)))
        if found.converged:
            return fit
    if steps < MOST_STEPS:
        return fit
    # The ridge is still creeping. Any value near it will do, but the slopes must be its optimum.
    prior = _prior(width, fit.ridge, nonnegative)
    return RidgeFit(newton(rows, loss, prior, fit.coefficients, CLOSE).coefficients, fit.ridge)


def covariance(rows: Floats, log_odds: Floats, weights: Floats, ridge: float) -> Floats:
    """Return that of the coefficients which give these log odds, by Laplace's approximation."""
    risks = expit(log_odds)
    hessian = information(rows, weights * risks * (1 - risks))
    return _prior(rows.shape[1], ridge).covariance(hessian)


def logistic_curve(
    scores: Floats, outcome: Bools, weights: Floats, free_intercept: bool = True
) -> tuple[float, float]:
    """Return the slope, above 0, and the intercept that best turn scores into log odds.

    The targets are Platt's (1999), (cases + 1) / (cases + 2) and 1 / (controls + 2), so that
    separable rows give a finite slope.
    """
    cases, controls = weights[outcome].sum(), weights[~outcome].sum()
    targets = np.where(outcome, (cases + 1) / (cases + 2), 1 / (controls + 2))
    prior = Ridge(np.array([1e-6, 1e-6 if free_intercept else FIXED]))  # in case all scores tie
    found = newton(scores[:, None], LogLoss(targets, weights), prior, tolerance=1e-4)
    slope, intercept = found.coefficients.tolist()
    if slope < LEAST_SLOPE:
        slope, intercept = LEAST_SLOPE, float(np.log((cases + 1) / (controls + 1)))
    return slope, intercept * free_intercept


def _prior(width: int, ridge: float, nonnegative: Bools | None = None) -> Ridge:
    return Ridge(np.append(np.full(width, ridge), OFFSET_RIDGE), 0.0, nonnegative)
