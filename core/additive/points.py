"""A risk as a sum of points, with its uncertainty, as both learners report it."""

import bisect
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from refclass.core.data.arrays import Floats
from refclass.core.data.columns import UNSEEN, Column
from refclass.core.data.features import FeatureMap
from refclass.core.metrics.intervals import Z


@dataclass(frozen=True)
class RiskRange:
    """A range of risks."""

    low: float
    high: float


@dataclass(frozen=True)
class RiskAt:
    """The risk of the event by one time, with its 95% interval."""

    time: float
    risk: float
    low: float
    high: float


@dataclass(frozen=True)
class RiskTerm:
    """What one column, or a sub-population, adds to the log odds."""

    feature: str | None
    """The column's name. Null for a term that is no column's, which `text` then explains."""
    value: float | str | None
    """This patient's number or level. Null if the cell is blank."""
    points: float
    """In log odds, from the average patient's. A blank earns 0, unless being unmeasured tells."""
    imputed: bool
    """Whether the cell is blank."""
    text: str
    """The term in words, such as "age 63 years" or "albumin was not measured"."""


@dataclass(frozen=True)
class RiskTerms:
    """`baseline` plus all `points` is the log odds of `risk`."""

    baseline: float
    """The log odds of a patient with no points."""
    terms: tuple[RiskTerm, ...]
    """The largest first."""


def all_risk_terms(
    features: FeatureMap,
    cells: Floats,
    baseline: float,
    points: Floats,
    others: Sequence[Iterable[RiskTerm]] | None = None,
) -> list[RiskTerms]:
    """Return each row's terms. cells, points: (n_rows, n_columns). others: those of no column."""
    by_name = features.by_name
    order = by_name[np.argsort(-np.abs(points[:, by_name]), axis=1, kind="stable")]
    rows = np.arange(len(cells))[:, None]
    table = order.tolist(), cells[rows, order].tolist(), (points[rows, order] + 0.0).tolist()
    found = []
    for row, (indices, values, earned) in enumerate(zip(*table, strict=True)):
        ranked = list(map(_term, map(features.columns.__getitem__, indices), values, earned))
        for term in others[row] if others else ():
            bisect.insort_left(ranked, term, key=lambda one: -abs(one.points))
        found.append(RiskTerms(baseline, tuple(ranked)))
    return found


def risk_intervals(log_odds: Floats, variance: Floats) -> list[RiskRange]:
    """Return each row's 95% Wald interval, σ(log odds ± 1.96 √variance). Both are (n_rows,)."""
    return list(map(RiskRange, *_ends(log_odds, variance)))


def risks_over_time(times: Floats, log_odds: Floats, variance: Floats) -> list[tuple[RiskAt, ...]]:
    """Return each row's curve. log_odds, variance: (n_rows, n_times)."""
    rows = zip(expit(log_odds).tolist(), *_ends(log_odds, variance), strict=True)
    return [tuple(map(RiskAt, times.tolist(), *row)) for row in rows]


def _ends(log_odds: Floats, variance: Floats) -> tuple[list[Any], list[Any]]:
    margin = Z * np.sqrt(np.maximum(variance, 0))
    return expit(log_odds - margin).tolist(), expit(log_odds + margin).tolist()


def _term(column: Column, cell: float, points: float) -> RiskTerm:
    title = column.title
    if math.isnan(cell):
        text = "was not measured" if points else "is blank"
        return RiskTerm(column.name, None, points, True, f"{title} {text}")
    if column.type == "number":
        text = f"{title} {cell:.7g} {column.unit}" if column.unit else f"{title} {cell:.7g}"
        return RiskTerm(column.name, cell, points, False, text)
    if cell == UNSEEN:
        text = "has a level that training never saw"
        return RiskTerm(column.name, None, points, False, f"{title} {text}")
    level = column.levels[int(cell)]
    return RiskTerm(column.name, level, points, False, f"{title} is {level}")
