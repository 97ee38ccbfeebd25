"""A risk as a sum of points, with its uncertainty, as both learners report it."""

import math
from collections.abc import Iterable

from scipy.special import expit

from refclass.core.answer import RiskRange, RiskTerm, RiskTerms
from refclass.core.arrays import Floats
from refclass.core.data.cells import spelling
from refclass.core.data.columns import UNSEEN, Column
from refclass.core.data.features import FeatureMap
from refclass.core.metrics.intervals import Z


def risk_terms(
    features: FeatureMap,
    cells: Floats,
    baseline: float,
    points: Floats,
    others: Iterable[RiskTerm] = (),
) -> RiskTerms:
    """Return one patient's terms. cells, points: (n_columns,). others: those of no column."""
    own = map(_term, features.columns, cells.tolist(), points.tolist())
    ranked = sorted([*own, *others], key=lambda term: (-abs(term.points), term.feature or ""))
    return RiskTerms(baseline, tuple(ranked))


def risk_interval(risk: float, log_odds: float, variance: float) -> RiskRange:
    """Return the 95% interval of a risk whose log odds are normal with this variance."""
    reach = Z * math.sqrt(max(variance, 0.0))
    low, high = float(expit(log_odds - reach)), float(expit(log_odds + reach))
    return RiskRange(min(low, risk), max(high, risk))


def _term(column: Column, cell: float, points: float) -> RiskTerm:
    value: float | str | None = None
    if math.isnan(cell):
        text = "was not measured" if points else "is blank"
    elif column.type == "number":
        value, text = cell, f"{spelling(float(f'{cell:.7g}'))} {column.unit or ''}".rstrip()
    elif cell == UNSEEN:
        text = "has a level that training never saw"
    else:
        value = column.levels[int(cell)]
        text = f"is {value}"
    return RiskTerm(column.name, value, points + 0.0, math.isnan(cell), f"{column.title} {text}")
