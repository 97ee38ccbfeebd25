"""From a table that was sampled by outcome to the population that it was drawn from."""

import math

import numpy as np
import scipy
from scipy.special import logit

from refclass.core.data.outcome import Outcome
from refclass.core.explain.model import Model
from refclass.core.explain.recalibrated import shifted
from refclass.core.metrics.censoring import rate
from refclass.core.metrics.held_out import HeldOut

WIDEST_SHIFT = 40.0  # in log odds; beyond it a weight is lost in rounding


def log_odds_ratio(outcome: Outcome, population_rate: float) -> float:
    """Return the population's log odds of the outcome, less the table's.

    Sampling by outcome changes a logistic model's intercept by this much, and nothing else (the
    prior correction of King and Zeng, 2001).
    """
    return float(logit(population_rate) - logit(rate(outcome).estimate))


def in_population(outcome: Outcome, population_rate: float) -> Outcome:
    """Return the outcome with its cases so weighted that it has this rate, and the same total."""

    def weighted(shift: float) -> Outcome:
        weights = outcome.weights * np.where(outcome.positive, math.exp(shift), 1.0)
        return outcome.with_weights(weights * (outcome.weights.sum() / weights.sum()))

    def gap(shift: float) -> float:
        return rate(weighted(shift)).estimate - population_rate

    if outcome.follow_up is None:
        return weighted(log_odds_ratio(outcome, population_rate))
    return weighted(scipy.optimize.brentq(gap, -WIDEST_SHIFT, WIDEST_SHIFT))


def at_rate(
    model: Model, held_out: HeldOut, outcome: Outcome, population_rate: float
) -> tuple[Model, HeldOut]:
    """Return both as they would be in the population. outcome: of the table that they are from."""
    shift = log_odds_ratio(outcome, population_rate)
    weights = in_population(outcome, population_rate).weights
    cases, controls = (
        float(weights[rows].sum() / outcome.weights[rows].sum())
        for rows in (outcome.positive, ~outcome.positive)
    )
    return shifted(model, shift), held_out.reweighted(cases, controls, shift)
