"""Shen's (2025) Algorithm 1: prune, remove outliers softly, minimise the reweighted hinge."""

import math
from dataclasses import dataclass, replace

import numpy as np

from refclass.core.data.arrays import Floats
from refclass.core.linear.moments import top_variance
from refclass.core.linear.newton import scores_of
from refclass.core.notices import InputError, option, say
from refclass.core.robust.fit import LinearFit, TrainingRows
from refclass.core.robust.hinge import Hinge
from refclass.core.robust.outlier_removal import remove_outliers
from refclass.core.robust.ridge import covariance, logistic_curve
from refclass.core.screening.flags import STRETCHING, RowFlags
from refclass.core.screening.scale import Scale, robust_scale

NORMAL_SPREAD = 1.4826  # a normal variable's standard deviation, in median absolute deviations


@dataclass(frozen=True)
class PaperMethod:
    max_noise_rate: float
    """η₀"""
    standardize: bool
    margin: float = 0.1
    """γ"""
    radius: float = 0.5
    """r"""
    failure_probability: float = 0.05
    """δ"""
    insist: bool = True
    """If false, an infeasible program goes on with the weights of least variance."""

    def learn(self, table: TrainingRows) -> LinearFit:
        values, outcome = table.values, table.outcome
        scale, constant, all_rows = self._embed(values, table.turns)
        limit = self._limit(len(values))
        pruned = np.linalg.norm(all_rows, axis=1) > limit
        if pruned.all():
            message = say(
                "Every row is longer than the pruning limit, {limit:.3g}. Leave {standardize} on, "
                "or raise {radius}.",
                limit=limit,
                standardize=option("standardize"),
                radius=option("radius"),
            )
            raise InputError("all_pruned", message, "radius")
        rows, labels, bound = all_rows[~pruned], outcome[~pruned], self._bound(all_rows.shape[1])
        found = remove_outliers(rows, 2 * self.max_noise_rate, bound)
        if found.variance > bound and self.insist:
            raise self._infeasible(found.variance, all_rows)
        counts, signs = found.weights * table.weights[~pruned], np.where(labels, 1.0, -1.0)
        declared = np.pad(table.directions != 0, (0, 1 + self.standardize))
        best = Hinge(rows, signs, counts, 1 / self.margin, nonnegative=declared).minimise()
        scores = scores_of(rows, best.coefficients)
        # With no intercept, the risk is one half exactly on the paper's own boundary.
        slope, _ = logistic_curve(scores, labels, counts, free_intercept=False)
        normal, width = slope * best.coefficients[:-1], values.shape[1]
        # The prior is as wide as the ball.
        ridge = min(width * (self.margin / slope) ** 2, 1.0)
        uncertainty = covariance(rows[:, :width], slope * scores, counts, ridge)

        weights = np.zeros(len(values))
        weights[~pruned] = found.weights
        flags = RowFlags(
            scale=robust_scale(values),
            weights=weights,
            suspicion=1 - weights,
            pruned=pruned,
            losses={STRETCHING: 1 - weights},
            variance_before=top_variance(all_rows, np.ones(len(values))),
            variance_after=found.variance,
        )
        intercept = float(normal[-1] * constant)
        return LinearFit(scale, normal[:width], intercept, uncertainty, best.duality_gap, flags)

    def _embed(self, values: Floats, turns: Floats) -> tuple[Scale, float, Floats]:
        """Return the scale, the constant feature that gives an intercept or 0, and the rows."""
        width = values.shape[1]
        if not self.standardize:
            scale = Scale(np.zeros(width), turns)
            return scale, 0.0, scale.deviations(values)
        constant = 1 / math.sqrt(width + 1)
        robust = robust_scale(values)
        with np.errstate(over="ignore"):
            spreads = np.nan_to_num(robust.spreads * (NORMAL_SPREAD / constant))
        scale = Scale(robust.centres, spreads * turns)
        rows = np.column_stack([scale.deviations(values), np.full(len(values), constant)])
        return scale, constant, rows

    def _limit(self, n_rows: int) -> float:
        return self.radius + math.log(9 * n_rows) - math.log(self.failure_probability)

    def _bound(self, width: int) -> float:
        return 2 * (1 / width + self.radius**2)

    def _enough_radius(self, variance: float, rows: Floats) -> float:
        """A larger radius prunes less, and the rows that return may need a larger one still."""
        width = rows.shape[1]
        wider = replace(self, radius=float(f"{1.02 * math.sqrt(variance / 2 - 1 / width):.3g}"))
        kept = rows[np.linalg.norm(rows, axis=1) <= wider._limit(len(rows))]
        reached = remove_outliers(kept, 2 * self.max_noise_rate, wider._bound(width)).variance
        return (
            wider.radius if reached <= wider._bound(width) else wider._enough_radius(reached, rows)
        )

    def _infeasible(self, variance: float, rows: Floats) -> InputError:
        bound, enough = self._bound(rows.shape[1]), self._enough_radius(variance, rows)
        message = say(
            "Soft outlier removal brought the variance down to {variance:.4g}, but the bound "
            "2(1/d + r²) is {bound:.4g}. Raise {radius} to {enough:g}, raise {rate} so that more "
            "weight may go, or set {method} to 'tuned'.",
            variance=variance,
            bound=bound,
            enough=enough,
            radius=option("radius"),
            rate=option("max_noise_rate"),
            method=option("method"),
        )
        return InputError("infeasible_program", message, "radius")
