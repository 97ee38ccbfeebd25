"""The model card's figures, each with its 95% interval."""

import warnings

import numpy as np
from scipy.special import logit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.outcome import Outcome
from refclass.core.linear.baseline import LogisticBaseline
from refclass.core.metrics.calibration import calibration
from refclass.core.metrics.card import Performance
from refclass.core.metrics.decisions import decision_curve
from refclass.core.metrics.discrimination import auc, roc
from refclass.core.metrics.intervals import (
    Estimate,
    effective_rows,
    independent_units,
    of_rows,
    share_if_any,
    share_of,
    variance_of_mean,
    wilson,
)

LEAST_SPREAD = 1e-12  # of a feature's size; a smaller spread is rounding noise


def performance(seen: Outcome, risks: Floats, threshold: float) -> Performance:
    """Return how well risks, and the decision `risks >= threshold`, match one or more outcomes."""
    outcome, groups, flagged = seen.positive, seen.patients, risks >= threshold

    def right_among(rows: Bools) -> Estimate | None:
        return share_if_any((flagged == outcome)[rows], of_rows(groups, rows))

    return Performance(
        rows=len(outcome),
        positives=int(outcome.sum()),
        error=share_of(flagged != outcome, groups),
        sensitivity=right_among(outcome),
        specificity=right_among(~outcome),
        positive_predictive_value=right_among(flagged),
        negative_predictive_value=right_among(~flagged),
        auc=auc(outcome, risks, groups),
        brier=_brier(outcome, risks, groups),
        calibration=calibration(outcome, risks, groups),
        roc=roc(outcome, risks),
        decision_curve=decision_curve(outcome, risks, threshold),
        patients=None if groups is None else int(groups.max()) + 1,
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


def _brier(outcome: Bools, risks: Floats, groups: Ints | None) -> Estimate:
    """Wilson's interval, since a few surprises make up most of the score."""
    errors = (risks - outcome) ** 2
    score, units = float(errors.mean()), independent_units(len(errors), groups)
    return wilson(score, effective_rows(score, variance_of_mean(errors, groups), units))
