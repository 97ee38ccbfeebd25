"""A rising line in log odds, fitted so that a model's risks match a local table's outcomes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from refclass.core.data.arrays import Bools, Floats
from refclass.core.metrics.calibration import SUREST_RISK
from refclass.core.metrics.intervals import Estimate, Z
from refclass.core.notices import InputError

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


def check_outcomes(outcome: Bools) -> None:
    if (fewer := _rarer(outcome)) < FOR_INTERCEPT:
        message = (
            f"A revision needs at least {FOR_INTERCEPT} rows of each outcome, and this table has "
            f"{fewer} of the rarer one. Use a larger table."
        )
        raise InputError("too_few_outcomes", message, "dataset_id")


def usable_slope(outcome: Bools, slope: Estimate | None) -> Estimate | None:
    """Return a table's calibration slope, if the table has the outcomes to vouch for it."""
    fewer = _rarer(outcome)
    if slope is None or fewer < FOR_CLEAR_SLOPE:
        return None
    if slope.low <= 0:
        message = (
            "On this table, higher risks do not clearly go with more outcomes, and no "
            "recalibration can mend that. Check its labels and units, or train on it."
        )
        raise InputError("no_better_than_chance", message, "dataset_id")
    return slope if fewer >= FOR_SLOPE or not slope.low <= 1 <= slope.high else None


def fit_recalibration(
    outcome: Bools, risks: Floats, slope: Estimate | None, rows_per_patient: float = 1.0
) -> Recalibration:
    """Return the likeliest line with this slope, or with 1. Its mean risk is the outcome's rate.

    rows_per_patient: a patient's rows are taken to tell no more than one of them does.
    """
    rise = slope.estimate if slope else 1.0
    scores = rise * logit(np.clip(risks, SUREST_RISK, 1 - SUREST_RISK))
    rate, reach = outcome.mean(), np.abs(scores).max() + np.log(len(outcome)) + 1
    intercept = brentq(lambda shift: expit(shift + scores).mean() - rate, -reach, reach)
    revised = intercept + scores
    information = expit(revised) * expit(-revised)
    return Recalibration(
        float(intercept),
        rise,
        float(np.average(revised, weights=information)),
        float(rows_per_patient / information.sum()),
        ((slope.high - slope.low) / (2 * Z * rise)) ** 2 if slope else 0.0,
    )


def _rarer(outcome: Bools) -> int:
    return int(min(outcome.sum(), (~outcome).sum()))
