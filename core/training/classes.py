"""What the folds say of a personalized model's rules and classes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from refclass.core.data.arrays import Ints
from refclass.core.data.cohort import Cohort
from refclass.core.data.folds import Fold, spread
from refclass.core.explain.pairs import Pair, Rows
from refclass.core.explain.personalized import PersonalizedModel
from refclass.core.explain.record import WORTH, Optimism
from refclass.core.explain.subgroups import Subgroup, class_errors, find_subgroups
from refclass.core.explain.tuned import TunedModel
from refclass.core.training.options import PersonalizedOptions

SHOWN_PATIENTS = 50  # a fold; their pairs measure the optimism
GAP_SHARE = 0.8  # the folds learn from two thirds of the rows, so their gap is the larger


@dataclass(frozen=True)
class FoldModel:
    fold: Fold
    cohort: Cohort
    """All the table's rows with this model's columns. Those that the screen left out weigh 0."""
    model: PersonalizedModel
    """Learnt from the fold's training rows."""
    patients: Ints
    """Held-out rows, in random order: as many as the options' cost allows to be explained."""


def with_subpopulations(
    model: PersonalizedModel, count: int, cohort: Cohort, options: PersonalizedOptions
) -> PersonalizedModel:
    """Return a model with only its first sub-populations. cohort: weighted as it was learnt."""
    if not isinstance(model, TunedModel) or len(model.risk.subpopulations) <= count:
        return model
    return replace(model, risk=model.risk.with_first(count), candidates=None)


def measure_classes(
    model: PersonalizedModel, cohort: Cohort, folds: Sequence[FoldModel]
) -> tuple[PersonalizedModel, tuple[Subgroup, ...]]:
    """Return the model with its candidate list and its optimism, and the first fold's subgroups."""
    gaps, shown = [], []
    for one in folds:
        own = one.model
        if own.decision_threshold != model.decision_threshold:
            own = own.with_threshold(model.decision_threshold)
        shown.append(own.pairs(one.cohort.cells[one.patients[:SHOWN_PATIENTS]]))
        gaps += _gaps(one, shown[-1])
    gap, outcome = GAP_SHARE * max(float(np.mean(gaps or 0)), 0.0), cohort.outcome
    optimism = Optimism(gap, WORTH * outcome.n_patients / len(outcome))
    subgroups = find_subgroups(folds[0].cohort, folds[0].fold, shown[0], model.rule_prefix)
    if isinstance(model, TunedModel):
        model = replace(model, candidates=model.listed)
    return replace(model, optimism=optimism), subgroups


def _gaps(one: FoldModel, pairs: Sequence[Pair]) -> list[float]:
    """Return each pair's class error on the held-out rows, less that on the training rows."""
    model, new = one.model, one.cohort.take(spread(one.fold.held_out))
    old = model.outcome.with_weights(model.outcome.weights * model.trusted)
    before = class_errors(model.rows, old, pairs)
    gaps = class_errors(Rows(new.features, new.cells), new.outcome, pairs) - before
    return list(gaps[~np.isnan(gaps)].tolist())
