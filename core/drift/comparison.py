"""One set of figures against another: new rows against the card, or two models on the same rows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from scipy.special import ndtri

from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.drift.decay import AUC_FALL, OUTCOME_ODDS_RATIO
from refclass.core.drift.evidence import odds_differ
from refclass.core.metrics.card import Performance
from refclass.core.metrics.discrimination import concordance, rarer_units
from refclass.core.metrics.held_out import Scored
from refclass.core.metrics.intervals import (
    COIN_VARIANCE,
    Estimate,
    Z,
    independent_units,
    normal,
    of_rows,
    variance_of_mean,
    variance_of_sum,
)
from refclass.core.notices import Notice

SENSITIVITY_FALL, SLOPE_FALL = 0.1, 0.2  # the least that are worth a warning
AUC_CHANCE, OTHER_CHANCE = 0.025, 0.005  # of each test's warning about a model that has not changed


@dataclass(frozen=True)
class Difference:
    """One model's figures less another's on the same rows. Null where the rows give none."""

    auc: Estimate | None
    brier: Estimate
    error: Estimate
    """Each model decides at its own threshold, here and in the next two."""
    sensitivity: Estimate | None
    specificity: Estimate | None


def difference(
    scored: Scored, threshold: float, other_risks: Floats, other_threshold: float
) -> Difference:
    """The intervals are paired: what makes a row hard for both models cancels."""
    outcome, groups = scored.outcome.positive, scored.outcome.patients
    right = ((scored.risks >= threshold) == outcome).astype(float)
    gains = right - ((other_risks >= other_threshold) == outcome)
    losses = (scored.risks - outcome) ** 2 - (other_risks - outcome) ** 2

    def among(rows: Bools) -> Estimate | None:
        return _of_shares(gains[rows], of_rows(groups, rows)) if rows.any() else None

    auc = None
    if outcome.any() and not outcome.all():
        own, other = concordance(outcome, scored.risks), concordance(outcome, other_risks)
        units = rarer_units(outcome, groups)
        variance = variance_of_sum(own.influences - other.influences, groups, units)
        unseen = COIN_VARIANCE / units**2  # near an AUC of 1, few rows show too little variance
        auc = _within_one(own.auc - other.auc, variance + unseen if units >= 2 else 1)
    brier = _within_one(losses.mean(), variance_of_mean(losses, groups) if len(losses) > 1 else 1)
    return Difference(auc, brier, _of_shares(-gains, groups), among(outcome), among(~outcome))


def shortfalls(card: Performance, new: Performance, looks: int = 1) -> Iterator[Notice]:
    """Yield a warning for each way in which new figures are clearly worse than the card's.

    looks: how many sets of figures are tried, each of which could be worse by chance.
    """
    for name, usual, found, least, chance in (
        ("AUC", card.auc, new.auc, AUC_FALL, AUC_CHANCE),
        ("sensitivity", card.sensitivity, new.sensitivity, SENSITIVITY_FALL, OTHER_CHANCE),
    ):
        if usual and found and _clearly_below(found, usual, least, chance / looks):
            text = f"The {name} is {_said(found)}, clearly worse than the card's {_said(usual)}."
            yield Notice("worse_than_card", text)
    yield from _miscalibration(card, new, OTHER_CHANCE / looks)


def _miscalibration(card: Performance, new: Performance, chance: float) -> Iterator[Notice]:
    bias, known = (one.calibration.observed_less_expected for one in (new, card))
    rate = new.positives / new.rows
    lower, upper = (bias, known) if bias.estimate < 0 else (known, bias)
    expected = rate - bias.estimate
    if odds_differ(rate, expected, OUTCOME_ODDS_RATIO) and _clearly_below(lower, upper, 0, chance):
        text = (
            f"The risks are too {'high' if rate < expected else 'low'}: they average "
            f"{expected:.1%}, and {rate:.1%} of the rows had the outcome."
        )
        yield Notice("miscalibrated", text)
    usual, found = card.calibration.slope, new.calibration.slope
    if usual and found and found.high < 1 and _clearly_below(found, usual, SLOPE_FALL, chance):
        text = (
            f"The risks are too extreme: the calibration slope is {_said(found)}, and 1 is ideal."
        )
        yield Notice("miscalibrated", text)


def lost_locally(trained: Performance, local: Performance) -> Iterator[Notice]:
    """Warn if a revision's table shows a clearly worse AUC or calibration than training's."""
    usual, found = trained.auc, local.auc
    if usual and found and _clearly_below(found, usual, AUC_FALL, AUC_CHANCE):
        text = (
            f"On the local table the AUC is {_said(found)}, clearly worse than the "
            f"{_said(usual)} of training. No revision can mend that."
        )
        yield Notice("worse_than_card", text)
    yield from _miscalibration(trained, local, OTHER_CHANCE)


def _clearly_below(lower: Estimate, upper: Estimate, least: float, chance: float) -> bool:
    """The error of the gap between independent figures comes from the ends that face each other."""
    error = math.hypot(lower.high - lower.estimate, upper.estimate - upper.low) / Z
    return bool(upper.estimate - lower.estimate > max(least, -ndtri(chance) * error))


def _of_shares(gains: Floats, groups: Ints | None) -> Estimate:
    """gains: 1, 0 or −1. A disagreement each way is added, as few rows may show none by chance."""
    unseen = 2 / (independent_units(len(gains), groups) + 1) ** 2
    return _within_one(gains.mean(), variance_of_mean(gains, groups) + unseen)


def _within_one(estimate: float, variance: float) -> Estimate:
    found = normal(estimate + 0.0, variance)
    return Estimate(found.estimate, max(found.low, -1.0), min(found.high, 1.0))


def _said(figure: Estimate) -> str:
    return f"{figure.estimate:.2f} ({figure.low:.2f} to {figure.high:.2f})"
