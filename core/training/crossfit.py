"""Learning without some rows, and answering those rows as new patients."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from refclass.core.data.arrays import Floats, Ints
from refclass.core.data.cohort import Cohort
from refclass.core.data.folds import Fold, spread
from refclass.core.explain.pairs import Pair, Rows
from refclass.core.explain.personalized import PersonalizedModel
from refclass.core.explain.tuned import TunedModel
from refclass.core.linear.logistic import softplus
from refclass.core.training.cost import prediction_seconds
from refclass.core.training.learning import class_search, learn_model
from refclass.core.training.options import PersonalizedOptions

MOST_PATIENTS = 30_000  # a fold; three such give an error to within 0.3 points
LEAST_PATIENTS = 10  # a fold, however slow the options
FOLD_SECONDS = 5.0  # of descents, by the cost estimate; slow options answer fewer patients
SHOWN_PATIENTS = 50  # a fold; their pairs measure the optimism
CLEAR_WIN = 2.0  # standard errors of held-out log loss, by which a sub-population must pay


@dataclass(frozen=True)
class FoldResult:
    fold: Fold
    model: PersonalizedModel
    """Learnt from the fold's training rows."""
    patients: Ints
    """Held-out rows that the card scores, in random order."""
    shown: Ints
    """The first of them, whose rules and classes are tried."""

    def pairs(self, cohort: Cohort) -> list[Pair]:
        return [self.model.pair(cells) for cells in cohort.cells[self.shown]]

    def gaps(self, cohort: Cohort, weights: Floats, pairs: Sequence[Pair]) -> list[float]:
        """Return each pair's class error on the held-out rows, less that on the training rows."""
        held_out = spread(self.fold.held_out)
        new = Rows(cohort.features, cohort.cells[held_out]), cohort.outcome.positive[held_out]
        gaps = []
        for pair in pairs:
            before = pair.mistakes(self.model.rows, self.model.outcome, self.model.trusted)
            after = pair.mistakes(*new, weights[held_out] > 0)
            if len(before) and len(after):
                gaps.append(float(after.mean() - before.mean()))
        return gaps


def run_fold(
    cohort: Cohort, weights: Floats, fold: Fold, options: PersonalizedOptions, subpopulations: int
) -> FoldResult:
    """weights: (n_rows,). subpopulations: the most to look for."""
    model = learn_model(
        cohort.with_weights(within(weights, fold)), spread(fold.train), options, subpopulations
    )
    seconds = prediction_seconds(options, len(weights), len(cohort.features.features))
    descents = max(int(FOLD_SECONDS / seconds), LEAST_PATIENTS)
    patients = np.random.default_rng(options.seed).permutation(fold.held_out)[:MOST_PATIENTS]
    if options.method == "paper":
        patients = patients[:descents]
    return FoldResult(fold, model, patients, patients[: min(SHOWN_PATIENTS, descents)])


def proven_subpopulations(cohort: Cohort, weights: Floats, results: Sequence[FoldResult]) -> int:
    """Return how many sub-populations clearly lower the log loss of the held-out rows."""
    risks = [result.model.risk for result in results if isinstance(result.model, TunedModel)]
    rows = np.concatenate([result.patients for result in results])

    def losses(count: int) -> Floats:
        log_odds = np.concatenate(
            [
                risk.with_first(count).log_odds(cohort.cells[result.patients])
                for risk, result in zip(risks, results, strict=True)
            ]
        )
        return weights[rows] * (softplus(log_odds) - cohort.outcome.positive[rows] * log_odds)

    proven, least = 0, losses(0)
    for count in range(1, max(len(risk.subpopulations) for risk in risks) + 1):
        gains = least - (reached := losses(count))
        if gains.sum() > CLEAR_WIN * np.sqrt(gains @ gains):
            proven, least = count, reached
    return proven


def keeping(
    model: PersonalizedModel,
    count: int,
    cohort: Cohort,
    weights: Floats,
    options: PersonalizedOptions,
) -> PersonalizedModel:
    """Return a model with only its first sub-populations. weights: those it learnt from."""
    if not isinstance(model, TunedModel) or len(model.risk.subpopulations) <= count:
        return model
    risk = model.risk.with_first(count)
    return replace(
        model, risk=risk, search=class_search(risk, cohort.with_weights(weights), options)
    )


def within(weights: Floats, fold: Fold) -> Floats:
    """The weights of a fold's training rows. If the screen left none, all count."""
    own = np.zeros(len(weights))
    own[fold.train] = weights[fold.train] if weights[fold.train].any() else 1
    return own
