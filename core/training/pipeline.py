"""Training: the model from all rows, and every honest figure from the folds."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.cohort import Cohort
from refclass.core.data.folds import Fold, split_folds
from refclass.core.data.parallel import fan_out
from refclass.core.explain.model import Progress
from refclass.core.explain.optimism import learn_optimism
from refclass.core.explain.personalized import PersonalizedModel
from refclass.core.explain.subgroups import Subgroup, find_subgroups
from refclass.core.explain.tuned import TunedModel
from refclass.core.metrics.card import Card
from refclass.core.metrics.held_out import HeldOut, Scored
from refclass.core.notices import Notice
from refclass.core.screening.screen import Screened
from refclass.core.training.caveats import GROUPED, of_weights, weaknesses
from refclass.core.training.crossfit import (
    FoldResult,
    keeping,
    proven_subpopulations,
    run_fold,
    within,
)
from refclass.core.training.learning import learn_model
from refclass.core.training.options import PersonalizedOptions
from refclass.core.training.validation import design_validation, validated

FOLDS = 3
SUREST_THRESHOLD = 1e-9


@dataclass(frozen=True)
class Training:
    model: PersonalizedModel
    card: Card
    held_out: HeldOut
    warnings: tuple[Notice, ...]
    subgroups: tuple[Subgroup, ...]


def train(
    screened: Screened,
    options: PersonalizedOptions,
    progress: Progress,
    validate_by: ArrayLike | None = None,
) -> Training:
    """options: as `cost.sized` returns them."""
    cohort, n_rows = screened.cohort, len(screened.cohort.outcome)
    weights, trusted = _weights(screened)
    folds = split_folds(cohort.outcome, FOLDS, options.seed)
    design = None
    if validate_by is not None:
        design = design_validation(validate_by, cohort, weights > 0)
    further = () if design is None else design.folds
    fit_share = 0.9 / (1 + len(folds) + len(further))
    model = learn_model(cohort.with_weights(weights), slice(None), options)
    found = len(model.risk.subpopulations) if isinstance(model, TunedModel) else 0
    progress(fit_share)
    results = []
    for result in fan_out(run_fold, ((cohort, weights, fold, options, found) for fold in folds)):
        results.append(result)
        progress(fit_share * (1 + len(results)))
    proven = found and proven_subpopulations(cohort, weights, results)
    model = keeping(model, proven, cohort, weights, options)
    results = [
        replace(one, model=keeping(one.model, proven, cohort, within(weights, one.fold), options))
        for one in results
    ]
    threshold = options.threshold
    if options.min_sensitivity is not None:
        threshold = threshold_for(_case_risks(cohort, trusted, results), options.min_sensitivity)
        results = [replace(one, model=one.model.with_threshold(threshold)) for one in results]
    pairs = [result.pairs(cohort) for result in results]
    gaps = [
        gap
        for one, own in zip(results, pairs, strict=True)
        for gap in one.gaps(cohort, weights, own)
    ]
    model = replace(
        model,
        features=cohort.features.ranging_over(cohort.cells, trusted),
        decision_threshold=threshold,
        trusted=trusted,
        weighted=cohort.outcome.is_weighted,
        optimism=learn_optimism(float(np.mean(gaps or 0)), cohort.outcome.n_patients / n_rows),
    )
    held_out = _held_out(cohort, results, trusted)
    if isinstance(model, TunedModel) and held_out.scored.outcome.patients is not None:
        model = replace(model, risk=model.risk.less_sure(_design_effect(held_out.scored)))
    card = held_out.card(len(folds), threshold, _notes(cohort, held_out.scored, options))
    if design is not None:
        scored = []
        for one in fan_out(_score, ((cohort, weights, fold, options, proven) for fold in further)):
            scored.append(one)
            progress(fit_share * (1 + len(folds) + len(scored)))
        card, held_out = validated(card, held_out, design, scored, cohort.outcome, threshold)
    subgroups = find_subgroups(cohort, folds[0], pairs[0])
    progress(1.0)
    return Training(model, card, held_out, tuple(_warnings(cohort, card, options)), subgroups)


def threshold_for(risks: Floats, sensitivity: float) -> float:
    """Return the highest threshold that a new case reaches with at least this chance.

    risks: held-out cases'. A new one is equally likely to fall in each gap between them.
    """
    ranked = np.append(0.0, np.sort(risks))
    missed = min(max(math.floor((1 - sensitivity) * len(ranked) + 1e-9), 1), len(risks))
    below = ranked[ranked < ranked[missed] * (1 - 1e-6)].max(initial=0.0)
    # A little under the case itself, so that no row ties with the threshold.
    threshold = ranked[missed] - 0.01 * (ranked[missed] - below)
    return float(np.clip(threshold, SUREST_THRESHOLD, 1 - SUREST_THRESHOLD))


def _score(
    cohort: Cohort, weights: Floats, fold: Fold, options: PersonalizedOptions, subpopulations: int
) -> tuple[Ints, Floats]:
    result = run_fold(cohort, weights, fold, options, subpopulations)
    return result.patients, result.model.risks(cohort.cells[result.patients])


def _weights(screened: Screened) -> tuple[Floats, Bools]:
    """Return each row's weight in learning, and whether new patients will resemble it."""
    cohort, screening = screened.cohort, screened.screening
    given = cohort.outcome.weights
    if screening is None or not (trusted := screening.trusted & (given > 0)).any():
        return given, given > 0
    return given * screening.weights, trusted


def _case_risks(cohort: Cohort, trusted: Bools, results: Sequence[FoldResult]) -> Floats:
    """Return the held-out risks of the positive rows. Planted ones would drag a threshold down."""
    positive = cohort.outcome.positive
    cases = positive & trusted if (positive & trusted).any() else positive
    held_out = (result.fold.held_out[cases[result.fold.held_out]] for result in results)
    return np.concatenate(
        [one.model.risks(cohort.cells[rows]) for one, rows in zip(results, held_out, strict=True)]
    )


def _held_out(cohort: Cohort, results: Sequence[FoldResult], trusted: Bools) -> HeldOut:
    rows = np.concatenate([result.patients for result in results])
    risks = np.concatenate([one.model.risks(cohort.cells[one.patients]) for one in results])
    rivals = [one.model.baseline_risks(cohort.cells[one.patients]) for one in results]
    baselines = {name: np.concatenate([own[name] for own in rivals]) for name in rivals[0]}
    scored = Scored(rows, cohort.outcome.take(rows), risks)
    return HeldOut(scored, trusted[rows], baselines)


def _design_effect(scored: Scored) -> float:
    """Return how much less rows that share a group say than independent ones would."""
    assert scored.outcome.patients is not None
    residuals = scored.outcome.positive - scored.risks
    sums = np.bincount(scored.outcome.patients, residuals)
    return max(float(sums @ sums / (residuals @ residuals + 1e-12)), 1.0)


def _notes(cohort: Cohort, scored: Scored, options: PersonalizedOptions) -> tuple[str, ...]:
    outcome, n_rows = scored.outcome, len(cohort.outcome)
    notes = {
        "Each row was scored by a model built without it, on fewer rows than this one has.": True,
        f"The figures are from {len(outcome):,} of the {n_rows:,} rows, drawn at random.": (
            len(outcome) < n_rows
        ),
        GROUPED: scored.outcome.patients is not None,
        "The decision threshold was chosen on the held-out rows, so the sensitivity here is no "
        "independent test of it.": options.min_sensitivity is not None,
        "The table was screened before it was split. Held-out rows count with their labels as "
        "given, so poison among them makes these figures look worse.": options.max_noise_rate,
    }
    return tuple(note for note, applies in notes.items() if applies)


def _warnings(cohort: Cohort, card: Card, options: PersonalizedOptions) -> Iterator[Notice]:
    yield from of_weights(cohort)
    yield from weaknesses(cohort.outcome.positive, card)
    cases = int(cohort.outcome.positive.sum())
    if options.min_sensitivity is not None and cases / (cases + 1) < options.min_sensitivity:
        text = (
            f"{cases} positive rows can vouch for a sensitivity of {cases / (cases + 1):.1%} at "
            "most. The threshold catches all of them, but may miss more new ones than you asked."
        )
        yield Notice("sensitivity_not_assured", text)
