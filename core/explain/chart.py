"""A points chart: a few conditions worth whole points, and a table from their total to the risk.

It is distilled: fitted to a model's risks, which have less luck in them than the outcomes do.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit, ndtr, ndtri

from refclass.core.additive.curves import Curve
from refclass.core.additive.sample import draw_rows
from refclass.core.data.arrays import Floats, Ints
from refclass.core.data.cohort import Cohort
from refclass.core.data.features import FeatureMap
from refclass.core.data.outcome import Outcome
from refclass.core.explain.conditions import Condition, learn_conditions
from refclass.core.linear.logistic import INTERCEPT_RIDGE, LogLoss, Ridge
from refclass.core.linear.newton import newton
from refclass.core.linear.stepwise import Stepwise, Subset
from refclass.core.metrics.calibration import log_odds_of
from refclass.core.metrics.card import Performance
from refclass.core.metrics.censoring import rate

LINES = 8
MOST_POINTS = 5
MOST_COLUMNS = 40  # of a wider table, only those with the most points are searched
ROWS = 2048  # that are searched; among fewer, the search chases luck, so copies are added
JITTER = 0.2  # the share of a copied cell's variance that is noise
LEAST_SLOPE = 0.01  # in log odds; if no line moves the risk more, there is no chart
ROUNDING_LOSS = 0.005  # of what the best whole points explain; it buys totals a quarter smaller


@dataclass(frozen=True)
class ChartLine:
    """A condition, and what it earns. A blank meets none. Lines on one column add up."""

    text: str
    """The condition in words, such as "age ≥ 65 years"."""
    points: int
    """From 1 to 5."""
    feature: str
    """The column's name."""
    level: str | None
    """The condition without the column's name."""
    levels: tuple[str, ...] | None
    """For a category, the levels that meet it."""
    low: float | None
    """For a number, it is met from this value up."""
    high: float | None
    """For a number, it is met below this value."""
    kind: Literal["level"] = "level"

    def condition(self, features: FeatureMap) -> Condition:
        index = [column.name for column in features.columns].index(self.feature)
        codes = map(features.columns[index].levels.index, self.levels or ())
        return Condition(index, self.low, self.high, tuple(codes))


@dataclass(frozen=True)
class ChartTotal:
    """One sum of points, with the record of the training patients who had it."""

    points: int
    risk: float
    """The chart's risk. It comes from one logistic line through all the totals."""
    size: int | None
    """How many patients had this total. Each count is null where it is hidden for being small."""
    positives: int | None
    """How many of them had the outcome, by the horizon if there is one."""
    censored: int | None
    """How many left before the horizon. Null without follow-up."""
    rate: float | None
    """The outcome's rate among them, allowing for weights and censoring. Null if there are none."""


@dataclass(frozen=True)
class Chart:
    """Add the points of the lines that a patient meets, and look the total up."""

    lines: tuple[ChartLine, ...]
    totals: tuple[ChartTotal, ...]
    """For every sum from 0 to that of all the lines."""
    performance: Performance | None = None
    """Of charts made in the same way, on patients that they had not seen."""

    def risks(self, features: FeatureMap, cells: Floats) -> Floats:
        """Return the risk of each row of cells, (n_rows, n_columns)."""
        return np.array([total.risk for total in self.totals])[_totals(self.lines, features, cells)]


def learn_chart(
    cohort: Cohort, risks: Floats, most_lines: int = LINES, curves: Iterable[Curve] | None = None
) -> Chart:
    """Learn from the rows that have weight. risks: (n_rows,), by the model.

    curves: the model's, if it has any. No line then points against its column's curve.
    """
    features, outcome = cohort.features, cohort.outcome
    rows, shares = draw_rows(outcome.positive, outcome.weights, ROWS, np.random.default_rng(0))
    order = np.argsort(risks[rows], kind="stable")  # so that the table's order has no say
    sample = cohort.take(rows[order]).with_weights(shares[order])
    cells, log_odds = sample.cells, log_odds_of(risks[rows[order]])
    if curves is None:
        points = np.broadcast_to(log_odds[:, None], cells.shape)
    else:
        points = _points(sample, curves)
        cells, log_odds = _jittered(sample, points, log_odds)
    searched = np.where(np.isnan(points), np.nan, sample.cells)
    cuts = learn_conditions(features, searched, points, sample.outcome)
    conditions = [one.widened(features) for one in cuts]
    met = np.array([one.met_by(cells) for one in conditions], np.float32).reshape(-1, len(cells))
    loss = LogLoss(expit(log_odds), np.resize(sample.outcome.weights, len(cells)))
    subset = _search(Stepwise(met.T, loss), most_lines)
    chosen = zip((conditions[at] for at in subset.chosen), _whole_points(subset), strict=True)
    lines = _in_reading_order([_line(one, worth, features) for one, worth in chosen if worth])
    # The lines were chosen on these rows, so each adds one patient of average risk, as a prior.
    mean = np.average(risks, weights=outcome.weights)
    doubt = len(lines) / (len(lines) + np.count_nonzero(outcome.weights))
    return chart_of(lines, cohort, risks + doubt * (mean - risks))


def chart_of(lines: tuple[ChartLine, ...], cohort: Cohort, risks: Floats) -> Chart:
    """Return these lines with the totals of this cohort. risks: (n_rows,), by the model.

    A total's risk is σ(a + b × total), with b ≥ 0, fitted to the model's risks.
    """
    features, outcome = cohort.features, cohort.outcome
    counted = cohort.take(outcome.weights > 0)
    totals = _totals(lines, features, counted.cells)
    sums = np.arange(sum(line.points for line in lines) + 1)
    weights = counted.outcome.weights * (ROWS / counted.outcome.weights.sum())
    at_each = np.bincount(totals, weights, len(sums)).astype(float)
    expected = np.bincount(totals, weights * risks[outcome.weights > 0], len(sums))
    by_total = LogLoss(expected / np.maximum(at_each, 1e-300), at_each)
    ridge = Ridge(np.full(2, INTERCEPT_RIDGE), nonnegative=np.array([True, False]))
    fitted = expit(newton(sums[:, None].astype(float), by_total, ridge).scores)
    records = (counted.outcome.take(totals == total) for total in sums)
    return Chart(lines, tuple(map(_total, sums.tolist(), fitted.tolist(), records)))


def _points(sample: Cohort, curves: Iterable[Curve]) -> Floats:
    """Return each cell's points, (n_rows, n_columns). A column that is not searched has NaN."""
    names = [column.name for column in sample.features.columns]
    points = np.full(sample.cells.shape, np.nan)
    for curve in sorted(curves, key=lambda curve: -curve.importance)[:MOST_COLUMNS]:
        if earned := [point.points for point in curve.points]:
            at = range(len(earned)) if curve.type == "category" else [p.value for p in curve.points]
            cells = sample.cells[:, column := names.index(curve.feature)]
            given = np.interp(cells, np.array(at), earned)
            points[:, column] = np.where(np.isnan(cells), curve.unmeasured, given)
    return points


def _jittered(sample: Cohort, points: Floats, log_odds: Floats) -> tuple[Floats, Floats]:
    """Return the cells and log odds of the rows, and then of enough copies to have `ROWS`.

    A copy takes each cell, with its points, from a row that ranks near it in that column: a normal
    score z becomes √(1 − JITTER) z + √JITTER ε. So the columns keep most of their correlation. A
    student learns more from such rows than from a few real ones (Buciluǎ et al., 2006).
    """
    if len(points) >= ROWS:
        return sample.cells, log_odds
    random, (n_rows, width) = np.random.default_rng(0), points.shape
    own, by_name = np.tile(np.arange(n_rows), math.ceil(ROWS / n_rows)), sample.features.by_name
    noise = random.normal(size=(len(own), width))[:, np.argsort(by_name)]
    order = np.lexsort((noise[:n_rows], points), axis=0)
    scores = ndtri((order.argsort(axis=0) + 0.5) / n_rows)[own]
    ranks = ndtr(math.sqrt(1 - JITTER) * scores + math.sqrt(JITTER) * noise) * (n_rows - 1e-9)
    sources = np.take_along_axis(order, ranks.astype(int), 0)
    sources[:n_rows] = own[:n_rows, None]
    moves = np.take_along_axis(points, sources, 0) - points[own]
    return np.take_along_axis(sample.cells, sources, 0), log_odds[own] + np.nansum(moves, axis=1)


def _search(stepwise: Stepwise, most_lines: int) -> Subset:
    """Add conditions one at a time, and then let each give way once to a better one."""
    subset = stepwise.empty()
    while len(subset.chosen) < most_lines and (grown := stepwise.grown(subset)):
        subset = grown
    for condition in subset.chosen:
        other = stepwise.grown(stepwise.without(subset, condition))
        if other and other.fit.objective < subset.fit.objective:
            subset = other
    return subset


def _whole_points(subset: Subset) -> list[int]:
    """Return small whole numbers w whose best multiple loses little beside the fitted slopes β.

    With H for the Hessian once the intercept is free, w explains (wᵀHβ)² / wᵀHw. β is rounded at
    many scales, and one line may gain or lose a point. Of those near the best, the least sum wins.
    """
    slopes, hessian = subset.fit.coefficients[:-1], subset.fit.hessian
    if slopes.max(initial=0) < LEAST_SLOPE:
        return [0] * len(slopes)
    hessian = hessian[:-1, :-1] - np.outer(hessian[-1, :-1], hessian[-1, :-1]) / hessian[-1, -1]
    nearest = np.rint(np.outer(np.linspace(1, MOST_POINTS + 1, 50), slopes / slopes.max()))
    moves = np.vstack([np.zeros(len(slopes)), np.eye(len(slopes)), -np.eye(len(slopes))])
    tried = (nearest[:, None] + moves).clip(0, MOST_POINTS).reshape(-1, len(slopes))
    explained = (tried @ hessian @ slopes) ** 2 / (np.vecdot(tried @ hessian, tried) + 1e-9)
    poor = explained < (1 - ROUNDING_LOSS) * explained.max()
    return list(map(int, tried[np.lexsort((-explained, tried.sum(axis=1), poor))[0]]))


def _line(condition: Condition, points: int, features: FeatureMap) -> ChartLine:
    term, text = condition.coefficient(features), condition.text(features)
    return ChartLine(text, points, term.feature, term.level, term.levels, term.low, term.high)


def _in_reading_order(lines: list[ChartLine]) -> tuple[ChartLine, ...]:
    """The column with the most points comes first, and its lines from the mildest up."""

    def place(line: ChartLine) -> tuple[float | str, ...]:
        worth = sum(other.points for other in lines if other.feature == line.feature)
        mildness = -len(line.levels or ()) + (line.low or 0) - (line.high or 0)
        return -worth, line.feature, line.low is None, mildness

    return tuple(sorted(lines, key=place))


def _totals(lines: Iterable[ChartLine], features: FeatureMap, cells: Floats) -> Ints:
    earned = (line.points * line.condition(features).met_by(cells) for line in lines)
    return sum(earned, np.zeros(len(cells), int))


def _total(points: int, risk: float, outcome: Outcome) -> ChartTotal:
    codes = outcome.patient_codes
    positives, left = (len(np.unique(codes[rows])) for rows in (outcome.positive, ~outcome.known))
    observed = rate(outcome).estimate if len(outcome) else None
    censored = None if outcome.follow_up is None else left
    return ChartTotal(points, risk, outcome.n_patients, positives, censored, observed)
