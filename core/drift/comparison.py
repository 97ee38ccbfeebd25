"""One set of figures against another: new rows against the card, or two models on the same rows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from scipy.special import ndtri

from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.outcome import Outcome
from refclass.core.drift.decay import AUC_FALL, OUTCOME_ODDS_RATIO
from refclass.core.drift.evidence import odds_differ
from refclass.core.metrics.card import Performance
from refclass.core.metrics.censoring import judged_beside
from refclass.core.metrics.discrimination import auc_difference
from refclass.core.metrics.held_out import Scored
from refclass.core.metrics.intervals import (
    Estimate,
    Z,
    gap,
    independent_units,
    mean_of,
    variance_of_sum,
)
from refclass.core.notices import Notice

UNSEEN_DISAGREEMENTS = 2  # one each way: a few rows may show none by chance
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
    judged = judged_beside(scored.outcome, scored.risks)
    positive = judged.positive
    right = ((scored.risks >= threshold) == positive).astype(float)
    gains = right - ((other_risks >= other_threshold) == positive)
    losses = (scored.risks - positive) ** 2 - (other_risks - positive) ** 2

    def among(rows: Bools) -> Estimate | None:
        own = judged.with_weights(judged.weights * rows)
        return _mean_gap(gains, own, UNSEEN_DISAGREEMENTS) if own.weights.any() else None

    return Difference(
        auc_difference(judged, scored.risks, other_risks),
        _mean_gap(losses, judged, 0),
        _mean_gap(-gains, judged, UNSEEN_DISAGREEMENTS),
        among(positive),
        among(~positive),
    )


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
    rate = new.outcome_share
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


def _mean_gap(gaps: Floats, judged: Outcome, unseen: int) -> Estimate:
    """gaps: each row's, from −1 to 1. unseen: how many gaps of ±1 to add to the variance."""
    mean, influences = mean_of(gaps, judged.weights)
    units = independent_units(judged.weights, judged.patients)
    variance = variance_of_sum(influences, judged.patients, units) if len(gaps) > 1 else 1
    return gap(mean, variance + unseen / (units + 1) ** 2)


def _said(figure: Estimate) -> str:
    return f"{figure.estimate:.2f} ({figure.low:.2f} to {figure.high:.2f})"
