"""The robust learner's part in training. Each fold's rows are weighed without the held-out ones."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import logit

from refclass.core.additive.blanks import learn_blanks
from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.cohort import Cohort
from refclass.core.data.folds import Fold
from refclass.core.data.sampling import enough_rows, some_rows
from refclass.core.explain.model import Model
from refclass.core.linear.halfspace import margin_of
from refclass.core.metrics.performance import fit_logistic_baseline
from refclass.core.robust.fit import LinearFit, TrainingRows
from refclass.core.robust.model import RobustModel, column_points
from refclass.core.robust.paper import PaperMethod
from refclass.core.robust.tuned import TunedMethod
from refclass.core.screening.screen import Screened
from refclass.core.training.crossfit import FOLDS, Learner
from refclass.core.training.options import RobustOptions

ENOUGH_ROWS = 10_000  # beyond this a halfspace hardly improves, and an error is known to ±1 point
ENOUGH_CASES = 1_000  # of the rarer outcome; a sample grows until it has about this many
SUMMARY_ROWS = 5000  # that show how much each column's points vary


@dataclass(frozen=True)
class RobustLearner(Learner):
    options: RobustOptions
    whole: RobustModel | None = None
    """The model of all rows, once it is learnt."""
    notes = (
        "The audit saw the whole table, but only each fold's training rows were weighed. Held-out "
        "rows are scored with their labels as given, so any poison among them counts: it usually "
        "makes the error look worse than it will be on real patients, and it flatters a baseline "
        "that has learned the poison.",
    )

    def learn(self, screened: Screened) -> tuple[Model, Screened, Self]:
        fit = self._method(insist=True).learn(TrainingRows.of(screened.cohort.take(screened.kept)))
        screened = screened.weighed(fit.flags, self.options.max_noise_rate, fit.duality_gap)
        model = self._publish(fit, screened.cohort, screened.screening.trusted)
        return model, screened, replace(self, whole=model)

    def learn_fold(self, cohort: Cohort, trust: Floats, rows: Ints) -> Model:
        random = np.random.default_rng(self.options.seed)
        rows = some_rows(rows, _enough(cohort), random)
        cohort, kept = cohort.take(rows), (trust * cohort.outcome.weights)[rows] > 0
        positive = cohort.outcome.positive[kept]
        if positive.all() or not positive.any():
            assert self.whole is not None
            log_odds = logit((positive.sum() + 0.5) / (len(positive) + 1))
            threshold = float(logit(self.options.threshold) - log_odds)
            return replace(self.whole, weights=0 * self.whole.weights, threshold=threshold)
        # The whole table met the bound; a part of it that just misses must not fail the training.
        fit = self._method(insist=False).learn(TrainingRows.of(cohort.take(kept)))
        return self._publish(fit, cohort, kept)

    def ranking_trust(self, cohort: Cohort, trust: Floats) -> Floats:
        """Poison must not choose the columns, so the rows are first weighed on all of them."""
        random, weighed = np.random.default_rng(self.options.seed), np.zeros(len(trust))
        rows = some_rows(np.flatnonzero(trust * cohort.outcome.weights), _enough(cohort), random)
        if len(set(cohort.outcome.positive[rows])) < 2:
            return trust
        fit = self._method(insist=False).learn(TrainingRows.of(cohort.take(rows)))
        weighed[rows] = fit.flags.weights
        return weighed

    def folds(self, cohort: Cohort) -> list[Fold]:
        folds = super().folds(cohort)
        held_out = np.cumsum([len(fold.held_out) for fold in folds])
        return folds[: np.searchsorted(held_out, _enough(cohort)) + 1]

    def _method(self, insist: bool) -> PaperMethod | TunedMethod:
        options = self.options
        if options.method == "tuned":
            return TunedMethod(options.max_noise_rate, options.seed)
        constants = options.paper_constants | {"insist": insist}
        return PaperMethod(options.max_noise_rate, options.standardize, **constants)

    def _publish(self, fit: LinearFit, cohort: Cohort, trusted: Bools) -> RobustModel:
        """Return the fit's rule in the table's own units."""
        features, threshold = cohort.features, self.options.threshold
        with np.errstate(over="ignore"):
            weights = np.nan_to_num(fit.slopes / fit.scale.spreads) + 0.0
        random = np.random.default_rng(self.options.seed)
        rows = np.flatnonzero(trusted | ~trusted.any())
        # The row with the most blanks says how many are too many.
        emptiest = rows[np.isnan(cohort.cells).sum(axis=1)[rows].argmax()]
        cells = cohort.cells[np.union1d(some_rows(rows, SUMMARY_ROWS, random), emptiest)]
        points = column_points(features, weights, cells)
        blanks = learn_blanks(cells, points, random)
        counted = np.flatnonzero(cohort.outcome.weights)
        some = cohort.take(some_rows(counted, FOLDS * _enough(cohort), random))
        return RobustModel(
            features,
            cohort.negative_label,
            cohort.positive_label,
            threshold,
            weights,
            margin_of(weights, fit.intercept - float(logit(threshold)), fit.scale.centres),
            fit_logistic_baseline(features.values(some.cells), some.outcome),
            fit.scale,
            fit.covariance,
            blanks,
            np.abs(points / len(points)).sum(axis=0),
            target=cohort.target_label or cohort.target,
        )


def _enough(cohort: Cohort) -> int:
    return enough_rows(cohort.outcome.positive, ENOUGH_ROWS, ENOUGH_CASES)
