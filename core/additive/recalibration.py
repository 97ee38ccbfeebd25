"""A rising line in log odds, fitted so that a model's risks match a local table's outcomes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy
from scipy.special import expit, logit

from refclass.core.data.arrays import Floats
from refclass.core.data.outcome import Outcome
from refclass.core.metrics.calibration import calibration_slope, log_odds_of
from refclass.core.metrics.censoring import judged_beside
from refclass.core.metrics.intervals import Estimate, Z, rarer_patients
from refclass.core.notices import InputError, counted, say

# All three count the rarer outcome.
FOR_INTERCEPT = 10  # with fewer, the odds are not known to within a factor of two
FOR_CLEAR_SLOPE = 30  # from here, a slope is fitted if its interval excludes 1
FOR_SLOPE = 100  # the usual floor for judging calibration


@dataclass(frozen=True)
class Recalibration:
    """Revised log odds = intercept + slope × the trained model's log odds."""

    intercept: float = 0.0
    slope: float = 1.0
    centre: float = 0.0
    """The revised log odds at which the line is known best."""
    centre_variance: float = 0.0
    """The line's variance there."""
    slope_variance: float = 0.0
    """What it gains with each squared unit of distance from there."""

    def apply(self, risks: Floats | float) -> Floats:
        return np.asarray(expit(self.intercept + self.slope * logit(risks)))

    def variance(self, revised: float) -> float:
        return self.centre_variance + self.slope_variance * (revised - self.centre) ** 2

    def after(self, earlier: Self) -> "Recalibration":
        """Return the one line that does `earlier`, and then this."""
        return Recalibration(
            self.intercept + self.slope * earlier.intercept,
            self.slope * earlier.slope,
            self.centre,
            self.centre_variance,
            self.slope_variance,
        )


def check_recalibration(outcome: Outcome) -> None:
    """Refuse a table with too few of either outcome."""
    if (fewer := rarer_patients(outcome)) < FOR_INTERCEPT:
        message = say(
            "A revision needs at least {least} patients with each outcome, and this table has "
            "{fewer} with the rarer one. Use a larger table.",
            least=FOR_INTERCEPT,
            fewer=counted(fewer),
        )
        raise InputError("too_few_outcomes", message, "dataset_id")


def learn_recalibration(outcome: Outcome, risks: Floats) -> Recalibration:
    """Return the likeliest line, by logistic recalibration (Cox, 1958; Steyerberg et al., 2004).

    Its slope is 1 unless the table can vouch for another. The intercept a then solves

        the mean over all rows of σ(a + slope × logit risk) = the outcome's rate

    The slope and the rate weigh rows by their inverse probability of censoring. A patient's rows
    are taken to tell no more than one of them does.
    """
    check_recalibration(outcome)
    judged = judged_beside(outcome, risks)
    slope = _usable_slope(calibration_slope(judged, risks), rarer_patients(outcome))
    rise, shares = slope.estimate if slope else 1.0, judged.weights / judged.weights.sum()
    scores, rate = rise * log_odds_of(risks), shares @ judged.positive
    intercept = intercept_for(rate, scores, outcome.weights)
    revised = intercept + scores
    information = shares * expit(revised) * expit(-revised)
    variance = shares @ information / information.sum() ** 2 * len(outcome) / outcome.n_patients
    return Recalibration(
        intercept,
        rise,
        float(np.average(revised, weights=information)),
        float(variance),
        ((slope.high - slope.low) / (2 * Z * rise)) ** 2 if slope else 0.0,
    )


def intercept_for(rate: float, log_odds: Floats, weights: Floats) -> float:
    """Return the a for which the mean of σ(a + log odds) is the rate."""
    reach = np.abs(log_odds).max() + abs(logit(rate)) + 1

    def gap(intercept: float) -> float:
        return float(np.average(expit(intercept + log_odds), weights=weights)) - rate

    return float(scipy.optimize.brentq(gap, -reach, reach))


def _usable_slope(slope: Estimate | None, fewer: int) -> Estimate | None:
    """Return a table's calibration slope, if the table has the outcomes to vouch for it."""
    if slope is None or fewer < FOR_CLEAR_SLOPE:
        return None
    if slope.low <= 0:
        message = (
            "On this table, higher risks do not clearly go with more outcomes, and no "
            "recalibration can mend that. Check its labels and units, or train on it."
        )
        raise InputError("no_better_than_chance", message, "dataset_id")
    return slope if fewer >= FOR_SLOPE or not slope.low <= 1 <= slope.high else None
