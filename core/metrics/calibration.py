"""Whether risks can be taken at face value."""

import numpy as np
from scipy.special import logit

from refclass.core.data.arrays import Floats
from refclass.core.data.outcome import Outcome
from refclass.core.linear.logistic import LogLoss, Ridge
from refclass.core.linear.newton import NotConverged, newton
from refclass.core.metrics.card import CalibrationBin
from refclass.core.metrics.censoring import rate
from refclass.core.metrics.intervals import (
    Estimate,
    effective_rows,
    independent_units,
    mean_of,
    normal,
    rarer_units,
    variance_of_sum,
    wilson,
)

MOST_BINS = 10
LEAST_BIN_ROWS = 20  # with fewer, a bin's interval covers most of the plot
SUREST_RISK = 1e-6  # risks are kept this far from 0 and 1, so that their log odds are finite
FLAT_PRIOR = Ridge(np.full(2, 1e-12))  # only keeps Newton's system solvable


def log_odds_of(risks: Floats) -> Floats:
    found: Floats = logit(np.clip(risks, SUREST_RISK, 1 - SUREST_RISK))
    return found


def calibration_slope(judged: Outcome, risks: Floats) -> Estimate | None:
    """Return b in logit P(outcome) = a + b × logit risk (Cox, 1958), with a Wald interval.

    Its variance is the sandwich estimator's where rows are weighted, or share a patient.
    """
    log_odds, counted = log_odds_of(risks), judged.weights > 0
    cases, controls = log_odds[judged.positive & counted], log_odds[~judged.positive & counted]
    if not len(cases) or not len(controls):
        return None
    if cases.min() >= controls.max() or cases.max() <= controls.min():  # the slope is infinite
        return None
    loss = LogLoss(judged.positive, judged.weights / judged.weights[counted].mean())
    spread = log_odds.std()
    scores = (log_odds - log_odds.mean()) / spread
    try:
        fit = newton(scores[:, None], loss, FLAT_PRIOR)
    except NotConverged:  # the outcomes are all but parted
        return None
    variance, covariance = FLAT_PRIOR.covariance(fit.hessian)[0]
    if judged.patients is not None or judged.is_weighted:
        influences = loss.derivatives(fit.scores)[0] * (variance * scores + covariance)
        sandwich = variance_of_sum(influences, judged.patients, rarer_units(judged))
        variance = sandwich if judged.is_weighted else max(variance, sandwich)
    return normal(fit.coefficients[0] / spread, variance / spread**2)


def observed_less_expected(judged: Outcome, risks: Floats, weights: Floats) -> Estimate:
    """Wilson's interval for the rate, since a normal one has no width where nobody is a case.

    weights: the rows' own, since who left early has a risk too.
    """
    share, of_outcomes = mean_of(judged.positive, judged.weights)
    expected, of_risks = mean_of(risks, weights)
    rows = independent_units(judged.weights, judged.patients)
    if 0 < share < 1:
        variance = variance_of_sum(of_outcomes - of_risks, judged.patients, rows)
        rows = effective_rows(share, variance, rows)
    observed = wilson(share, rows)
    return Estimate(share - expected, observed.low - expected, observed.high - expected)


def calibration_bins(outcome: Outcome, risks: Floats) -> tuple[CalibrationBin, ...]:
    """Bins of about equal size; rows of equal risk share one."""
    count = min(MOST_BINS, max(1, int(outcome.known.sum()) // LEAST_BIN_ROWS))
    bins = np.searchsorted(np.quantile(risks, np.arange(1, count) / count), risks)
    return tuple(
        CalibrationBin(
            int(inside.sum()),
            float(np.average(risks[inside], weights=outcome.weights[inside])),
            rate(outcome.take(inside)),
        )
        for inside in (bins == index for index in np.unique(bins[outcome.weights > 0]))
    )
