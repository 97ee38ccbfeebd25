"""The model card's figures, each with its 95% interval."""

import math
import warnings
from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit
from scipy.stats import rankdata
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve

from refclass.core.arrays import Bools, Floats
from refclass.core.data.folds import Fold
from refclass.core.linear.baseline import LogisticBaseline
from refclass.core.metrics.card import Baseline, Calibration, CalibrationBin, Performance, RocPoint
from refclass.core.metrics.intervals import Estimate, Z, share_if_any, share_of, wilson

ROC_POINTS = 50  # enough for a smooth plot
MOST_BINS = 10
LEAST_BIN_ROWS = 20  # with fewer, a bin's interval covers most of the plot
SUREST_RISK = 1e-6  # risks are kept this far from 0 and 1, so that their log odds are finite
NEWTON_STEPS = 30  # a slope that needs more is infinite: the risks separate the outcomes
LEAST_SPREAD = 1e-12  # of a feature's size; a smaller spread is rounding noise


def performance(outcome: Bools, risks: Floats, threshold: float) -> Performance:
    """Return how well risks, and the decision `risks >= threshold`, match one or more outcomes."""
    flagged = risks >= threshold
    return Performance(
        rows=len(outcome),
        positives=int(outcome.sum()),
        error=share_of(flagged != outcome),
        sensitivity=share_if_any(flagged[outcome]),
        specificity=share_if_any(~flagged[~outcome]),
        positive_predictive_value=share_if_any(outcome[flagged]),
        negative_predictive_value=share_if_any(~outcome[~flagged]),
        auc=_auc(outcome, risks),
        brier=_mean((risks - outcome) ** 2, least=0.0),
        calibration=Calibration(
            _calibration_slope(outcome, risks),
            _mean(outcome - risks, least=-1.0),
            _calibration_bins(outcome, risks),
        ),
        roc=_roc(outcome, risks),
    )


def logistic_baseline(
    values: Floats, outcome: Bools, folds: Sequence[Fold], threshold: float
) -> Baseline:
    """Return logistic regression's figures on the folds' held-out rows.

    values: (n_rows, n_features), in original units.
    """
    risks = [logistic_risks(values[f.train], outcome[f.train], values[f.held_out]) for f in folds]
    held_out = np.concatenate([fold.held_out for fold in folds])
    return Baseline(
        "logistic_regression", performance(outcome[held_out], np.concatenate(risks), threshold)
    )


def logistic_risks(values: Floats, outcome: Bools, new_values: Floats) -> Floats:
    """Return new rows' risks by `fit_logistic_baseline`."""
    return fit_logistic_baseline(values, outcome).risks(new_values)


def fit_logistic_baseline(values: Floats, outcome: Bools) -> LogisticBaseline:
    """Fit scikit-learn's logistic regression on standardised values, (n_rows, n_features)."""
    sizes = np.maximum(values.max(axis=0), -values.min(axis=0))
    sizes[sizes == 0] = 1
    if outcome.all() or not outcome.any():
        rate = (outcome.sum() + 0.5) / (len(outcome) + 1)
        return LogisticBaseline(sizes, np.zeros(len(sizes)), float(logit(rate)))
    rows = values / sizes  # first, so that a cell of 1e300 can be squared
    centres = rows.mean(axis=0)
    rows -= centres
    spreads = np.sqrt(np.einsum("ij,ij->j", rows, rows) / len(rows))
    spreads[spreads < LEAST_SPREAD] = np.inf
    rows /= spreads
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fitted = LogisticRegression().fit(rows, outcome)
    weights = fitted.coef_[0] / spreads
    return LogisticBaseline(sizes, weights, float(fitted.intercept_[0] - weights @ centres))


def _mean(values: Floats, least: float) -> Estimate:
    """The mean of values between `least` and 1, with a normal interval."""
    mean = float(values.mean())
    if len(values) < 2:
        return Estimate(mean, least, 1.0)
    reach = Z * float(values.std(ddof=1)) / math.sqrt(len(values))
    return Estimate(mean, max(least, mean - reach), min(1.0, mean + reach))


def _auc(outcome: Bools, risks: Floats) -> Estimate | None:
    """DeLong's variance, in a Wilson interval so that it stays between 0 and 1."""
    cases, controls = risks[outcome], risks[~outcome]
    if not len(cases) or not len(controls):
        return None
    ranks = rankdata(risks)
    controls_below = (ranks[outcome] - rankdata(cases)) / len(controls)
    cases_below = (ranks[~outcome] - rankdata(controls)) / len(cases)
    auc = float(controls_below.mean())
    fewer = min(len(cases), len(controls))
    if fewer < 2 or auc in (0, 1):
        return wilson(auc, fewer)
    variance = controls_below.var(ddof=1) / len(cases) + cases_below.var(ddof=1) / len(controls)
    return wilson(auc, auc * (1 - auc) / variance if variance > 0 else fewer)


def _calibration_slope(outcome: Bools, risks: Floats) -> Estimate | None:
    """The slope of a logistic fit of the outcome on the risks' log odds, with a Wald interval."""
    log_odds = logit(np.clip(risks, SUREST_RISK, 1 - SUREST_RISK))
    cases, controls = log_odds[outcome], log_odds[~outcome]
    if not len(cases) or not len(controls):
        return None
    if cases.min() >= controls.max() or cases.max() <= controls.min():
        return None
    design = np.column_stack([log_odds - log_odds.mean(), np.ones(len(risks))])
    coefficients = np.zeros(2)
    for _ in range(NEWTON_STEPS):
        fitted = expit(design @ coefficients)
        covariance = np.linalg.pinv((design.T * (fitted * (1 - fitted))) @ design)
        step = covariance @ (design.T @ (outcome - fitted))
        coefficients += step
        if np.abs(step).max() < 1e-8:
            slope, reach = float(coefficients[0]), Z * math.sqrt(abs(covariance[0, 0]))
            return Estimate(slope, slope - reach, slope + reach)
    return None


def _calibration_bins(outcome: Bools, risks: Floats) -> tuple[CalibrationBin, ...]:
    """Bins of about equal size; rows of equal risk share one."""
    count = min(MOST_BINS, max(1, len(risks) // LEAST_BIN_ROWS))
    bins = np.searchsorted(np.quantile(risks, np.arange(1, count) / count), risks)
    return tuple(
        CalibrationBin(int(inside.sum()), float(risks[inside].mean()), share_of(outcome[inside]))
        for inside in (bins == index for index in np.unique(bins))
    )


def _roc(outcome: Bools, risks: Floats) -> tuple[RocPoint, ...]:
    """Points evenly spaced along the curve, from (0, 0) to (1, 1)."""
    if outcome.all() or not outcome.any():
        return ()
    false_rates, true_rates, _ = roc_curve(outcome, risks)
    kept = np.unique(np.searchsorted(false_rates + true_rates, np.linspace(0, 2, ROC_POINTS)))
    return tuple(RocPoint(float(false_rates[i]), float(true_rates[i])) for i in kept)
