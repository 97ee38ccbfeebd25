"""95% intervals. With `groups`, such as each row's patient, rows of one group may be alike."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from refclass.core.data.arrays import Bools, Floats, Ints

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
    """Return a share of `rows` trials with its Wilson interval. `rows` may be fractional."""
    shrink = Z * Z / rows
    centre = (share + shrink / 2) / (1 + shrink)
    reach = Z * math.sqrt(share * (1 - share) / rows + shrink / (4 * rows)) / (1 + shrink)
    low, high = max(0.0, min(centre - reach, share)), min(1.0, max(centre + reach, share))
    return Estimate(float(share), float(low), float(high))


def share_of(hits: Bools, groups: Ints | None = None, weights: Floats | None = None) -> Estimate:
    """Return the share of trials that are true. One or more must have weight."""
    if groups is None and (weights is None or weights.min() == weights.max()):
        return wilson(float(hits.mean()), len(hits))
    weights = np.ones(len(hits)) if weights is None else weights
    share = float(np.average(hits, weights=weights))
    return share_from(share, weights * (hits - share) / weights.sum(), groups, weights)


def share_from(share: float, influences: Floats, groups: Ints | None, weights: Floats) -> Estimate:
    """Return Wilson's interval on as many rows as would give the share's variance.

    That is the effective sample size of Korn and Graubard (1998), which is at most the rows that
    have weight. influences: (n_rows,), each row's part in the share's error.
    """
    if not weights.any():
        return Estimate(float(share), 0.0, 1.0)
    totals = weights if groups is None else np.bincount(groups, weights)
    units = float(totals.sum() ** 2 / (totals @ totals))
    rows = effective_rows(share, variance_of_sum(influences, groups, units), units)
    return wilson(
        share, rows if groups is None else min(max(rows, units), np.count_nonzero(weights))
    )


def share_if_any(hits: Bools, groups: Ints | None = None) -> Estimate | None:
    return share_of(hits, groups) if len(hits) else None


def of_rows(groups: Ints | None, rows: Bools | Ints) -> Ints | None:
    return None if groups is None else groups[rows]


def independent_units(n_rows: int, groups: Ints | None) -> float:
    """Return how many rows these are worth if each group's rows are all alike: Kish's count."""
    return n_rows if groups is None else n_rows**2 / float(np.sum(np.bincount(groups) ** 2))


def variance_of_sum(influences: Floats, groups: Ints | None, units: float) -> float:
    """Return a figure's variance from each row's part in its error, (n_rows,), which sum to 0.

    A variance from few groups is rough, so it is raised until `Z` reaches as far as Student's t.
    """
    totals = influences if groups is None else np.bincount(groups, influences)
    freedom = max(units - 1, 1)
    widening = 1 if groups is None else (stdtrit(freedom, 0.975) / Z) ** 2
    return float(totals @ totals * (freedom + 1) / freedom * widening)


def variance_of_mean(values: Floats, groups: Ints | None) -> float:
    influences = (values - values.mean()) / len(values)
    return variance_of_sum(influences, groups, independent_units(len(values), groups))


def effective_rows(share: float, variance: float, units: float) -> float:
    """Return the number of independent trials whose share would have this variance.

    At 0 or 1 the rows show no variance at all, so one more unit is added that is a coin's toss.
    There the answer is `units`; far from there the coin hardly counts.
    """
    return (share * (1 - share) + COIN_VARIANCE / units) / (variance + COIN_VARIANCE / units**2)


def normal(estimate: float, variance: float) -> Estimate:
    reach = Z * math.sqrt(variance)
    return Estimate(float(estimate), float(estimate - reach), float(estimate + reach))
