"""The model beside a score that is already in use."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit

from refclass.core.data.arrays import Floats
from refclass.core.data.outcome import Outcome
from refclass.core.linear.logistic import LogLoss, Ridge
from refclass.core.linear.newton import newton
from refclass.core.metrics.calibration import log_odds_of
from refclass.core.metrics.card import ExistingScore
from refclass.core.metrics.censoring import can_judge, judged_beside
from refclass.core.metrics.decisions import decision_curve
from refclass.core.metrics.discrimination import auc, auc_difference, concordance
from refclass.core.metrics.intervals import Estimate, rarer_units
from refclass.core.metrics.variation import FIXED, Variation

FENCE = 3  # interquartile ranges: Tukey's "far out". A stray 999 must not flatten a score's curve
WEAK_PRIOR = Ridge(np.full(2, 0.01))  # keeps the curve finite where a score parts the outcomes


@dataclass(frozen=True)
class ScoreColumn:
    name: str
    values: Floats
    """(n_rows,). NaN is a blank."""


def compare(
    outcome: Outcome, risks: Floats, score: ScoreColumn, variation: Variation = FIXED
) -> ExistingScore:
    """Compare a model's risks with a score on the rows that have one, whichever way it runs.

    variation: for a card, that of the model's AUC.
    """
    given = np.isfinite(score.values)
    outcome, risks, values = outcome.take(given), risks[given], score.values[given]
    facts = score.name, len(values), int(np.sum(~given))
    judged = judged_beside(outcome, risks)
    if not (can_judge(outcome) and rarer_units(judged) >= 2):
        verdict = f"Too few rows have both '{score.name}' and each outcome to compare the two."
        return ExistingScore(*facts, False, None, None, None, (), (), None, verdict)
    lower_is_worse = concordance(judged, values).share < 0.5
    worse = -values if lower_is_worse else values
    of_model, of_score = auc(judged, risks), auc(judged, worse)
    difference = auc_difference(judged, risks, worse)
    assert of_model and of_score and difference
    of_model, difference = variation.widened(of_model), variation.widened(difference, least=-1)
    better: Literal["model", "score"] | None
    better = "model" if difference.low > 0 else "score" if difference.high < 0 else None
    return ExistingScore(
        *facts,
        lower_is_worse=lower_is_worse,
        auc=of_score,
        model_auc=of_model,
        difference=difference,
        decision_curve=decision_curve(judged, _as_risks(judged, values)),
        model_decision_curve=decision_curve(judged, risks),
        better=better,
        verdict=_verdict(score.name, of_model, of_score, difference),
    )


def _as_risks(judged: Outcome, values: Floats) -> Floats:
    """Return the risks by logit P = a + b × score, or × its log odds if it is a risk already.

    The two numbers are fitted to the rows that judge the score, which favours it a little.
    """
    if values.min() >= 0 and values.max() <= 1:
        values = log_odds_of(values)
    low, high = np.quantile(values, [0.25, 0.75])
    if high > low:
        values = values.clip(low - FENCE * (high - low), high + FENCE * (high - low))
    scores = (values - values.mean()) / (values.std() or 1)
    loss = LogLoss(judged.positive, judged.weights / judged.weights.mean())
    risks: Floats = expit(newton(scores[:, None], loss, WEAK_PRIOR).scores)
    return risks


def _verdict(name: str, of_model: Estimate, of_score: Estimate, difference: Estimate) -> str:
    lead = f"Neither the model nor '{name}' ranks patients clearly better"
    if difference.low > 0:
        lead = f"The model ranks patients better than '{name}', by more than chance would explain"
    elif difference.high < 0:
        lead = f"'{name}' ranks patients better than the model, by more than chance would explain"
    gap, low, high = (f"{one:+.3f}".replace("-", "−") for one in vars(difference).values())
    return (
        f"{lead}: the model's AUC is {of_model.estimate:.3f} and the score's "
        f"{of_score.estimate:.3f}, a difference of {gap} (95% interval {low} to {high})."
    )
