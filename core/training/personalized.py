"""The personalized learner's part in training."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np
from scipy.special import log_expit

from refclass.core.additive.local_search import MOST_SUBPOPULATIONS
from refclass.core.additive.proportionality import check_proportional_odds
from refclass.core.data.arrays import Floats, Ints
from refclass.core.data.cohort import Cohort
from refclass.core.data.folds import spread
from refclass.core.explain.model import Model
from refclass.core.explain.personalized import PersonalizedModel
from refclass.core.explain.subgroups import Subgroup
from refclass.core.explain.tuned import TunedModel
from refclass.core.metrics.censoring import uncensored
from refclass.core.metrics.held_out import HeldOut, Scored
from refclass.core.notices import Notice
from refclass.core.screening.screen import Screened
from refclass.core.training.classes import FoldModel, measure_classes, with_subpopulations
from refclass.core.training.cost import prediction_seconds
from refclass.core.training.crossfit import MOST_PATIENTS, FoldResult, Learner, within
from refclass.core.training.learning import learn_model
from refclass.core.training.options import PersonalizedOptions

FOLD_SECONDS = 5.0  # of descents, by the cost estimate; slow options answer fewer patients
LEAST_PATIENTS = 10  # a fold, however slow the options
CLEAR_WIN = 2.0  # standard errors of held-out log loss, by which a sub-population must pay


@dataclass(frozen=True)
class PersonalizedLearner(Learner):
    options: PersonalizedOptions
    """As `cost.sized` returns them."""
    subpopulations: int = MOST_SUBPOPULATIONS
    """The most to look for."""

    @property
    def screened_share(self) -> float | None:
        return self.options.max_noise_rate

    def learn(self, screened: Screened) -> tuple[Model, Screened, Self]:
        trust = within(screened.screening.weights, np.arange(len(screened.cohort.cells)))
        model = learn_model(screened.cohort, slice(None), self.options, self.subpopulations, trust)
        found = len(model.risk.subpopulations) if isinstance(model, TunedModel) else 0
        return model, screened, replace(self, subpopulations=found)

    def learn_fold(self, cohort: Cohort, trust: Floats, rows: Ints) -> Model:
        own = within(trust, rows)
        return learn_model(cohort, spread(rows), self.options, self.subpopulations, own)

    def warnings(self, model: Model, cohort: Cohort) -> Iterable[Notice]:
        if isinstance(model, TunedModel):
            yield from filter(None, [check_proportional_odds(model.risk, cohort)])

    def most_scored(self, cohort: Cohort) -> int:
        return self._most_explained(cohort) if self.options.method == "paper" else MOST_PATIENTS

    def settle(
        self, model: Model, results: list[FoldResult], cohort: Cohort, trust: Floats
    ) -> tuple[Model, list[FoldResult], Self]:
        if not self.subpopulations:
            return model, results, self
        proven = _proven_subpopulations(cohort, trust, results)

        def pruned(model: Model, trust: Floats) -> Model:
            learnt = cohort.read_by(model.features).with_weights(cohort.outcome.weights * trust)
            return with_subpopulations(cast(TunedModel, model), proven, learnt, self.options)

        results = [replace(r, model=pruned(r.model, within(trust, r.fold.train))) for r in results]
        return pruned(model, trust), results, replace(self, subpopulations=proven)

    def finish(
        self, model: Model, results: Sequence[FoldResult], cohort: Cohort, held_out: HeldOut
    ) -> tuple[Model, tuple[Subgroup, ...]]:
        most = self._most_explained(cohort)
        folds = [
            FoldModel(
                one.fold,
                cohort.read_by(one.model.features),
                cast(PersonalizedModel, one.model),
                one.patients[:most],
            )
            for one in results
        ]
        measured, subgroups = measure_classes(cast(PersonalizedModel, model), cohort, folds)
        if isinstance(measured, TunedModel) and held_out.scored.outcome.patients is not None:
            risk = measured.risk.less_sure(_design_effect(held_out.scored))
            measured = replace(measured, risk=risk)
        return measured, subgroups

    def _most_explained(self, cohort: Cohort) -> int:
        seconds = prediction_seconds(self.options, len(cohort.cells), len(cohort.features.features))
        return max(int(FOLD_SECONDS / seconds), LEAST_PATIENTS)


def _proven_subpopulations(cohort: Cohort, trust: Floats, results: Sequence[FoldResult]) -> int:
    """Return how many sub-populations clearly lower the log loss of the held-out rows."""
    risks = [cast(TunedModel, one.model).risk for one in results]
    cells = [one.cells(cohort, one.patients) for one in results]
    rows = np.concatenate([one.patients for one in results])
    outcome = uncensored(cohort.outcome.take(rows))
    signs, weights = np.where(outcome.positive, 1, -1), outcome.weights * trust[rows]

    def losses(count: int) -> Floats:
        parts = zip(risks, cells, strict=True)
        log_odds = np.concatenate([risk.with_first(count).log_odds(own) for risk, own in parts])
        return -weights * log_expit(signs * log_odds)

    proven, least = 0, losses(0)
    for count in range(1, max(len(risk.subpopulations) for risk in risks) + 1):
        gains = least - (reached := losses(count))
        if gains.sum() > CLEAR_WIN * np.sqrt(gains @ gains):
            proven, least = count, reached
    return proven


def _design_effect(scored: Scored) -> float:
    """Return how many times less a patient's rows say than independent ones would (Kish, 1965).

    It is Σ over patients of (their residuals' sum)², over Σ over rows of residual².
    """
    outcome = uncensored(scored.outcome)
    residuals = outcome.weights * (outcome.positive - scored.risks)
    sums = np.bincount(outcome.patient_codes, residuals)
    return max(float(sums @ sums / (residuals @ residuals + 1e-12)), 1.0)
