"""What the pipeline asks of a learner, and learning without some rows in order to score them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from refclass.core.additive.learning import learn_risk
from refclass.core.additive.selection import Ranking, rank_columns
from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.cohort import Cohort
from refclass.core.data.folds import Fold, split_folds, spread
from refclass.core.explain.model import Model
from refclass.core.explain.subgroups import Subgroup
from refclass.core.metrics.censoring import judged_beside
from refclass.core.metrics.discrimination import auc
from refclass.core.metrics.held_out import HeldOut, Scored
from refclass.core.notices import Notice
from refclass.core.screening.screen import Screened
from refclass.core.training.charts import POINTS_CHART, distil
from refclass.core.training.description import ColumnGain
from refclass.core.training.options import Options

FOLDS = 3
MOST_PATIENTS = 30_000  # a fold; three such give an error to within 0.3 points
FURTHER_COLUMNS = 5  # beyond `max_columns`, whose worth the card shows too
RANKING_SPARSITY = 2  # of the risk that ranks the columns, whichever learner then takes them


@dataclass(frozen=True)
class FoldResult:
    fold: Fold
    model: Model
    """Learnt from the fold's training rows."""
    patients: Ints
    """Held-out rows that the card scores, in random order."""
    ranking: Ranking | None
    """Of all the table's columns, if the model may use only some."""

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

    @abstractmethod
    def learn(self, screened: Screened) -> tuple[Model, Screened, Self]:
        """Return the model, the rows as it weighed them, and the learner for the folds."""

    @abstractmethod
    def learn_fold(self, cohort: Cohort, trust: Floats, rows: Ints) -> Model:
        """Return a model of only these rows."""

    def ranking_trust(self, cohort: Cohort, trust: Floats) -> Floats:
        """Return how far each row may sway the choice of columns."""
        return trust

    def warnings(self, model: Model, cohort: Cohort) -> Iterable[Notice]:
        """Return what the rows that it learnt from say against the model's form."""
        return ()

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
    cohort, ranking = choose_columns(learner, cohort, within(trust, fold.train))
    model = learner.learn_fold(cohort, trust, fold.train)
    counted = fold.held_out[scored[fold.held_out]]
    patients = np.random.default_rng(learner.options.seed).permutation(counted)
    return FoldResult(fold, model, patients[: learner.most_scored(cohort)], ranking)


def choose_columns(
    learner: Learner, cohort: Cohort, trust: Floats
) -> tuple[Cohort, Ranking | None]:
    """Return the cohort with no more than `max_columns`, and the order in which they were taken."""
    if (most := learner.options.max_columns) is None:
        return cohort, None
    trusted = cohort.with_weights(cohort.outcome.weights * learner.ranking_trust(cohort, trust))
    risk = learn_risk(trusted, RANKING_SPARSITY, learner.options.seed)
    ranking = rank_columns(risk, trusted, most + FURTHER_COLUMNS)
    return cohort.read_by(cohort.features.only(sorted(ranking.columns[:most]))), ranking


def column_gains(
    cohort: Cohort, ranking: Ranking, most: int, results: Sequence[FoldResult], scored: Scored
) -> Iterator[ColumnGain]:
    """Yield each step of the whole table's ranking, with the AUC of the folds' at that step."""
    folds = [one.ranking.risks(cohort.cells[one.patients]) for one in results if one.ranking]
    judged = judged_beside(scored.outcome, scored.risks)
    for step, (column, risks) in enumerate(zip(ranking.columns, np.hstack(folds), strict=True)):
        yield ColumnGain(cohort.features.columns[column].name, auc(judged, risks), step < most)


def held_out_of(
    cohort: Cohort, results: Sequence[FoldResult], screened: Screened, chart_lines: int
) -> HeldOut:
    """Return each fold's risks for the rows that it scores, with its baselines' and its chart's."""
    trusted = screened.screening.trusted

    def baselines_of(one: FoldResult) -> dict[str, Floats]:
        cells, rows = one.cells(cohort, one.patients), spread(one.fold.train)
        weights = cohort.outcome.weights * within(trusted * screened.kept, rows)
        chart = distil(one.model, cohort.with_weights(weights).take(rows), chart_lines)
        charted = chart.risks(one.model.features, cells)
        return one.model.baseline_risks(cells) | {POINTS_CHART: charted}

    rows = np.concatenate([one.patients for one in results])
    risks = np.concatenate([one.risks(cohort, one.patients) for one in results])
    folds = [baselines_of(one) for one in results]
    baselines = {name: np.concatenate([own[name] for own in folds]) for name in folds[0]}
    return HeldOut(Scored(rows, cohort.outcome.take(rows), risks), trusted[rows], baselines)


def within(trust: Floats | Bools, rows: Ints) -> Floats:
    """Return the trust of some rows, and 0 for the others. If the screen left none, all count."""
    own = np.zeros(len(trust))
    own[rows] = trust[rows] if trust[rows].any() else 1
    return own
