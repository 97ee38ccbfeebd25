"""A trained robust model: one dense rule, whose terms are the risk's points."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
from scipy.special import expit, logit

from refclass.core.additive.blanks import Blanks, Imputer
from refclass.core.additive.curves import Curve, CurvePoint
from refclass.core.additive.points import RiskRange, all_risk_terms, risk_intervals
from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.columns import UNSEEN
from refclass.core.data.features import FeatureMap
from refclass.core.explain.answer import Answer
from refclass.core.explain.model import Model
from refclass.core.linear.baseline import LogisticBaseline
from refclass.core.linear.halfspace import (
    LARGEST,
    Condition,
    describe,
    describe_condition,
    margin_of,
    margins_of,
)
from refclass.core.metrics.intervals import Z
from refclass.core.screening.scale import Scale

KNOTS = 9  # a line needs two, but its band bends


@dataclass(frozen=True)
class LinearModel(Model):
    """Predicts the positive label when Σ weight × value ≥ threshold."""

    weights: Floats
    """(n_features,), in log odds per original unit."""
    threshold: float
    """The sum at which the risk equals `decision_threshold`."""
    baseline: LogisticBaseline
    """Fitted with no screening, for comparison on new tables."""

    def log_odds(self, cells: Floats) -> Floats:
        rows = zip(cells, self.features.values(cells), strict=True)
        beyond = [margin_of(*self._rule(row, values), values) for row, values in rows]
        return np.array(beyond) + self._log_odds_at_threshold

    def whole_rule(self) -> Condition:
        return describe_condition(self.features, self.weights, self.threshold, self.rule_prefix)

    def with_threshold(self, threshold: float) -> Self:
        """Move the rule's threshold with the decision's, so that no risk changes."""
        shift = float(logit(threshold)) - self._log_odds_at_threshold
        return replace(self, decision_threshold=threshold, threshold=self.threshold + shift)

    def baseline_risks(self, cells: Floats) -> dict[str, Floats]:
        return {"logistic_regression": self.baseline.risks(self.features.values(cells))}

    def _rule(self, cells: Floats, values: Floats) -> tuple[Floats, float]:
        """Return the weights and the threshold for one patient."""
        return self.weights, self.threshold

    def _risk(self, beyond: float) -> float:
        risk = float(expit(beyond + self._log_odds_at_threshold))
        # Rounding must not put the risk and the rule on different sides.
        if beyond >= 0:
            return max(risk, self.decision_threshold)
        return min(risk, math.nextafter(self.decision_threshold, 0))

    @cached_property
    def _log_odds_at_threshold(self) -> float:
        return float(logit(self.decision_threshold))


@dataclass(frozen=True)
class RobustModel(LinearModel):
    scale: Scale
    covariance: Floats
    """(n_features + 1, n_features + 1): of the slopes on that scale, and the intercept."""
    blanks: Blanks
    importances: Floats
    """(n_columns,): the mean size of the trusted training rows' points."""

    def explain(self, cells: Floats) -> Answer:
        features, values = self.features, self.features.values(cells)
        weights, threshold = self._rule(cells, values)
        beyond = margin_of(weights, threshold, values)
        risk, log_odds = self._risk(beyond), beyond + self._log_odds_at_threshold
        points = column_points(features, weights, cells)
        own = np.array([log_odds])
        (if_known,) = self._imputer.if_known(
            cells[None], points[None], own, self.decision_threshold
        )
        row = np.append(self.scale.deviations(values), 1)
        (ends,) = risk_intervals(own, np.array([row @ self.covariance @ row]))
        (terms,) = all_risk_terms(features, cells[None], self._typical_log_odds, points[None])
        return self._answer(
            risk,
            rule=describe(features, weights, threshold, cells, self.rule_prefix),
            reference_class=None,
            warnings=(*features.notices(cells), *if_known.warnings),
            risk_interval=if_known.widen(RiskRange(min(ends.low, risk), max(ends.high, risk))),
            risk_if_known=if_known.risks,
            risk_terms=terms,
            worth_measuring=if_known.worth_measuring,
        )

    def risks(self, cells: Floats) -> Floats:
        values = self.features.values(cells)
        beyond = margins_of(self.weights, self.threshold, values)
        risks = expit(beyond + self._log_odds_at_threshold)
        odd = self.blanks.too_many(cells) | _unseen(self.features, cells).any(axis=1)
        # At the threshold, only the exact sum gives the side that `explain` gives.
        for row in np.flatnonzero(odd | (np.abs(beyond) < 1e-9 * (1 + abs(self.threshold)))):
            risks[row] = self._risk(margin_of(*self._rule(cells[row], values[row]), values[row]))
        return risks

    def too_many_blanks(self, cells: Floats) -> Bools:
        return self.blanks.too_many(cells)

    def curves(self) -> tuple[Curve, ...]:
        curves = map(self._curve, np.unique(self.features.sources).tolist())
        return tuple(sorted(curves, key=lambda curve: (-curve.importance, curve.feature)))

    def _rule(self, cells: Floats, values: Floats) -> tuple[Floats, float]:
        """An unseen level earns no points, nor do the blanks of a form that was left unfilled."""
        weights = np.where(self.features.is_flag & self.blanks.too_many(cells), 0.0, self.weights)
        unseen, moves = _unseen(self.features, cells), values - self.features.typical
        return weights, self.threshold + float(weights[unseen] @ moves[unseen])

    def _curve(self, index: int) -> Curve:
        features, column = self.features, self.features.columns[index]
        shown: list[float | str] = list(column.levels)
        knots = np.arange(len(shown), dtype=float)
        if column.low is not None and column.high is not None:
            shares = np.linspace(0, 1, 2 if column.spans_0_to_1 else KNOTS)
            knots = np.unique((1 - shares) * column.low + shares * column.high)
            shown = [*knots.tolist()]
        cells = np.full((len(knots) + 1, len(features.columns)), np.nan)
        cells[:-1, index] = knots
        *points, unmeasured = column_points(features, self.weights, cells)[:, index].tolist()
        own = np.flatnonzero(features.sources == index)
        moves = self.scale.deviations(features.values(cells[:-1]))
        moves = (moves - self.scale.deviations(self.features.typical))[:, own]
        variances = np.einsum("ij,jk,ik->i", moves, self.covariance[np.ix_(own, own)], moves)
        bands = zip(shown, points, (Z * np.sqrt(variances.clip(0))).tolist(), strict=True)
        line = tuple(CurvePoint(value, at, at - reach, at + reach) for value, at, reach in bands)
        importance = float(self.importances[index])
        return Curve(column.name, column.type, line, False, unmeasured, importance)

    @cached_property
    def _typical_log_odds(self) -> float:
        return (
            margin_of(self.weights, self.threshold, self.features.typical)
            + self._log_odds_at_threshold
        )

    @cached_property
    def _imputer(self) -> Imputer:
        return Imputer(
            self.blanks, self.features, partial(column_points, self.features, self.weights)
        )


def column_points(features: FeatureMap, weights: Floats, cells: Floats) -> Floats:
    """Return what cells, (..., n_columns), add to the log odds of a typical, measured patient."""
    typical, bound = features.typical, LARGEST / (len(weights) + 2)
    with np.errstate(over="ignore"):
        moves = np.clip(weights * (features.values(cells) / 2 - typical / 2) * 2, -bound, bound)
    moves[_unseen(features, cells)] = 0
    # A column's features lie side by side.
    starts = np.flatnonzero(np.diff(features.sources, prepend=-1))
    points = np.zeros(cells.shape)
    points[..., features.sources[starts]] = np.add.reduceat(moves, starts, axis=-1)
    return points


def _unseen(features: FeatureMap, cells: Floats) -> Bools:
    """Return which features, (..., n_features), are of a level that training never saw."""
    categories = np.array([column.type == "category" for column in features.columns])
    return np.asarray((cells == UNSEEN) & categories)[..., features.sources]
