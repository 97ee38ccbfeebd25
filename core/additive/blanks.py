"""What a patient's blank cells could do to the risk, were they measured.

The columns' points are joined by a Gaussian copula: their normal scores z are multivariate normal,
with precision P. Given the known scores, the blank ones are normal with covariance P_bb⁻¹ and mean
−P_bb⁻¹ P_bk z_k, so a blank test follows the tests that go with it (Zhao and Udell, 2020).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

from refclass.core.additive.points import RiskRange
from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.columns import SELDOM_MISSING
from refclass.core.data.features import FeatureMap
from refclass.core.notices import Notice

DRAWS = 200  # they place a 10th percentile to within about two points
COPULA_ROWS = 2000  # enough to know a correlation to ±0.04
TAIL = 0.01  # no draw lies further out, so that none is a column's least or greatest value
PERCENTILES = (0.1, 0.9)
TRIED_ALONE = 10  # draws of each blank, where each costs a pass through the whole model
BLOCK_ROWS = 64  # at a time, since each has every draw of every blank
FAR_MORE = 0.2  # of the columns, and two at least: blanks beyond the most that a training row had
NOTABLE_SHARE = 0.5  # of the widest blank's spread; a narrower one is not named as a cause
NOTABLE_POINTS = math.log(2)  # being unmeasured earns a warning if it halves or doubles the odds


@dataclass(frozen=True)
class IfKnown:
    """What one patient's blanks leave open."""

    risks: RiskRange | None = None
    """From the 10th to the 90th percentile with all blanks measured, and out to today's risk."""
    worth_measuring: str | None = None
    """The blank most likely to change the prediction. None if no value could."""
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
    """(n_draws, n_columns): each column's quantiles, in the order of their points."""
    limit: int
    """From this many blanks, a patient is unlike any in training."""
    correlation: Floats | None = None
    """(n_columns, n_columns): of the normal scores. Format 2 has none: its draws are
    simulated patients, which show it."""

    def too_many(self, cells: Floats) -> Bools:
        """Return which rows of cells, (..., n_columns), reach the limit.

        Such a form was left unfilled, which is no sign of health: its blanks must earn no points.
        """
        return np.isnan(cells).sum(axis=-1) >= self.limit


class Imputer:
    """Tries values in patients' blanks. Its arrays have the columns in the order of their names."""

    def __init__(
        self, blanks: Blanks, features: FeatureMap, points_of: Callable[[Floats], Floats]
    ) -> None:
        """points_of: the points of cells, (n_rows, n_columns), by which the copula ranks them."""
        self._features, self._limit, self._order = features, blanks.limit, features.by_name
        tried = np.vstack([blanks.draws, _outermost(features, blanks.draws[0])])
        values, points = tried.T[self._order], points_of(tried).T[self._order]
        ranked = np.lexsort((values[:, :DRAWS], points[:, :DRAWS]))
        ends = np.broadcast_to([DRAWS, DRAWS + 1], (len(points), 2))
        places = np.column_stack([ranked, ends, points.argmin(axis=1), points.argmax(axis=1)])
        # Each column's draws in rising order of points, and then its four extremes.
        self._values, self._points = (np.take_along_axis(a, places, 1) for a in (values, points))
        scores = np.array([_normal_scores(own) for own in points[:, :DRAWS]])
        self._means, self._spreads = scores.mean(axis=1), np.maximum(scores.std(axis=1), TAIL)
        stored, by_name = blanks.correlation, np.ix_(self._order, self._order)
        self._precision = np.linalg.inv(_correlation(scores) if stored is None else stored[by_name])
        quantiles = np.broadcast_to(ndtri((np.arange(DRAWS) + 0.5) / DRAWS), scores.shape)
        self._noise = np.random.default_rng(0).permuted(quantiles, axis=1)

    def if_known(
        self,
        cells: Floats,
        points: Floats,
        log_odds: Floats,
        threshold: float,
        log_odds_of: Callable[[Floats], Floats] | None = None,
    ) -> list[IfKnown]:
        """Return what each row's blanks leave open. cells, points: (n_rows, n_columns).

        log_odds_of: the log odds of cells, for a model whose risk is no sum of points.
        """
        found, counts = [IfKnown()] * len(cells), np.isnan(cells).sum(axis=1)
        for count in set(counts.tolist()) - {0}:
            alike = np.flatnonzero(counts == count)
            for start in range(0, len(alike), BLOCK_ROWS):
                rows = alike[start : start + BLOCK_ROWS]
                block = self._try(cells[rows], points[rows], log_odds[rows], threshold, log_odds_of)
                for row, one in zip(rows.tolist(), block, strict=True):
                    found[row] = one
        return found

    def _try(
        self,
        cells: Floats,
        points: Floats,
        log_odds: Floats,
        threshold: float,
        log_odds_of: Callable[[Floats], Floats] | None,
    ) -> list[IfKnown]:
        """For rows that have one number of blanks."""
        absent, points = np.isnan(cells)[:, self._order], points[:, self._order]
        blank = absent.nonzero()[1].reshape(len(cells), -1)
        places, earned = self._draw(absent, blank, points), points[absent].reshape(blank.shape)
        without = log_odds - earned.sum(axis=1)
        if log_odds_of is None:
            drawn = self._points[blank[..., None], places]
            together = without[:, None] + drawn[..., :DRAWS].sum(axis=1)
            alone = (log_odds[:, None] - earned)[..., None] + drawn
        else:
            trials = zip(cells, blank, places, strict=True)
            pairs = [self._through(log_odds_of, *trial) for trial in trials]
            together, alone = (np.array(side) for side in zip(*pairs, strict=True))
        low, high = np.sort(together)[:, [int(share * DRAWS) for share in PERCENTILES]].T
        low = expit(np.minimum(low, np.minimum(without, log_odds)))
        high = expit(np.maximum(high, np.maximum(without, log_odds)))
        flips = (alone >= logit(threshold)) != (expit(log_odds) >= threshold)[:, None, None]
        could, likely = flips.any(axis=2), flips[..., :-4].sum(axis=2)
        spreads = np.sqrt(np.var(alone[..., :-4].clip(-1e100, 1e100), axis=2))
        ranked = np.arange(len(cells))[:, None], np.lexsort((-spreads, ~could, -likely))
        tips = (low < threshold) & (high >= threshold)
        notable = tips[:, None] & (spreads >= NOTABLE_SHARE * spreads.max(axis=1, keepdims=True))
        ranges = map(RiskRange, low.tolist(), high.tolist())
        facts = (self._order[blank[ranked]], earned[ranked], notable[ranked], could.any(1), tips)
        return list(map(self._worded, ranges, *(fact.tolist() for fact in facts)))

    def _draw(self, absent: Bools, blank: Ints, points: Floats) -> Ints:
        """Return each blank's draws and then its extremes, as (n_rows, n_blanks, ...) places."""
        drawn, own = self._points[:, :DRAWS], points[..., None]
        twice_ranks = (drawn < own).sum(axis=2) + (drawn <= own).sum(axis=2)
        scores = ndtri(twice_ranks.clip(1, 2 * DRAWS - 1) / (2 * DRAWS))
        known = np.ascontiguousarray(np.where(absent, 0, (scores - self._means) / self._spreads))
        covariance = np.linalg.inv(self._precision[blank[..., None], blank[:, None]])
        means = -np.matvec(
            covariance, np.matvec(self._precision, known)[absent].reshape(blank.shape)
        )
        latent = means[..., None] + np.linalg.cholesky(covariance) @ self._noise[blank]
        places = np.empty((*blank.shape, DRAWS + 4), np.intp)
        places[..., :DRAWS] = np.minimum(ndtr(latent) * DRAWS, DRAWS - 1)
        places[..., DRAWS:] = DRAWS + np.arange(4)
        return places

    def _through(
        self, log_odds_of: Callable[[Floats], Floats], cells: Floats, blank: Ints, places: Ints
    ) -> tuple[Floats, Floats]:
        """Return one patient's log odds with all blanks filled, and with each filled alone."""
        columns, step = self._order[blank], DRAWS // TRIED_ALONE
        few = np.hstack([np.sort(places[:, :DRAWS])[:, step // 2 :: step], places[:, DRAWS:]])
        filled = np.tile(cells, (DRAWS + few.size, 1))
        filled[:DRAWS, columns] = self._values[blank[:, None], places[:, :DRAWS]].T
        alone = DRAWS + np.arange(few.size).reshape(few.shape)
        filled[alone, columns[:, None]] = self._values[blank[:, None], few]
        log_odds = log_odds_of(filled)
        return log_odds[:DRAWS], log_odds[alone]

    def _worded(
        self,
        risks: RiskRange,
        blanks: list[int],
        earned: list[float],
        notable: list[bool],
        could_tip: bool,
        tips: bool,
    ) -> IfKnown:
        """blanks: the columns, the one most likely to change the prediction first."""
        columns, too_many = self._features.columns, len(blanks) >= self._limit
        warnings = [_too_many(len(blanks), len(columns))] if too_many else []
        for index, points, matters in zip(blanks, earned, notable, strict=True):
            column, first = columns[index], index == blanks[0]
            if matters or (tips and first):
                text = "is blank, and measuring the blanks could change the prediction."
                message = f"{column.title} {text}{' Obtain this one first.' if first else ''}"
                warnings.append(Notice("missing_value_matters", message, column.name))
            elif abs(points) >= NOTABLE_POINTS:
                message = (
                    f"{column.title} is blank, which {'raises' if points > 0 else 'lowers'} the "
                    "risk, as it did for past patients in whom it was not measured. If it was "
                    "measured, enter it."
                )
                warnings.append(Notice("unmeasured_matters", message, column.name))
            elif column.missing_share < SELDOM_MISSING and not too_many:
                message = f"{column.title} is blank, which was rare in training."
                warnings.append(Notice("missing_value", message, column.name))
        worth = columns[blanks[0]].name if could_tip or tips else None
        return IfKnown(risks, worth, tuple(warnings), too_many)


def learn_blanks(cells: Floats, points: Floats, random: np.random.Generator) -> Blanks:
    """Fit the copula. cells, points: (n_rows, n_columns). A blank's normal score counts as 0."""
    rows, limit = random.permutation(len(cells))[:COPULA_ROWS], blank_limit(np.isnan(cells))
    cells, points, known = cells[rows].T, points[rows].T, ~np.isnan(cells[rows].T)
    scores, draws = np.zeros(cells.shape), np.full((DRAWS, len(cells)), np.nan)
    shares = np.clip((np.arange(DRAWS) + 0.5) / DRAWS, TAIL, 1 - TAIL)
    for column in np.flatnonzero(known.any(axis=1)):
        values, earned = cells[column, known[column]], points[column, known[column]]
        scores[column, known[column]] = _normal_scores(earned)
        draws[:, column] = values[np.lexsort((values, earned))[(shares * len(values)).astype(int)]]
    return Blanks(draws, limit, _correlation(scores))


def _normal_scores(numbers: Floats) -> Floats:
    """Return Φ⁻¹((rank − ½) / n) of each number. Ties share their mean rank."""
    _, codes, counts = np.unique(numbers, return_inverse=True, return_counts=True)
    return ndtri((counts.cumsum() - counts / 2) / len(numbers))[codes]


def _correlation(scores: Floats) -> Floats:
    """Return that of scores, (n_columns, n_rows), with as many rows of no link as columns."""
    centred = scores - scores.mean(axis=1, keepdims=True)
    centred /= np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-6)
    found = centred @ centred.T * scores.shape[1] / sum(scores.shape)
    np.fill_diagonal(found, 1)
    return found


def _outermost(features: FeatureMap, typical: Floats) -> Floats:
    """Return two rows with each number's least and greatest value, and then one for each level."""
    found = np.tile(typical, (2 + max(len(column.levels) for column in features.columns), 1))
    for own, column in zip(found.T, features.columns, strict=True):
        own[2 : 2 + len(column.levels)] = range(len(column.levels))
        if column.type == "number" and column.low is not None:
            own[:2] = column.low, column.high
    return found


def blank_limit(blank: Bools) -> int:
    """Return `Blanks.limit` for training rows with these blank cells, (n_rows, n_columns)."""
    return int(blank.sum(axis=1).max()) + max(2, math.ceil(FAR_MORE * blank.shape[1]))


def _too_many(blanks: int, columns: int) -> Notice:
    message = (
        f"{blanks} of the {columns} values are blank, far more than for any patient in training. "
        "Go by the range that the risk could take, and fill in what you can."
    )
    return Notice("too_many_blanks", message)
