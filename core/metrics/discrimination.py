"""How well risks rank the rows: the ROC curve, the area under it, and Uno's C.

A *judged* outcome is one without follow-up, as `censoring.uncensored` returns.
"""

from dataclasses import dataclass

import numpy as np

from refclass.core.data.arrays import Floats, Ints
from refclass.core.data.outcome import COMPETING, Outcome
from refclass.core.metrics.card import RocPoint
from refclass.core.metrics.censoring import censoring_curve
from refclass.core.metrics.intervals import (
    COIN_VARIANCE,
    Estimate,
    effective_rows,
    gap,
    independent_units,
    mean_of,
    rarer_units,
    variance_of_sum,
    wilson,
)

ROC_POINTS = 50  # enough for a smooth plot


@dataclass(frozen=True)
class Concordance:
    """The share of pairs that the risks put in the right order. A tie counts a half."""

    share: float
    influences: Floats
    """(n_rows,)"""

    def estimate(self, patients: Ints | None, units: float) -> Estimate:
        """The interval is Wilson's, so that it stays between 0 and 1."""
        variance = variance_of_sum(self.influences, patients, units)
        rows = effective_rows(self.share, variance, units) if variance and units >= 2 else units
        return wilson(min(max(self.share, 0.0), 1.0), max(rows, 1))


def concordance(judged: Outcome, risks: Floats) -> Concordance:
    """Return the AUC of rows that have both outcomes.

    A row's *placement* is the share of the other outcome's weight against which it is in order. The
    AUC is the mean placement of either outcome, and errs as both means do (DeLong et al., 1988).
    """
    ranks = np.unique(risks, return_inverse=True)[1]
    cases, controls = judged.weights * judged.positive, judged.weights * ~judged.positive

    def share_below(weights: Floats) -> Floats:
        tied = np.bincount(ranks, weights)
        return ((np.cumsum(tied) - tied / 2) / tied.sum())[ranks]

    share, of_cases = mean_of(share_below(controls), cases)
    return Concordance(share, of_cases - mean_of(share_below(cases), controls)[1])


def auc(judged: Outcome, risks: Floats) -> Estimate | None:
    units = rarer_units(judged)
    return concordance(judged, risks).estimate(judged.patients, units) if units else None


def auc_difference(judged: Outcome, risks: Floats, other_risks: Floats) -> Estimate | None:
    """Return the first AUC less the other, with DeLong's paired interval."""
    if not (units := rarer_units(judged)):
        return None
    own, other = concordance(judged, risks), concordance(judged, other_risks)
    variance = variance_of_sum(own.influences - other.influences, judged.patients, units)
    unseen = COIN_VARIANCE / units**2  # near an AUC of 1, few rows show too little variance
    return gap(own.share - other.share, variance + unseen if units >= 2 else 1)


def roc(judged: Outcome, risks: Floats) -> tuple[RocPoint, ...]:
    """Points evenly spaced along the curve, from (0, 0) to (1, 1)."""
    if not rarer_units(judged):
        return ()
    ranks = np.unique(-risks, return_inverse=True)[1]
    false_rates, true_rates = (
        (reached := np.append(0.0, np.cumsum(np.bincount(ranks, judged.weights * own))))
        / reached[-1]
        for own in (~judged.positive, judged.positive)
    )
    kept = np.unique(np.searchsorted(false_rates + true_rates, np.linspace(0, 2, ROC_POINTS)))
    return tuple(RocPoint(float(false_rates[i]), float(true_rates[i])) for i in kept)


def c_index(outcome: Outcome, risks: Floats) -> Estimate | None:
    """Return Uno's C up to the horizon (Uno et al., 2011).

    A pair is an event at t and a row that outlasted it, and weighs 1 / G(t−)². A row with a
    competing event at an earlier s never has the event, so it makes a pair too, of weight
    1 / (G(t−) × G(s−)) (Wolbers et al., 2014). The variance takes G as known, which errs wide.
    """
    assert outcome.follow_up is not None
    times, weights, events = outcome.follow_up.times, outcome.weights, outcome.positive
    followed = np.where(weights > 0, censoring_curve(outcome).before(times), 1.0)
    # How many event times a row outlasted. An event does not outlast its own.
    outlasted = np.searchsorted(np.unique(times[events]), times, "right") - events
    sums = _pairs(outlasted, risks, events * weights / followed**2, weights)
    if (competing := outcome.follow_up.ends == COMPETING).any():
        own = weights / followed
        sums += _pairs(2 * outlasted + events, -risks, competing * own, events * own)
    in_order, paired = sums
    if not paired.any():
        return None
    share = float(in_order.sum() / paired.sum())
    found = Concordance(share, 2 * (in_order - share * paired) / paired.sum())
    return found.estimate(outcome.patients, independent_units(events * weights, outcome.patients))


def _pairs(places: Ints, risks: Floats, as_first: Floats, as_second: Floats) -> Floats:
    """Return the weight of each row's pairs that are in order, and of all its pairs, (2, n_rows).

    Rows i and j pair if place i < place j, weigh as_first[i] × as_second[j], and are in order if
    risk i > risk j.
    """
    sums = np.zeros((2, len(places)))
    for keys, scores, own, partners in (
        (places, risks, as_first, as_second),
        (places.max() - places, -risks, as_second, as_first),
    ):
        for ties in (keys, -keys):  # equal risks are out of order one way, and in order the other
            order = np.lexsort((ties, scores))
            sums[0, order] += own[order] * _higher_before(keys[order], partners[order]) / 2
        from_here = np.cumsum(np.bincount(keys, partners)[::-1])[::-1]
        sums[1] += own * np.append(from_here[1:], 0.0)[keys]
    return sums


def _higher_before(keys: Ints, weights: Floats) -> Floats:
    """Return, for each row, the weight of the earlier rows that have a higher key, in n log n.

    Two keys first differ at one bit. So each bit in turn sums over the rows that agree above it.
    """
    found, keys = np.zeros(len(keys)), keys.astype(np.min_scalar_type(keys.max()))
    for bit in range(int(keys.max()).bit_length()):
        order = np.argsort(keys >> bit >> 1, kind="stable")
        blocks, is_high = np.divmod(keys[order] >> bit, 2)
        sums = np.append(0.0, np.cumsum(weights[order] * is_high))
        found[order] += (1 - is_high) * (sums[1:] - sums[np.searchsorted(blocks, blocks)])
    return found
