"""Rebuilding the list without some rows, and answering those rows as new patients."""

from dataclasses import dataclass, replace

import numpy as np

from refclass.core.arrays import Floats, Ints
from refclass.core.data.cohort import Cohort
from refclass.core.data.folds import Fold
from refclass.core.model import Progress
from refclass.core.options import PersonalizedOptions
from refclass.core.parallel import fan_out
from refclass.core.personalized.census import Census
from refclass.core.personalized.cost import prediction_seconds
from refclass.core.personalized.learning import learn_search
from refclass.core.personalized.pairs import Pair
from refclass.core.personalized.search import Finding, Search

MOST_PATIENTS = 1000  # a fold; three such give an error to within about 1.3 points
LEAST_PATIENTS = 10  # a fold, however slow the options
FOLD_SECONDS = 20.0  # by the cost estimate; slow options answer fewer patients
MOST_CASES = 300  # a fold; positives beyond the random patients, for a rare outcome's threshold
SHOWN_PATIENTS = 100  # a fold; their pairs measure the optimism
COUNTED_ROWS = 10_000  # of each part of a fold, on which those pairs are tried
TASK_SECONDS = 0.5


@dataclass(frozen=True)
class Trial:
    """One fold's search, and what it found for held-out patients."""

    fold: Fold
    search: Search
    patients: Ints
    """Held-out rows: `n_random` drawn at random, and then further positives."""
    n_random: int
    weights: Floats
    """(n_patients,): they undo the further positives' extra share."""
    scores: tuple[Floats, ...]
    """Each patient's."""
    findings: tuple[Finding, ...]
    """In full, for the first patients."""

    def risks(self) -> Floats:
        return np.array([self.search.risk(found) for found in self.scores])

    def pairs(self, cohort: Cohort) -> list[Pair]:
        """Return the pairs that the first patients are shown."""
        search, features, pairs = self.search, cohort.features, []
        census = Census(features, cohort.cells[_spread(self.fold.train)], search.scaling)
        for row, finding in zip(self.patients, self.findings, strict=False):
            values = features.values(cohort.cells[row])
            verdict = search.choose(values, features.assumed(cohort.cells[row]), finding)
            members = census.members(verdict.normal, values, search.least_share)
            rule = search.shown.dense(verdict.rule, len(values))
            pairs.append(Pair(*rule, members.weights, members.threshold))
        return pairs

    def gaps(self, cohort: Cohort, pairs: list[Pair]) -> list[float]:
        """Return each pair's class error on the held-out rows, less that on the training rows."""
        old, new = (
            (cohort.features.values(cohort.cells[rows]), cohort.outcome[rows])
            for rows in map(_spread, (self.fold.train, self.fold.held_out))
        )
        records = [(pair.record(*old), pair.record(*new)) for pair in pairs]
        return [b.errors / b.size - a.errors / a.size for a, b in records if a.size and b.size]


def run_trials(
    cohort: Cohort, folds: list[Fold], options: PersonalizedOptions, progress: Progress
) -> list[Trial]:
    features, cells, outcome = cohort.features, cohort.cells, cohort.outcome
    lists = ((features, cells[fold.train], outcome[fold.train], options) for fold in folds)
    searches = [search for search, _ in fan_out(learn_search, lists)]
    seconds = prediction_seconds(options, len(outcome), len(features.features))
    most = int(np.clip(FOLD_SECONDS / seconds, LEAST_PATIENTS, MOST_PATIENTS))
    trials = [
        _unanswered(cohort, fold, search, most, options)
        for fold, search in zip(folds, searches, strict=True)
    ]
    step = max(1, int(TASK_SECONDS / seconds))
    chunks = [
        (index, start, trial.patients[start : start + step])
        for index, trial in enumerate(trials)
        for start in range(0, len(trial.patients), step)
    ]
    tasks = (
        (searches[index], features.values(cells[rows]), SHOWN_PATIENTS - start)
        for index, start, rows in chunks
    )
    for done, (scores, findings) in enumerate(fan_out(_explore, tasks)):
        trial = trials[index := chunks[done][0]]
        trials[index] = replace(
            trial, scores=trial.scores + scores, findings=trial.findings + findings
        )
        progress((done + 1) / len(chunks))
    return trials


def _unanswered(
    cohort: Cohort, fold: Fold, search: Search, most: int, options: PersonalizedOptions
) -> Trial:
    shuffled = np.random.default_rng(options.seed).permutation(fold.held_out)
    drawn, rest = shuffled[:most], shuffled[most:]
    cases = int(cohort.outcome[drawn].sum())
    wanted = max(MOST_CASES - cases, 0) if options.method == "tuned" else 0
    patients = np.append(drawn, rest[cohort.outcome[rest]][:wanted])
    sides = cohort.outcome[patients].astype(int)
    stands_for = (
        np.bincount(cohort.outcome[shuffled], minlength=2)[sides] / np.bincount(sides)[sides]
    )
    weights = stands_for / stands_for.mean()
    return Trial(fold, search, patients, len(drawn), weights, (), ())


def _explore(
    search: Search, values: Floats, in_full: int
) -> tuple[tuple[Floats, ...], tuple[Finding, ...]]:
    findings = [search.explore(patient) for patient in values]
    return tuple(found.scores for found in findings), tuple(findings[: max(in_full, 0)])


def _spread(rows: Ints) -> Ints:
    return rows[:: -(-len(rows) // COUNTED_ROWS)]
