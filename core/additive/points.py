"""A risk as a sum of points, with its uncertainty, as both learners report it."""

import bisect
import math
from collections.abc import Iterable
from dataclasses import dataclass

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


def risk_terms(
    features: FeatureMap,
    cells: Floats,
    baseline: float,
    points: Floats,
    others: Iterable[RiskTerm] = (),
) -> RiskTerms:
    """Return one patient's terms. cells, points: (n_columns,). others: those of no column."""
    order, sizes = features.by_name, np.abs(points)
    order = order[np.argsort(-sizes[order], kind="stable")]
    columns = map(features.columns.__getitem__, order.tolist())
    ranked = list(map(_term, columns, cells[order].tolist(), (points[order] + 0.0).tolist()))
    for term in others:
        bisect.insort_left(ranked, term, key=lambda one: -abs(one.points))
    return RiskTerms(baseline, tuple(ranked))


def risk_interval(risk: float, log_odds: float, variance: float) -> RiskRange:
    """Return the 95% interval of a risk whose log odds are normal with this variance."""
    reach = Z * math.sqrt(max(variance, 0.0))
    low, high = float(expit(log_odds - reach)), float(expit(log_odds + reach))
    return RiskRange(min(low, risk), max(high, risk))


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
