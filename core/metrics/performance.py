"""The model card's figures, each with its 95% interval."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import logit

from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.outcome import COMPETING, EVENT, Outcome
from refclass.core.linear.baseline import LogisticBaseline
from refclass.core.linear.logistic import LogLoss, Ridge
from refclass.core.linear.newton import newton
from refclass.core.metrics.calibration import (
    calibration_bins,
    calibration_slope,
    observed_less_expected,
)
from refclass.core.metrics.card import AtRisk, Calibration, FollowUpFigures, Performance
from refclass.core.metrics.censoring import (
    censoring_curve,
    censoring_strata,
    incidence,
    rate,
    uncensored,
)
from refclass.core.metrics.decisions import decision_curve
from refclass.core.metrics.discrimination import auc, c_index, roc
from refclass.core.metrics.intervals import (
    Estimate,
    effective_rows,
    independent_units,
    mean_of,
    rarer_units,
    share_of,
    variance_of_sum,
    wilson,
)
from refclass.core.metrics.variation import Variation

LEAST_SPREAD = 1e-12  # of a feature's size; a smaller spread is rounding noise
BASELINE_TOLERANCE = 1e-2  # of Newton's last step; the error that is left is about its square
AT_RISK_STEPS = 5
LIMITS = {"slope": (-math.inf, math.inf), "bias": (-1.0, 1.0)}  # the other figures are shares


def performance(
    outcome: Outcome,
    risks: Floats,
    threshold: float,
    best_risks: Floats | None = None,
    variations: Mapping[str, Variation] | None = None,
) -> Performance:
    """Return how well risks, and the decision `risks >= threshold`, match the outcomes.

    outcome: has a row with weight. best_risks: if `risks` are a baseline's, the model's. Censoring
    may depend on them, and both are then judged with the same weights.
    variations: for a card, by the names of `headline`.
    """
    strata = censoring_strata(outcome, risks if best_risks is None else best_risks)
    judged, patients = uncensored(outcome, strata), outcome.patients
    figures: dict[str, Any] = headline(outcome, judged, risks, threshold)
    for name, variation in (variations or {}).items():
        figures[name] = figures[name] and variation.widened(figures[name], *LIMITS.get(name, ()))
    slope, bias, concordance = (figures.pop(name) for name in ("slope", "bias", "c_index"))

    def patients_among(rows: Bools) -> int | None:
        return None if patients is None else len(np.unique(patients[rows]))

    return Performance(
        rows=len(outcome),
        positives=int(outcome.positive.sum()),
        **figures,
        calibration=Calibration(slope, bias, calibration_bins(outcome, risks)),
        roc=roc(judged, risks),
        decision_curve=decision_curve(judged, risks, threshold),
        patients=None if patients is None else outcome.n_patients,
        positive_patients=patients_among(outcome.positive),
        negative_patients=patients_among(~outcome.positive & outcome.known),
        rate=rate(outcome if strata is None else judged),
        weighted=outcome.is_weighted,
        follow_up=_follow_up(outcome, concordance, strata is not None),
    )


def headline(
    outcome: Outcome, judged: Outcome, risks: Floats, threshold: float
) -> dict[str, Estimate | None]:
    """Return the figures that are one number each. judged: the outcome, `uncensored`."""
    positive, flagged = outcome.positive, risks >= threshold

    def right_among(rows: Bools) -> Estimate | None:
        weights = judged.weights * rows
        return share_of(flagged == positive, judged.patients, weights) if weights.any() else None

    return {
        "error": share_of(flagged != positive, judged.patients, judged.weights),
        "sensitivity": right_among(positive),
        "specificity": right_among(~positive),
        "positive_predictive_value": right_among(flagged),
        "negative_predictive_value": right_among(~flagged),
        "auc": auc(judged, risks),
        "brier": _brier(judged, risks),
        "slope": calibration_slope(judged, risks),
        "bias": observed_less_expected(judged, risks, outcome.weights),
        "c_index": c_index(outcome, risks) if outcome.follow_up else None,
    }


def _brier(judged: Outcome, risks: Floats) -> Estimate:
    """The mean of (risk − outcome)², in Wilson's interval: a few surprises make up most of it."""
    score, influences = mean_of((risks - judged.positive) ** 2, judged.weights)
    units = independent_units(judged.weights, judged.patients)
    variance = variance_of_sum(influences, judged.patients, units)
    return wilson(score, effective_rows(score, variance, units))


def _follow_up(
    outcome: Outcome, concordance: Estimate | None, is_stratified: bool
) -> FollowUpFigures | None:
    if (follow_up := outcome.follow_up) is None:
        return None
    times, events, horizon = follow_up.times, follow_up.ends == EVENT, follow_up.horizon
    steps = np.linspace(0, horizon.time, AT_RISK_STEPS + 1).tolist()
    followed = censoring_curve(outcome)
    halved = followed.times[followed.chances <= 0.5]  # Schemper and Smith (1996)
    return FollowUpFigures(
        horizon=horizon.time,
        time_unit=horizon.unit,
        events=int(events.sum()),
        competing=int(np.sum((follow_up.ends == COMPETING) & (times <= horizon.time))),
        censored=int(follow_up.left_early.sum()),
        median_follow_up=float(halved[0]) if len(halved) else None,
        c_index=concordance,
        at_risk=tuple(
            AtRisk(time, int(np.sum(times >= time)), int(np.sum(times[events] <= time)), risk)
            for time, risk in zip(steps, incidence(outcome, steps), strict=True)
        ),
        censoring_depends_on_risk=is_stratified,
    )


def fit_logistic_baseline(values: Floats, outcome: Outcome) -> LogisticBaseline:
    """Fit a logistic regression to standardised values, (n_rows, n_features).

    It minimises the log loss plus Σ slope² / 2, as scikit-learn's does by default.
    """
    judged = uncensored(outcome)
    sizes = np.maximum(values.max(axis=0), -values.min(axis=0))
    sizes[sizes == 0] = 1
    if not rarer_units(judged):
        share = (judged.positive.sum() + 0.5) / (len(judged) + 1)
        return LogisticBaseline(sizes, np.zeros(len(sizes)), float(logit(share)))
    rows = values / sizes  # first, so that a cell of 1e300 can be squared
    centres = rows.mean(axis=0)
    rows -= centres
    spreads = np.sqrt(np.einsum("ij,ij->j", rows, rows) / len(rows))
    spreads[spreads < LEAST_SPREAD] = np.inf
    rows /= spreads
    loss = LogLoss(judged.positive, judged.weights / judged.weights.mean())
    unit_ridge = Ridge(np.append(np.ones(len(sizes)), 0.0))
    fitted = newton(rows, loss, unit_ridge, tolerance=BASELINE_TOLERANCE).coefficients
    weights = fitted[:-1] / spreads
    return LogisticBaseline(sizes, weights, float(fitted[-1] - weights @ centres))
