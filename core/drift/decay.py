"""Whether a live model's predictions still behave as its card says."""

from dataclasses import dataclass

import numpy as np

from refclass.core.data.arrays import Floats, Ints
from refclass.core.data.outcome import Outcome
from refclass.core.drift.evidence import evidence, needed, odds_differ, strongest
from refclass.core.metrics.card import Performance
from refclass.core.metrics.censoring import can_judge, judged_beside
from refclass.core.metrics.discrimination import concordance
from refclass.core.metrics.intervals import Estimate, Z, independent_units, rarer_units, wilson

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
    """Return the share of the card's patients that were predicted positive."""
    rate = card.outcome_share
    if not (card.sensitivity or card.specificity):  # a revised threshold that was not measured
        return Estimate(rate, 0.0, 1.0)
    caught = rate * card.sensitivity.estimate if card.sensitivity else 0
    false = (1 - rate) * (1 - card.specificity.estimate) if card.specificity else 0
    return wilson(round(caught + false, 12), _worth(card))


def flags_moved(card: Performance, flagged: Ints, lengths: Ints, monthly: int) -> Decay | None:
    """Compare the positive predictions in windows of these lengths with the card's share."""
    if not (card.sensitivity or card.specificity):
        return None
    usual, shares = flagged_share(card).estimate, flagged / lengths
    surplus = evidence(flagged, lengths, usual * _worth(card), _worth(card))
    surplus -= needed(lengths, monthly, len(lengths))
    matters = odds_differ(shares, usual, FLAGGED_ODDS_RATIO)
    best = strongest(surplus, shares - usual, matters, lengths)
    return Decay(int(lengths[best]), float(shares[best]), usual) if best else None


def calibration_moved(
    card: Performance, outcome: Outcome, risks: Floats, lengths: Ints, monthly: int
) -> Decay | None:
    """Compare the outcome's rate with the mean risk. The rows come newest first."""
    if not (judged := _judged(outcome, risks, lengths)):
        return None
    lengths, rows = np.array(list(map(len, judged))), _worth(card)
    observed = np.array([np.average(one.positive, weights=one.weights) for one in judged])
    sizes = np.array([independent_units(one.weights, None) for one in judged])
    expected = np.cumsum(risks)[lengths - 1] / lengths
    # A bias that the card shows already is no change, and neither is its going away.
    biased = expected + card.calibration.observed_less_expected.estimate
    usual = observed.clip(np.minimum(expected, biased), np.maximum(expected, biased)).clip(0, 1)
    # Outcomes vary less about their risks than about their mean, by the Brier score's share.
    sharpness = np.clip(card.outcome_share * (1 - card.outcome_share) / card.brier.high, 1, 2)
    found = sharpness * evidence(observed * sizes, sizes, usual * rows, rows)
    matters = odds_differ(observed, usual, OUTCOME_ODDS_RATIO)
    # The card's own error is the same at every look, so the more it weighs, the fewer looks count.
    distance = np.maximum(TELLING_OUTCOMES / sizes, sizes / TELLING_OUTCOMES)
    looks = (distance * rows / (rows + sizes)) ** 2
    best = strongest(found - needed(lengths, monthly, looks), observed - usual, matters, lengths)
    if not best:
        return None
    return Decay(int(lengths[best]), float(observed[best]), float(expected[best]))


def auc_fell(
    card: Performance, outcome: Outcome, risks: Floats, lengths: Ints, monthly: int
) -> Decay | None:
    """Compare the AUC with the card's. The rows come newest first."""
    judged = _judged(outcome, risks, lengths)
    judged = [one for one in judged if rarer_units(one) >= LEAST_EACH_OUTCOME]
    if card.auc is None or not judged:
        return None
    lengths, usual = np.array(list(map(len, judged))), card.auc.estimate
    aucs = np.array([concordance(one, risks[: len(one)]).share for one in judged])
    cases, controls = (
        np.array([independent_units(one.weights[one.positive == side], None) for one in judged])
        for side in (True, False)
    )
    # Hanley and McNeil's (1982) variance, halfway between the two AUCs, and the card's own.
    middle = (aucs + usual) / 2
    pairs = (cases - 1) * (1 - middle) / (2 - middle) + (controls - 1) * middle / (1 + middle)
    variance = middle * (1 - middle) * (1 + pairs) / (cases * controls)
    variance += ((usual - card.auc.low) / Z) ** 2
    surplus = (usual - aucs) ** 2 / (2 * variance) - needed(lengths, monthly, len(lengths))
    best = strongest(surplus, aucs - usual, usual - aucs >= AUC_FALL, lengths)
    return Decay(int(lengths[best]), float(aucs[best]), usual) if best else None


def _judged(outcome: Outcome, risks: Floats, lengths: Ints) -> list[Outcome]:
    """Return the windows in which enough patients were followed to the horizon, uncensored."""
    windows = (outcome.take(slice(length)) for length in lengths)
    return [judged_beside(one, risks[: len(one)]) for one in windows if can_judge(one)]


def _worth(card: Performance) -> float:
    """Return how many independent patients would give the card's rate as surely as its rows do."""
    if card.rate is None or not (card.weighted or card.follow_up or card.patients):
        return card.rows
    error = (card.rate.high - card.rate.low) / (2 * Z)
    return float(np.clip(card.rate.estimate * (1 - card.rate.estimate) / error**2, 1, card.rows))
