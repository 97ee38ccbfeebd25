"""Whether risks can be taken at face value."""

import numpy as np
from scipy.special import logit

from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.linear.logistic import LogLoss, Ridge
from refclass.core.linear.newton import newton
from refclass.core.metrics.card import Calibration, CalibrationBin
from refclass.core.metrics.discrimination import rarer_units
from refclass.core.metrics.intervals import (
    Estimate,
    effective_rows,
    independent_units,
    normal,
    of_rows,
    share_of,
    variance_of_mean,
    variance_of_sum,
    wilson,
)

MOST_BINS = 10
LEAST_BIN_ROWS = 20  # with fewer, a bin's interval covers most of the plot
SUREST_RISK = 1e-6  # risks are kept this far from 0 and 1, so that their log odds are finite
FLAT_PRIOR = Ridge(np.full(2, 1e-12))  # only keeps Newton's system solvable


def calibration(outcome: Bools, risks: Floats, groups: Ints | None) -> Calibration:
    parts = outcome, risks, groups
    return Calibration(_slope(*parts), _observed_less_expected(*parts), _bins(*parts))


def _slope(outcome: Bools, risks: Floats, groups: Ints | None) -> Estimate | None:
    """The slope of a logistic fit of the outcome on the risks' log odds, with a Wald interval."""
    log_odds = logit(np.clip(risks, SUREST_RISK, 1 - SUREST_RISK))
    cases, controls = log_odds[outcome], log_odds[~outcome]
    if not len(cases) or not len(controls):
        return None
    if cases.min() >= controls.max() or cases.max() <= controls.min():  # the slope is infinite
        return None
    spread, loss = log_odds.std(), LogLoss(outcome)
    scores = (log_odds - log_odds.mean()) / spread
    fit = newton(scores[:, None], loss, FLAT_PRIOR)
    if not fit.converged:
        return None
    variance, covariance = FLAT_PRIOR.covariance(fit.hessian)[0]
    if groups is not None:
        influences = loss.derivatives(fit.scores)[0] * (variance * scores + covariance)
        variance = max(variance, variance_of_sum(influences, groups, rarer_units(outcome, groups)))
    return normal(fit.coefficients[0] / spread, variance / spread**2)


def _observed_less_expected(outcome: Bools, risks: Floats, groups: Ints | None) -> Estimate:
    """Wilson's interval for the rate, since a normal one has no width where nobody is a case."""
    rate, expected = float(outcome.mean()), float(risks.mean())
    rows = independent_units(len(outcome), groups)
    if 0 < rate < 1:
        rows = effective_rows(rate, variance_of_mean(outcome - risks, groups), rows)
    observed = wilson(rate, rows)
    return Estimate(rate - expected, observed.low - expected, observed.high - expected)


def _bins(outcome: Bools, risks: Floats, groups: Ints | None) -> tuple[CalibrationBin, ...]:
    """Bins of about equal size; rows of equal risk share one."""
    count = min(MOST_BINS, max(1, len(risks) // LEAST_BIN_ROWS))
    bins = np.searchsorted(np.quantile(risks, np.arange(1, count) / count), risks)
    return tuple(
        CalibrationBin(
            int(inside.sum()),
            float(risks[inside].mean()),
            share_of(outcome[inside], of_rows(groups, inside)),
        )
        for inside in (bins == index for index in np.unique(bins))
    )
