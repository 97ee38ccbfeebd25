"""Whether a live model's predictions still behave as its card says."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.drift.evidence import evidence, needed, odds_differ, strongest
from refclass.core.metrics.card import Performance
from refclass.core.metrics.intervals import Estimate, Z, wilson

# The least changes that are worth an alert, however many patients show them.
FLAGGED_ODDS_RATIO, OUTCOME_ODDS_RATIO, AUC_FALL = 1.5, 1.25, 0.05
# Windows of about this length get most of calibration's budget of false alerts. Shorter ones seldom
# show a real change, and longer ones have evidence to spare.
TELLING_OUTCOMES = 500
LEAST_EACH_OUTCOME = 10  # with fewer, an AUC's error is far from normal


@dataclass(frozen=True)
class Decay:
    patients: int
    """Among how many of the latest patients it shows best."""
    found: float
    expected: float


def flagged_share(card: Performance) -> Estimate:
    """Return the share of the card's rows that were predicted positive."""
    if not (card.sensitivity or card.specificity):  # a revised threshold that was not measured
        return Estimate(card.positives / card.rows, 0.0, 1.0)
    caught = card.positives * card.sensitivity.estimate if card.sensitivity else 0
    cleared = (card.rows - card.positives) * card.specificity.estimate if card.specificity else 0
    return wilson(round(caught + card.rows - card.positives - cleared) / card.rows, card.rows)


def flags_moved(card: Performance, flagged: Ints, lengths: Ints, monthly: int) -> Decay | None:
    """Compare the positive predictions in windows of these lengths with the card's share."""
    if not (card.sensitivity or card.specificity):
        return None
    usual, shares = flagged_share(card).estimate, flagged / lengths
    surplus = evidence(flagged, lengths, usual * card.rows, card.rows)
    surplus -= needed(lengths, monthly, len(lengths))
    matters = odds_differ(shares, usual, FLAGGED_ODDS_RATIO)
    best = strongest(surplus, shares - usual, matters, lengths)
    return Decay(int(lengths[best]), float(shares[best]), usual) if best else None


def calibration_moved(
    card: Performance, outcome: Bools, risks: Floats, lengths: Ints, monthly: int
) -> Decay | None:
    """Compare the outcome's rate with the mean risk. The rows come newest first."""
    observed, expected = np.cumsum([outcome, risks], axis=1, dtype=float)[:, lengths - 1] / lengths
    # A bias that the card shows already is no change, and neither is its going away.
    biased = expected + card.calibration.observed_less_expected.estimate
    usual = observed.clip(np.minimum(expected, biased), np.maximum(expected, biased)).clip(0, 1)
    # Outcomes vary less about their risks than about their mean, by the Brier score's share.
    rate = card.positives / card.rows
    sharpness = np.clip(rate * (1 - rate) / card.brier.high, 1, 2)
    found = sharpness * evidence(observed * lengths, lengths, usual * card.rows, card.rows)
    matters = odds_differ(observed, usual, OUTCOME_ODDS_RATIO)
    # The card's own error is the same at every look, so the more it weighs, the fewer looks count.
    distance = np.maximum(TELLING_OUTCOMES / lengths, lengths / TELLING_OUTCOMES)
    looks = (distance * card.rows / (card.rows + lengths)) ** 2
    best = strongest(found - needed(lengths, monthly, looks), observed - usual, matters, lengths)
    if not best:
        return None
    return Decay(int(lengths[best]), float(observed[best]), float(expected[best]))


def auc_fell(
    card: Performance, outcome: Bools, risks: Floats, lengths: Ints, monthly: int
) -> Decay | None:
    """Compare the AUC with the card's. The rows come newest first."""
    cases = np.cumsum(outcome)[lengths - 1]
    enough = np.minimum(cases, lengths - cases) >= LEAST_EACH_OUTCOME
    if card.auc is None or not enough.any():
        return None
    lengths, cases, usual = lengths[enough], cases[enough], card.auc.estimate
    controls = lengths - cases
    ranks = np.array([rankdata(risks[:length])[outcome[:length]].sum() for length in lengths])
    aucs = (ranks - cases * (cases + 1) / 2) / (cases * controls)
    # Hanley and McNeil's variance, halfway between the two AUCs, and the card's own.
    middle = (aucs + usual) / 2
    pairs = (cases - 1) * (1 - middle) / (2 - middle) + (controls - 1) * middle / (1 + middle)
    variance = middle * (1 - middle) * (1 + pairs) / (cases * controls)
    variance += ((usual - card.auc.low) / Z) ** 2
    surplus = (usual - aucs) ** 2 / (2 * variance) - needed(lengths, monthly, len(lengths))
    best = strongest(surplus, aucs - usual, usual - aucs >= AUC_FALL, lengths)
    return Decay(int(lengths[best]), float(aucs[best]), usual) if best else None
