"""What the pipeline asks of a learner, and learning without some rows in order to score them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.cohort import Cohort
from refclass.core.data.folds import Fold, split_folds
from refclass.core.explain.model import Model
from refclass.core.explain.subgroups import Subgroup
from refclass.core.metrics.held_out import HeldOut, Scored
from refclass.core.screening.screen import Screened
from refclass.core.training.options import Options

FOLDS = 3
MOST_PATIENTS = 30_000  # a fold; three such give an error to within 0.3 points


@dataclass(frozen=True)
class FoldResult:
    fold: Fold
    model: Model
    """Learnt from the fold's training rows."""
    patients: Ints
    """Held-out rows that the card scores, in random order."""

    def cells(self, cohort: Cohort, rows: Ints) -> Floats:
        return cohort.take(rows).read_by(self.model.features).cells

    def risks(self, cohort: Cohort, rows: Ints) -> Floats:
        return self.model.risks(self.cells(cohort, rows))


@dataclass(frozen=True)
class Learner(ABC):
    """Wherever it appears, trust is (n_rows,), from 0 to 1, and multiplies the rows' weights."""

    options: Options
    notes: ClassVar[tuple[str, ...]] = ()
    """For the card."""

    @property
    def screened_share(self) -> float | None:
        """The share of rows that the screen may weigh down before the learner sees them."""
        return None

    @abstractmethod
    def learn(self, screened: Screened) -> tuple[Model, Screened, Self]:
        """Return the model, the rows as it weighed them, and the learner for the folds."""

    @abstractmethod
    def learn_fold(self, cohort: Cohort, trust: Floats, rows: Ints) -> Model:
        """Return a model of only these rows."""

    def folds(self, cohort: Cohort) -> list[Fold]:
        return split_folds(cohort.outcome, FOLDS, self.options.seed)

    def most_scored(self, cohort: Cohort) -> int:
        """Return how many of a fold's held-out rows are worth their cost."""
        return MOST_PATIENTS

    def settle(
        self, model: Model, results: list[FoldResult], cohort: Cohort, trust: Floats
    ) -> tuple[Model, list[FoldResult], Self]:
        """Return all three without the parts that the held-out rows do not bear out."""
        return model, results, self

    def finish(
        self, model: Model, results: Sequence[FoldResult], cohort: Cohort, held_out: HeldOut
    ) -> tuple[Model, tuple[Subgroup, ...] | None]:
        """Return the model with what the folds say of its answers, and its subgroups."""
        return model, None


def run_fold(
    learner: Learner, cohort: Cohort, trust: Floats, fold: Fold, scored: Bools
) -> FoldResult:
    """scored: (n_rows,), the rows that count if they are held out."""
    model = learner.learn_fold(cohort, trust, fold.train)
    counted = fold.held_out[scored[fold.held_out]]
    patients = np.random.default_rng(learner.options.seed).permutation(counted)
    return FoldResult(fold, model, patients[: learner.most_scored(cohort)])


def held_out_of(cohort: Cohort, results: Sequence[FoldResult], screened: Screened) -> HeldOut:
    results = [one for one in results if len(one.patients)]
    rows = np.concatenate([one.patients for one in results])
    risks = np.concatenate([one.risks(cohort, one.patients) for one in results])
    rivals = [one.model.baseline_risks(one.cells(cohort, one.patients)) for one in results]
    baselines = {name: np.concatenate([own[name] for own in rivals]) for name in rivals[0]}
    scored = Scored(rows, cohort.outcome.take(rows), risks)
    return HeldOut(scored, screened.screening.trusted[rows], baselines)


def within(trust: Floats, rows: Ints) -> Floats:
    """Return the trust of some rows, and 0 for the others. If the screen left none, all count."""
    own = np.zeros(len(trust))
    own[rows] = trust[rows] if trust[rows].any() else 1
    return own
