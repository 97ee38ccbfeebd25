"""95% intervals.

A figure's variance comes from its *influences*: each row's part in its error, which sum to 0. With
`groups`, each row's patient, the influences of one patient add up before they are squared (the
sandwich estimator of Liang and Zeger, 1986). Weights are sampling weights: their scale is of no
account, and a row of weight 0 is as good as absent.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.outcome import Outcome

Z = 1.959963984540054  # a 95% interval reaches this many standard errors to each side
COIN_VARIANCE = 0.25


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval."""

    estimate: float
    """The figure itself."""
    low: float
    """The interval's lower end."""
    high: float
    """The interval's upper end."""


def wilson(share: float, rows: float) -> Estimate:
    """Return a share of `rows` trials with Wilson's (1927) interval. `rows` may be fractional.

    It holds each p for which |share − p| ≤ Z × √(p(1 − p) / rows).
    """
    shrink = Z * Z / rows
    centre = (share + shrink / 2) / (1 + shrink)
    reach = Z * math.sqrt(max(share * (1 - share), 0) / rows + shrink / (4 * rows)) / (1 + shrink)
    low, high = max(0.0, min(centre - reach, share)), min(1.0, max(centre + reach, share))
    return Estimate(float(share), float(low), float(high))


def normal(estimate: float, variance: float) -> Estimate:
    reach = Z * math.sqrt(variance)
    return Estimate(float(estimate), float(estimate - reach), float(estimate + reach))


def gap(estimate: float, variance: float) -> Estimate:
    """Return a difference between two shares, which is from −1 to 1."""
    found = normal(estimate + 0.0, variance)
    return Estimate(found.estimate, max(found.low, -1.0), min(found.high, 1.0))


def share_of(hits: Bools, groups: Ints | None = None, weights: Floats | None = None) -> Estimate:
    """Return the share of trials that are true. One or more must have weight."""
    weights = np.ones(len(hits)) if weights is None else weights
    rows, most = int(np.count_nonzero(weights)), weights.max()
    if groups is None and np.count_nonzero(weights == most) == rows:
        return wilson(np.count_nonzero(hits & (weights > 0)) / rows, rows)
    share, influences = mean_of(hits, weights)
    return share_from(min(share, 1.0), influences, groups, weights)


def share_from(share: float, influences: Floats, groups: Ints | None, weights: Floats) -> Estimate:
    """Return Wilson's interval on as many rows as would give the share's variance.

    That is the effective sample size of Korn and Graubard (1998).
    """
    if not weights.any():
        return Estimate(float(share), 0.0, 1.0)
    units = independent_units(weights, groups)
    rows = effective_rows(share, variance_of_sum(influences, groups, units), units)
    if groups is not None:  # a patient's rows say at least as much as one, and no more than all
        rows = min(max(rows, units), int(np.count_nonzero(weights)))
    return wilson(share, rows)


def mean_of(values: Floats | Bools, weights: Floats) -> tuple[float, Floats]:
    """Return the weighted mean, and each row's influence: weight × (value − mean) / Σ weight."""
    total = weights.sum()
    mean = float((weights * values).sum() / total)
    return mean, weights * (values - mean) / total


def independent_units(weights: Floats, groups: Ints | None) -> float:
    """Return how many rows these are worth if each group's rows are all alike.

    Kish's (1965) count is (Σ w)² / Σ w², where w is a group's weight.
    """
    totals = weights if groups is None else np.bincount(groups, weights)
    totals = totals / totals.max()
    return float(totals.sum() ** 2 / (totals @ totals))


def rarer_units(outcome: Outcome) -> float:
    """Return how many independent rows have the rarer outcome. 0 if they all have one."""
    sides = outcome.weights * outcome.positive, outcome.weights * ~outcome.positive
    return min(independent_units(own, outcome.patients) if own.any() else 0.0 for own in sides)


def rarer_patients(outcome: Outcome) -> int:
    """Return how many patients are known to have the rarer outcome."""
    known, codes = outcome.known & (outcome.weights > 0), outcome.patient_codes
    return min(len(np.unique(codes[known & (outcome.positive == side)])) for side in (False, True))


def variance_of_sum(influences: Floats, groups: Ints | None, units: float) -> float:
    """Return Σ (a group's influence)² × units / (units − 1).

    A variance from few groups is rough, so it is raised until `Z` reaches as far as Student's t.
    """
    totals = influences if groups is None else np.bincount(groups, influences)
    freedom = max(units - 1, 1)
    widening = 1 if groups is None else (stdtrit(freedom, 0.975) / Z) ** 2
    return float(totals @ totals * (freedom + 1) / freedom * widening)


def effective_rows(share: float, variance: float, units: float) -> float:
    """Return the number of independent trials whose share would have this variance.

    At 0 or 1 the rows show no variance at all, so one more unit is added that is a coin's toss.
    There the answer is `units`; far from there the coin hardly counts.
    """
    return (share * (1 - share) + COIN_VARIANCE / units) / (variance + COIN_VARIANCE / units**2)
