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
from refclass.core.explain.pairs import Pair, Rows
from refclass.core.explain.personalized import PersonalizedModel
from refclass.core.explain.record import WORTH, Optimism
from refclass.core.explain.subgroups import Subgroup, class_errors, find_subgroups
from refclass.core.explain.tuned import TunedModel
from refclass.core.metrics.censoring import uncensored
from refclass.core.metrics.held_out import HeldOut, Scored
from refclass.core.notices import Notice
from refclass.core.screening.screen import Screened
from refclass.core.training.cost import prediction_seconds
from refclass.core.training.crossfit import MOST_PATIENTS, FoldResult, Learner, within
from refclass.core.training.learning import learn_model
from refclass.core.training.options import PersonalizedOptions

FOLD_SECONDS = 5.0  # of descents, by the cost estimate; slow options answer fewer patients
LEAST_PATIENTS = 10  # a fold, however slow the options
SHOWN_PATIENTS = 50  # a fold; their pairs measure the optimism
GAP_SHARE = 0.8  # the folds learn from two thirds of the rows, so their gap is the larger
CLEAR_WIN = 2.0  # standard errors of held-out log loss, by which a sub-population must pay


@dataclass(frozen=True)
class PersonalizedLearner(Learner):
    options: PersonalizedOptions
    """As `cost.sized` returns them."""
    subpopulations: int = MOST_SUBPOPULATIONS
    """The most to look for."""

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

        def pruned(model: Model) -> TunedModel:
            assert isinstance(model, TunedModel)
            return replace(model, risk=model.risk.with_first(proven))

        results = [replace(one, model=pruned(one.model)) for one in results]
        return pruned(model), results, replace(self, subpopulations=proven)

    def finish(
        self, model: Model, results: Sequence[FoldResult], cohort: Cohort, held_out: HeldOut
    ) -> tuple[Model, tuple[Subgroup, ...]]:
        """Add the candidate list and the classes' optimism. The subgroups are the first fold's."""
        assert isinstance(model, PersonalizedModel)
        most, gaps, shown = min(self._most_explained(cohort), SHOWN_PATIENTS), [], []
        for one in results:
            assert isinstance(one.model, PersonalizedModel)
            shown.append(one.model.pairs(one.cells(cohort, one.patients[:most])))
            gaps += _gaps(one.model, cohort.take(spread(one.fold.held_out)), shown[-1])
        gap, outcome = GAP_SHARE * max(float(np.mean(gaps or 0)), 0.0), cohort.outcome
        model = replace(model, optimism=Optimism(gap, WORTH * outcome.n_patients / len(outcome)))
        first = cohort.read_by(results[0].model.features)
        subgroups = find_subgroups(first, results[0].fold, shown[0], model.rule_prefix)
        if isinstance(model, TunedModel):
            model = replace(model, candidates=model.listed)
            if held_out.scored.outcome.patients is not None:
                model = replace(model, risk=model.risk.less_sure(_design_effect(held_out.scored)))
        return model, subgroups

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


def _gaps(model: PersonalizedModel, new: Cohort, pairs: Sequence[Pair]) -> list[float]:
    """Return each pair's class error on new rows, less that on the training rows."""
    new = new.read_by(model.features)
    old = model.outcome.with_weights(model.outcome.weights * model.trusted)
    before = class_errors(model.rows, old, pairs)
    gaps = class_errors(Rows(new.features, new.cells), new.outcome, pairs) - before
    return list(gaps[~np.isnan(gaps)].tolist())


def _design_effect(scored: Scored) -> float:
    """Return how many times less a patient's rows say than independent ones would (Kish, 1965).

    It is Σ over patients of (their residuals' sum)², over Σ over rows of residual².
    """
    outcome = uncensored(scored.outcome)
    residuals = outcome.weights * (outcome.positive - scored.risks)
    sums = np.bincount(outcome.patient_codes, residuals)
    return max(float(sums @ sums / (residuals @ residuals + 1e-12)), 1.0)
