"""The one training: screen the table, fit the model, cross-fit it, and draw its card."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from refclass.core.additive.recalibration import Recalibration
from refclass.core.data.arrays import Bools
from refclass.core.data.cohort import Cohort
from refclass.core.data.features import without_rare_levels
from refclass.core.data.folds import Fold
from refclass.core.data.follow_up import check_horizon
from refclass.core.data.parallel import fan_out, one_thread
from refclass.core.explain.model import Model, Progress, unwatched
from refclass.core.explain.subgroups import Subgroup
from refclass.core.metrics.card import Card
from refclass.core.metrics.existing import ScoreColumn
from refclass.core.metrics.held_out import HeldOut, at_threshold
from refclass.core.notices import Notice
from refclass.core.screening.screen import Screened, screen
from refclass.core.screening.weights import Screening
from refclass.core.training import caveats
from refclass.core.training.charts import distil, measured
from refclass.core.training.cost import check_cost, sized
from refclass.core.training.crossfit import (
    FoldResult,
    Learner,
    choose_columns,
    column_gains,
    held_out_of,
    run_fold,
    within,
)
from refclass.core.training.description import ColumnGain, Description, ModelCard
from refclass.core.training.options import Options, PersonalizedOptions, RobustOptions
from refclass.core.training.personalized import PersonalizedLearner
from refclass.core.training.population import at_rate, case_shift, in_population
from refclass.core.training.robust import RobustLearner
from refclass.core.training.validation import design_validation, validated
from refclass.core.training.version import Version

SOFTWARE = ("refclass", "numpy", "scipy", "scikit-learn", "pandas")


@dataclass(frozen=True)
class Study:
    """A table to train on. Each column beside the cohort is (n_rows,)."""

    cohort: Cohort
    report_by: ArrayLike | None = None
    validate_by: ArrayLike | None = None
    existing_score: ScoreColumn | None = None
    others: Mapping[str, ArrayLike] = field(default_factory=dict)
    """Columns that are not learnt from, among which the audit may find the sites."""
    warnings: tuple[Notice, ...] = ()
    """Of reading it."""
    without_outcome: int = 0
    """How many rows were left out of the cohort."""
    origin: Mapping[str, Any] = field(default_factory=dict)
    """The fields of its `Description` that only the reader of the table knows."""


def train(
    study: Study, options: Options, progress: Progress = unwatched
) -> tuple[Version, Screening]:
    """Return the version, and how far each row was trusted."""
    if study.cohort.outcome.follow_up is not None:
        options.check_follow_up()
        check_horizon(study.cohort.outcome)
    if options.method == "paper" or isinstance(options, RobustOptions):
        study = _without_rare_levels(study)
    learner = _learner(options, study.cohort)
    with one_thread():
        screened = screen(
            study.cohort,
            study.report_by,
            options.screened_share,
            options.seed,
            options.remedy,
            study.others,
        )
        rate = options.outcome_rate  # to which the fitted model must still be moved
        if rate and screened.cohort.outcome.follow_up:
            screened, rate = _weighted_to(rate, screened), None
        fitted = _cross_fit(study, screened, learner, rate, progress)
        made = _version(study, fitted, learner, rate)
    progress(1.0)
    return made, fitted.screened.screening


def _without_rare_levels(study: Study) -> Study:
    """For a model whose rules may name any level, to any key. Conditions never name a rare one."""
    cohort = study.cohort
    patients = cohort.outcome.patient_codes
    features, cells, notices = without_rare_levels(cohort.features, cohort.cells, patients)
    cohort = replace(cohort, features=features, cells=cells)
    return replace(study, cohort=cohort, warnings=(*study.warnings, *notices))


def _weighted_to(rate: float, screened: Screened) -> Screened:
    weights = screened.cohort.outcome.weights.copy()
    weights[screened.kept] = in_population(
        screened.cohort.outcome.take(screened.kept), rate
    ).weights
    return replace(screened, cohort=screened.cohort.with_weights(weights))


def _learner(options: Options, cohort: Cohort) -> Learner:
    if isinstance(options, RobustOptions):
        return RobustLearner(options)
    assert isinstance(options, PersonalizedOptions)
    shape = len(cohort.cells), len(cohort.features.features)
    check_cost(options, *shape)
    return PersonalizedLearner(sized(options, *shape))


@dataclass(frozen=True)
class _Fitted:
    model: Model
    screened: Screened
    held_out: HeldOut
    card: Card
    subgroups: tuple[Subgroup, ...] | None
    gains: tuple[ColumnGain, ...]


def _cross_fit(
    study: Study, screened: Screened, learner: Learner, rate: float | None, progress: Progress
) -> _Fitted:
    """Fit and measure the table as it was sampled. The rows that were set aside are not scored."""
    cohort, trust, options = screened.cohort, screened.screening.weights, learner.options
    kept = cohort.with_weights(cohort.outcome.weights * screened.kept)
    folds, design = learner.folds(cohort), None
    if study.validate_by is not None:
        design = design_validation(study.validate_by, cohort, screened.kept & (trust > 0))
    n_fits = 2 + len(folds) + len(design.folds if design else ())
    steps = map(progress, np.arange(1, n_fits) / n_fits)

    def fit(folds: Sequence[Fold], scored: Bools) -> list[FoldResult]:
        results = fan_out(run_fold, ((learner, cohort, trust, fold, scored) for fold in folds))
        return [one for one, _ in zip(results, steps, strict=False)]

    chosen, ranking = choose_columns(learner, cohort, trust)
    model, screened, learner = learner.learn(replace(screened, cohort=chosen))
    next(steps)
    model, results, learner = learner.settle(model, fit(folds, screened.kept), cohort, trust)
    results = [one for one in results if len(one.patients)]
    held_out = held_out_of(cohort, results, screened, options.chart_lines)
    most = options.max_columns or 0
    gains = tuple(column_gains(cohort, ranking, most, results, held_out.scored)) if ranking else ()
    threshold = options.threshold
    if options.sensitivity:
        threshold = held_out.threshold_for(options.sensitivity)
    elif rate:  # on the table's own risks, this decides as the population's will
        threshold = float(Recalibration(-case_shift(kept.outcome, rate)).apply(threshold))
    results = [replace(one, model=one.model.with_threshold(threshold)) for one in results]
    model, subgroups = learner.finish(model.with_threshold(threshold), results, kept, held_out)
    # A row that was not trusted must not widen what counts as a usual value.
    cells, trusted = cohort.read_by(model.features).cells, screened.screening.trusted
    model = replace(model, features=model.features.ranging_over(cells, trusted & screened.kept))
    common = cohort.take(held_out.scored.rows[held_out.common])
    refits = (model, *(one.model for one in results))
    risks = np.array([one.risks(common.read_by(one.features).cells) for one in refits])
    held_out = replace(held_out, refits=risks)
    if (score := study.existing_score) is not None:
        held_out = replace(
            held_out, score=ScoreColumn(score.name, score.values[held_out.scored.rows])
        )
    notes = caveats.notes(kept, held_out.scored, options, learner.notes)
    card = held_out.card(len(folds), threshold, notes)
    if design is not None:
        further = fit(design.folds, cohort.outcome.weights > 0)
        scored = [(one.patients, one.risks(cohort, one.patients)) for one in further]
        card, held_out = validated(card, held_out, design, scored, cohort.outcome, threshold)
    return _Fitted(model, screened, held_out, card, subgroups, gains)


def _version(study: Study, fitted: _Fitted, learner: Learner, rate: float | None) -> Version:
    model, screened, held_out, card = fitted.model, fitted.screened, fitted.held_out, fitted.card
    options, cohort = learner.options, screened.cohort.read_by(model.features)
    outcome = cohort.outcome.take(screened.kept)
    trusted = within(screened.screening.trusted, np.flatnonzero(screened.kept))
    cohort = cohort.with_weights(cohort.outcome.weights * trusted)
    doubts = tuple(learner.warnings(model, cohort))
    if rate:
        model, held_out, line = at_rate(model, held_out, outcome, rate)
        found = float(line.apply(model.decision_threshold))
        threshold = found if options.sensitivity else options.threshold
        model, card = model.with_threshold(threshold), at_threshold(card, held_out, threshold)
        cohort = replace(cohort, outcome=in_population(cohort.outcome, rate))
    warnings = (
        *study.warnings,
        *caveats.weaknesses(outcome, card),
        *caveats.unassured(int(outcome.positive.sum()), options.sensitivity),
        *screened.warnings,
        *doubts,
    )
    whole = ModelCard(
        **vars(card),
        screening=screened.report(),
        warnings=warnings,
        seed=options.seed,
        software=software(),
        column_gains=fitted.gains,
    )
    origin = {"options": options.model_dump(mode="json"), **study.origin}
    used = {column.name for column in model.features.columns}
    unused = [one.name for one in study.cohort.features.columns if one.name not in used]
    origin["ignored_columns"] = (*origin.get("ignored_columns", ()), *unused)
    table = study.cohort.read_by(model.features)
    description = Description.of(model, whole, **origin)
    return replace(
        Version.from_table(model, description, table, cohort, study.without_outcome),
        held_out=held_out,
        findings=screened.findings,
        chart=measured(distil(model, cohort, options.chart_lines), card),
        subgroups=fitted.subgroups,
    )


@cache
def software() -> dict[str, str]:
    return {name: version(name) for name in SOFTWARE}
