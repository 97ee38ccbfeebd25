"""A robust model's card: each fold is screened and fitted without its held-out rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed
from scipy.special import expit

from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.folds import Fold, split_folds
from refclass.core.data.outcome import Outcome
from refclass.core.data.sampling import enough_rows, some_rows
from refclass.core.explain.model import Progress
from refclass.core.linear.baseline import LogisticBaseline
from refclass.core.metrics.card import Card
from refclass.core.metrics.held_out import HeldOut, Scored
from refclass.core.metrics.performance import fit_logistic_baseline, logistic_risks
from refclass.core.robust.fit import TrainingRows
from refclass.core.robust.paper import PaperMethod
from refclass.core.robust.tuned import TunedMethod
from refclass.core.training.caveats import GROUPED

FOLDS = 3
ENOUGH_ROWS = 10_000  # beyond this a halfspace hardly improves, and an error is known to ±1 point
ENOUGH_CASES = 1_000  # of the rarer outcome; a sample grows until it has about this many

AS_GIVEN = (
    "The audit saw the whole table, but only each fold's training rows were weighed. Held-out rows "
    "are scored with their labels as given, so any poison among them counts: it usually makes the "
    "error look worse than it will be on real patients, and it flatters a baseline that has "
    "learned the poison."
)
UNWEIGHTED = "Each fold learnt with the sample weights, but these figures count every row once."
SAMPLED = (
    "The table is large, so these figures come from a random part of it. The model itself "
    "learned from every row, so they may be slightly pessimistic."
)


def cross_validate(
    method: PaperMethod | TunedMethod,
    table: TrainingRows,
    kept: Bools,
    seen: Outcome,
    threshold: float,
    random_state: int,
    progress: Progress,
) -> tuple[Card, HeldOut]:
    """Return out-of-fold figures beside logistic regression's. kept: the rows to learn from."""
    values, outcome = table.values, table.outcome
    whole = split_folds(seen, FOLDS, random_state)
    rng, enough = (
        np.random.default_rng(random_state),
        enough_rows(outcome, ENOUGH_ROWS, ENOUGH_CASES),
    )
    needed = np.searchsorted(np.cumsum([len(fold.held_out) for fold in whole]), enough) + 1
    folds = [Fold(some_rows(fold.train, enough, rng), fold.held_out) for fold in whole[:needed]]
    risks = Parallel()(
        delayed(_held_out_risks)(method, table.take(f.train[kept[f.train]]), values[f.held_out])
        for f in folds
    )
    progress(0.8)
    held_out = np.concatenate([fold.held_out for fold in folds])
    notes = {
        AS_GIVEN: True,
        UNWEIGHTED: (table.weights != 1).any(),
        SAMPLED: any(len(fold.train) > enough for fold in whole),
        GROUPED: seen.patients is not None,
    }
    scored = Scored(held_out, seen.take(held_out), np.concatenate(risks))
    rival = [logistic_risks(values[f.train], outcome[f.train], values[f.held_out]) for f in folds]
    found = HeldOut(scored, kept[held_out], {"logistic_regression": np.concatenate(rival)})
    applying = tuple(note for note, applies in notes.items() if applies)
    return found.card(len(folds), threshold, applying), found


def score_groups(
    method: PaperMethod | TunedMethod, table: TrainingRows, folds: Sequence[Fold], random_state: int
) -> Iterator[tuple[Ints, Floats]]:
    """Yield each fold's held-out rows, and their risks by a rule from its training rows."""
    rng = np.random.default_rng(random_state)
    enough = enough_rows(table.outcome, ENOUGH_ROWS, ENOUGH_CASES)
    risks = Parallel(return_as="generator")(
        delayed(_held_out_risks)(
            method, table.take(some_rows(fold.train, enough, rng)), table.values[fold.held_out]
        )
        for fold in folds
    )
    return zip((fold.held_out for fold in folds), risks, strict=True)


def fit_baseline(values: Floats, outcome: Bools, random_state: int) -> LogisticBaseline:
    """Return the card's baseline for use on new tables."""
    rng = np.random.default_rng(random_state)
    rows = some_rows(
        np.arange(len(outcome)), FOLDS * enough_rows(outcome, ENOUGH_ROWS, ENOUGH_CASES), rng
    )
    return fit_logistic_baseline(values[rows], outcome[rows])


def _held_out_risks(
    method: PaperMethod | TunedMethod, table: TrainingRows, new_values: Floats
) -> Floats:
    outcome = table.outcome
    if outcome.all() or not outcome.any():
        return np.full(len(new_values), (outcome.sum() + 0.5) / (len(outcome) + 1))
    if isinstance(method, PaperMethod):
        # The whole table met the bound; a part of it that just misses must not fail the training.
        method = replace(method, insist=False)
    return expit(method.learn(table).log_odds(new_values))
