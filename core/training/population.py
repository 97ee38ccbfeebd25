"""From a table that was sampled by outcome to the population that it was drawn from.

For a yes-or-no outcome, such sampling moves only the intercept. With follow-up it favours the rows
whose event came at any time, as in a case-cohort study. Later cases then crowd out the controls at
the horizon, which flattens the curves and bends the baseline, so the rows must be weighted.
"""

import math
from dataclasses import replace

import numpy as np
import scipy
from scipy.special import expit, logit

from refclass.core.additive.learning import sampling_efficiency
from refclass.core.additive.recalibration import Recalibration, intercept_for, learn_recalibration
from refclass.core.data.outcome import Outcome
from refclass.core.explain.model import Model
from refclass.core.explain.recalibrated import RecalibratedModel, recalibrated
from refclass.core.explain.tuned import TunedModel
from refclass.core.metrics.calibration import log_odds_of
from refclass.core.metrics.censoring import incidence, rate
from refclass.core.metrics.held_out import HeldOut, Scored
from refclass.core.notices import InputError, option, say

WIDEST_SHIFT = 20.0  # in log odds; no study samples its cases more unevenly


def case_shift(outcome: Outcome, population_rate: float) -> float:
    """Return the log of the weight on each case that gives the outcome this rate.

    Without follow-up it is the population's log odds less the table's, which is also the change in
    a logistic model's intercept (the prior correction of King and Zeng, 2001).
    """

    def gap(shift: float) -> float:
        return rate(_weighted(outcome, shift)).estimate - population_rate

    if not gap(-WIDEST_SHIFT) < 0 < gap(WIDEST_SHIFT):
        message = say(
            "No weight on this table's cases gives that {rate}. The table needs both outcomes, and "
            "with follow-up the rate is the population's risk by the horizon.",
            rate=option("outcome_rate"),
        )
        raise InputError("too_few_outcomes", message, "outcome_rate")
    if outcome.follow_up is None:
        return float(logit(population_rate) - logit(rate(outcome).estimate))
    return float(scipy.optimize.brentq(gap, -WIDEST_SHIFT, WIDEST_SHIFT))


def in_population(outcome: Outcome, population_rate: float) -> Outcome:
    """Return the outcome with its cases so weighted that it has this rate, and tells as much."""
    shift = case_shift(outcome, population_rate)
    weights = _weighted(outcome, shift).weights * math.exp(max(-shift, 0))
    return outcome.with_weights(weights * sampling_efficiency(outcome, weights))


def at_rate(
    model: Model, held_out: HeldOut, outcome: Outcome, population_rate: float
) -> tuple[Model, HeldOut, Recalibration]:
    """Return both as they would be in the population, and the line that takes their risks there.

    outcome: of the table that they are from.
    """
    shift = case_shift(outcome, population_rate)
    model, held_out = model.reweighted(math.exp(shift)), held_out.reweighted(math.exp(shift))
    scored, line = held_out.scored, Recalibration(shift)
    if model.horizon:
        line = learn_recalibration(scored.outcome, scored.risks)
    moved, held_out = recalibrated(model, line), held_out.shifted(line.intercept, line.slope)
    return _retimed(moved, held_out.scored) if model.horizon else moved, held_out, line


def _weighted(outcome: Outcome, shift: float) -> Outcome:
    return outcome.with_weights(outcome.weights * np.where(outcome.cases, math.exp(shift), 1.0))


def _retimed(model: RecalibratedModel, scored: Scored) -> Model:
    """Return the model with a baseline that gives these rows their own risk by each knot."""
    trained, log_odds = model.trained, log_odds_of(scored.risks)
    assert isinstance(trained, TunedModel) and trained.risk.timing
    timing = trained.risk.timing
    rates = np.array([one.estimate for one in incidence(scored.outcome, timing.knots)])
    rates = expit(log_odds_of(rates))
    shifts = np.array([intercept_for(one, log_odds, scored.outcome.weights) for one in rates])
    levels = timing.baseline([timing.horizon.time]) + shifts / model.line.slope
    curves = replace(trained.risk.additive, timing=replace(timing, levels=levels))
    return replace(model, trained=replace(trained, risk=replace(trained.risk, additive=curves)))
