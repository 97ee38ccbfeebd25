"""Ranking a table's columns, for a model that may use only a few."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from refclass.core.additive.risk import Risk
from refclass.core.additive.sample import SAMPLE_ROWS, draw_rows
from refclass.core.data.arrays import Floats
from refclass.core.data.cohort import Cohort
from refclass.core.linear.logistic import LogLoss
from refclass.core.linear.stepwise import Stepwise


@dataclass(frozen=True)
class Ranking:
    risk: Risk
    columns: tuple[int, ...]
    """The best first. Each adds most to those before it."""
    coefficients: Floats
    """(n_steps, n_steps + 1): each step's weights on those columns' points, and its intercept."""

    def risks(self, cells: Floats) -> Floats:
        """Return the risks by the first column, the first two and so on, (n_steps, n_rows)."""
        points = self.risk.points(cells)[:, list(self.columns)]
        return expit(self.coefficients[:, :-1] @ points.T + self.coefficients[:, -1:])


def rank_columns(risk: Risk, cohort: Cohort, most: int) -> Ranking:
    """Rank `most` columns, or all, by forward selection of their points against the model's risks.

    The risks stand in for the outcomes, so luck has less say, and follow-up needs no more care.
    """
    outcome, by_name = cohort.outcome, cohort.features.by_name
    random = np.random.default_rng(0)
    rows, shares = draw_rows(outcome.positive, outcome.weights, SAMPLE_ROWS, random)
    whole = risk.breakdown(cohort.cells[rows])
    search = Stepwise(whole.points[:, by_name], LogLoss(expit(whole.log_odds), shares))
    steps = min(most, len(by_name))
    subset, coefficients = search.empty(), np.zeros((steps, steps + 1))
    # Where sub-populations say more than the curves do, the curves are no guide to the columns.
    local = _local_importances(risk)[by_name]
    local *= whole.local_points.sum(axis=1).std() > whole.points.sum(axis=1).std()
    first = np.argsort(-local, kind="stable")[: np.count_nonzero(local)].tolist()
    spare = np.argsort(-risk.importances[by_name], kind="stable").tolist()
    for step, own in enumerate(coefficients):
        grown = search.added(subset, first[step]) if step < len(first) else search.grown(subset)
        subset = grown or search.added(subset, next(i for i in spare if i not in subset.chosen))
        own[: step + 1], own[-1] = subset.fit.coefficients[:-1], subset.fit.coefficients[-1]
    return Ranking(risk, tuple(by_name[subset.chosen].tolist()), coefficients)


def _local_importances(risk: Risk) -> Floats:
    """Return each column's share in the sub-populations' halfspaces and rules, (n_columns,)."""
    found = np.zeros(len(risk.features.columns))
    for local in risk.subpopulations:
        for features, slopes in (local.region, local.normal), (local.support, local.slopes):
            np.add.at(found, risk.features.sources[features], np.abs(slopes) / np.abs(slopes).max())
    return found
