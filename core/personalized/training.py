"""Training: the list from all rows, and every honest figure from the folds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from refclass.core.arrays import Floats
from refclass.core.data.cohort import Cohort
from refclass.core.data.folds import Fold, count_groups, split_folds
from refclass.core.metrics.card import Baseline, Card
from refclass.core.metrics.caveats import GROUPED, weaknesses
from refclass.core.metrics.performance import fit_logistic_baseline, logistic_baseline, performance
from refclass.core.model import Progress
from refclass.core.notices import Notice
from refclass.core.options import PersonalizedOptions
from refclass.core.personalized.cautions import learn_cautions
from refclass.core.personalized.crossfit import Trial, run_trials
from refclass.core.personalized.learning import learn_search
from refclass.core.personalized.model import PersonalizedModel
from refclass.core.personalized.optimism import learn_optimism
from refclass.core.personalized.search import Search
from refclass.core.personalized.subgroups import Subgroup, find_subgroups
from refclass.core.screening.weights import Screening, noise_notices

FOLDS = 3
SUREST_THRESHOLD = 1e-9

AnySearch = TypeVar("AnySearch", bound=Search)


@dataclass(frozen=True)
class Training:
    model: PersonalizedModel
    card: Card
    warnings: tuple[Notice, ...]
    screening: Screening | None
    subgroups: tuple[Subgroup, ...]


def train(
    cohort: Cohort, groups: ArrayLike | None, options: PersonalizedOptions, progress: Progress
) -> Training:
    """options: as `cost.sized` returns them."""
    features, cells, outcome = cohort.features, cohort.cells, cohort.outcome
    folds = split_folds(outcome, groups, FOLDS, options.seed)
    search, screening = learn_search(features, cells, outcome, options)
    progress(0.1)
    trials = run_trials(cohort, folds, options, lambda share: progress(0.2 + 0.7 * share))
    search = _calibrate(search, cohort, trials, screening)
    trusted = np.ones(len(outcome), dtype=bool) if screening is None else screening.trusted
    if options.min_sensitivity is not None:
        # Planted positives would drag the threshold down to wherever they lie.
        counted = outcome & trusted
        if not any(counted[trial.patients].any() for trial in trials):
            counted = outcome
        cases = np.concatenate([np.array(t.scores)[counted[t.patients]] for t in trials])
        risks = np.array([search.risk(found) for found in cases])
        search = replace(search, threshold=threshold_for(risks, options.min_sensitivity))
    trials = [_as_if_new(trial, trials, cohort, search.threshold) for trial in trials]
    pairs = [trial.pairs(cohort) for trial in trials]
    gaps = [gap for t, shown in zip(trials, pairs, strict=True) for gap in t.gaps(cohort, shown)]
    n_groups = count_groups(groups, len(outcome))
    model = PersonalizedModel(
        features=features.ranging_over(cells, trusted),
        negative_label=cohort.negative_label,
        positive_label=cohort.positive_label,
        decision_threshold=search.threshold,
        cells=cells,
        outcome=outcome,
        trusted=trusted,
        search=search,
        optimism=learn_optimism(float(np.mean(gaps or 0)), n_groups / len(outcome)),
        cautions=learn_cautions(features, cells),
        logistic=fit_logistic_baseline(features.values(cells), outcome),
    )
    card = _card(cohort, trials, options, grouped=n_groups < len(outcome))
    subgroups = find_subgroups(cohort, trials[0].fold, pairs[0])
    progress(1.0)
    return Training(model, card, _warnings(cohort, card, options), screening, subgroups)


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


def _calibrate(
    search: AnySearch, cohort: Cohort, trials: Sequence[Trial], screening: Screening | None = None
) -> AnySearch:
    patients = np.concatenate([trial.patients for trial in trials])
    weights = np.concatenate([trial.weights for trial in trials])
    if screening is not None:
        weights = weights * screening.weights[patients]
    scores = np.concatenate([trial.scores for trial in trials]).T
    return search.calibrated(scores, cohort.outcome[patients], weights)


def _as_if_new(trial: Trial, trials: Sequence[Trial], cohort: Cohort, threshold: float) -> Trial:
    """Calibrate a fold on the others, or the card would show a perfect calibration by design."""
    search = _calibrate(trial.search, cohort, [other for other in trials if other is not trial])
    return replace(trial, search=replace(search, threshold=threshold))


def _card(
    cohort: Cohort, trials: Sequence[Trial], options: PersonalizedOptions, grouped: bool
) -> Card:
    values, threshold = cohort.features.values(cohort.cells), trials[0].search.threshold
    scored = [trial.patients[: trial.n_random] for trial in trials]
    outcome = cohort.outcome[np.concatenate(scored)]
    risks = np.concatenate([trial.risks()[: trial.n_random] for trial in trials])
    folds = [Fold(t.fold.train, np.sort(rows)) for t, rows in zip(trials, scored, strict=True)]
    single = [t.search.single_rule_risks(values[r]) for t, r in zip(trials, scored, strict=True)]
    baselines = (
        logistic_baseline(values, cohort.outcome, folds, threshold),
        Baseline("best_sparse_rule", performance(outcome, np.concatenate(single), threshold)),
    )
    notes = {
        "Each row was scored by a list built without it, on fewer rows than the model has.": True,
        f"The figures are from {len(outcome):,} of the {len(values):,} rows, drawn at random.": (
            len(outcome) < len(values)
        ),
        GROUPED: grouped,
        "The decision threshold was chosen on the held-out rows, so the sensitivity here is no "
        "independent test of it.": options.min_sensitivity is not None,
        "Only the training folds were screened. Held-out rows count with their labels as given, "
        "so any poison among them makes these figures look worse.": options.max_noise_rate,
    }
    applying = tuple(note for note, applies in notes.items() if applies)
    return Card(len(trials), performance(outcome, risks, threshold), baselines, applying)


def _warnings(cohort: Cohort, card: Card, options: PersonalizedOptions) -> tuple[Notice, ...]:
    found, cases = list(weaknesses(cohort.outcome, card)), int(cohort.outcome.sum())
    if options.min_sensitivity is not None and cases / (cases + 1) < options.min_sensitivity:
        text = (
            f"{cases} positive rows can vouch for a sensitivity of {cases / (cases + 1):.1%} at "
            "most. The threshold catches all of them, but may miss more new ones than you asked."
        )
        found.append(Notice("sensitivity_not_assured", text))
    if options.max_noise_rate is not None:
        found.extend(noise_notices(cohort.outcome, options.max_noise_rate))
    return tuple(found)
