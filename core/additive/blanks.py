"""What a patient's blank cells could do to the risk, were they all measured."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtri
from scipy.stats import rankdata

from refclass.core.additive.points import RiskRange
from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.columns import SELDOM_MISSING
from refclass.core.data.features import FeatureMap
from refclass.core.notices import Notice

DRAWS = 200  # they place a 10th percentile to within about two points
COPULA_ROWS = 2000  # enough to know a correlation to ±0.04
TAIL = 0.01  # no draw lies further out, so that none is a column's least or greatest value
PERCENTILES = (0.1, 0.9)
FAR_MORE = 0.2  # of the columns, and two at least: blanks beyond the most that a training row had
NOTABLE_SHARE = 0.5  # of the widest blank's spread; a narrower one is not named as a cause
NOTABLE_POINTS = math.log(2)  # being unmeasured earns a warning if it halves or doubles the odds


@dataclass(frozen=True)
class IfKnown:
    """What one patient's blanks leave open."""

    risks: RiskRange | None = None
    worth_measuring: str | None = None
    warnings: tuple[Notice, ...] = ()
    too_many: bool = False

    def widen(self, interval: RiskRange) -> RiskRange:
        """Return the interval to report. Far outside training's experience, it spans the blanks."""
        if self.risks is None or not self.too_many:
            return interval
        return RiskRange(min(interval.low, self.risks.low), max(interval.high, self.risks.high))


@dataclass(frozen=True)
class Blanks:
    draws: Floats
    """(n_draws, n_columns): simulated patients with every cell measured. None is a real one."""
    limit: int
    """From this many blanks, a patient is unlike any in training."""

    def too_many(self, cells: Floats) -> Bools:
        """Return which rows of cells, (..., n_columns), reach the limit.

        Such a form was left unfilled, which is no sign of health: its blanks must earn no points.
        """
        return np.isnan(cells).sum(axis=-1) >= self.limit

    def assess(
        self,
        features: FeatureMap,
        cells: Floats,
        points: Floats,
        log_odds: float,
        threshold: float,
        drawn_points: Floats,
        shifts: Floats | float = 0.0,
        reaches: Floats | None = None,
    ) -> IfKnown:
        """Try all of one patient's blanks together.

        cells, points: (n_columns,). drawn_points: the points of `draws`, in its shape.
        shifts: (n_draws,), what else each draw's values would add to the log odds.
        reaches: (n_columns,), about how far each column moves those shifts.
        """
        blank = np.flatnonzero(np.isnan(cells))
        if not len(blank):
            return IfKnown()
        drawn = drawn_points[:, blank]
        moves = np.sort(drawn.sum(axis=1) + shifts)
        least, most = (float(moves[int(share * len(moves))]) for share in PERCENTILES)
        given = log_odds - float(points[blank].sum())
        risks = RiskRange(float(expit(given + min(least, 0))), float(expit(given + max(most, 0))))
        spreads = drawn.std(axis=0) + (0 if reaches is None else reaches[blank])
        ranked = np.argsort(-spreads, kind="stable")
        widest = spreads[ranked[0]]
        positive = expit(log_odds) >= threshold
        tips = risks.low < threshold if positive else risks.high >= threshold
        too_many = len(blank) >= self.limit
        warnings = [_too_many(len(blank), len(cells))] if too_many else []
        for place in ranked.tolist():
            column = features.columns[blank[place]]
            if tips and spreads[place] >= NOTABLE_SHARE * widest:
                text = "is blank, and measuring the blanks could change the prediction."
                advice = " Obtain this one first." if place == ranked[0] else ""
                message = f"{column.title} {text}{advice}"
                warnings.append(Notice("missing_value_matters", message, column.name))
            elif abs(earned := float(points[blank[place]])) >= NOTABLE_POINTS:
                message = (
                    f"{column.title} is blank, which {'raises' if earned > 0 else 'lowers'} the "
                    "risk, as it did for past patients in whom it was not measured. If it was "
                    "measured, enter it."
                )
                warnings.append(Notice("unmeasured_matters", message, column.name))
            elif column.missing_share < SELDOM_MISSING and not too_many:
                message = f"{column.title} is blank, which was rare in training."
                warnings.append(Notice("missing_value", message, column.name))
        worth = features.columns[blank[ranked[0]]].name if widest > 0 else None
        return IfKnown(risks, worth, tuple(warnings), too_many)


def learn_blanks(cells: Floats, points: Floats, random: np.random.Generator) -> Blanks:
    """Draw patients from a Gaussian copula of the columns' points, both (n_rows, n_columns).

    Values that go together in the table, such as one organ's tests, then move the risk together.
    """
    rows, limit = random.permutation(len(cells))[:COPULA_ROWS], blank_limit(np.isnan(cells))
    cells, points, known = cells[rows].T, points[rows].T, ~np.isnan(cells[rows].T)
    scores, draws = np.zeros(cells.shape), np.full((DRAWS, len(cells)), np.nan)
    for own, earned, given in zip(scores, points, known, strict=True):
        own[given] = ndtri(rankdata(earned[given]) / (given.sum() + 1))
    latent = scores @ random.normal(size=(len(rows), DRAWS))
    shares = np.clip((latent.argsort().argsort() + 0.5) / DRAWS, TAIL, 1 - TAIL)
    for column in np.flatnonzero(known.any(axis=1)):
        values, earned = cells[column, known[column]], points[column, known[column]]
        ranked = values[np.lexsort((values, earned))]
        draws[:, column] = ranked[(shares[column] * len(values)).astype(int)]
    return Blanks(draws, limit)


def blank_limit(blank: Bools) -> int:
    """Return `Blanks.limit` for training rows with these blank cells, (n_rows, n_columns)."""
    return int(blank.sum(axis=1).max()) + max(2, math.ceil(FAR_MORE * blank.shape[1]))


def _too_many(blanks: int, columns: int) -> Notice:
    message = (
        f"{blanks} of the {columns} values are blank, far more than for any patient in training. "
        "Go by the range that the risk could take, and fill in what you can."
    )
    return Notice("too_many_blanks", message)
