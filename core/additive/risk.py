"""The whole risk: log odds = a baseline + a curve for each column + each sub-population's term."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.special import expit, logit

from refclass.core.additive.basis import Basis
from refclass.core.additive.blanks import Blanks, IfKnown, Imputer
from refclass.core.additive.curves import Curve, CurvePoint
from refclass.core.additive.grid import Located
from refclass.core.additive.local import REACH, Subpopulation, ordered_sum
from refclass.core.additive.timing import Timing
from refclass.core.data.arrays import Floats
from refclass.core.data.features import FeatureMap
from refclass.core.data.outcome import Horizon
from refclass.core.linear.scaling import Scaling
from refclass.core.metrics.intervals import Z

BLOCK_CELLS = 2**15  # at a time, so that they stay in the processor's cache
SUREST = 1e-12  # of a mixed risk, so that its log odds are finite


@dataclass(frozen=True)
class Additive:
    basis: Basis
    baseline: float
    points: Floats
    """(n_slots,): all the curves."""
    covariance: Floats
    """Of the basis's coefficients and then the baseline, by Laplace's approximation."""
    counts: Floats
    """(n_slots,): how the training rows are shared among the slots."""
    rival_baseline: float
    rival_points: Floats
    """With its baseline, the best single broad rule. Stored models fix these two names."""
    timing: Timing | None = None
    """With follow-up, the baseline at every time. The other fields are for its horizon."""

    def variances(self, located: Located) -> Floats:
        """Return the variance of each row's log odds: bᵀCb, with b its functions and then 1."""
        rows = np.ones((len(located.slots), len(self.covariance)), np.float32)
        rows[:, :-1] = self.basis.design(located)
        # Row by row, since a matrix product's rounding depends on the rows beside it.
        return np.vecdot(np.vecmat(rows, self.covariance), rows).astype(float)

    @cached_property
    def importances(self) -> Floats:
        """(n_columns,): the mean size of each column's points among the training rows."""
        ends = pairwise(self.basis.grid.starts.tolist())
        seen = (slice(start, stop - 1) for start, stop in ends)
        sizes, counts = np.abs(self.points), self.counts
        return np.array([sizes[own] @ counts[own] / (counts[own].sum() or 1) for own in seen])

    def rival_risks(self, located: Located) -> Floats:
        return expit(self.rival_baseline + located.values_of(self.rival_points).sum(axis=1))

    def curves(self, features: FeatureMap) -> Iterator[Curve]:
        grid = self.basis.grid
        for index, column in enumerate(features.columns):
            slots = grid.measured(index)
            with_blank = slice(slots.start, slots.stop + 1)
            points, counts = self.points[with_blank], self.counts[with_blank]
            if not counts[:-1].any():
                continue
            values = column.levels or grid.positions[slots].tolist()
            margins = Z * np.sqrt(self.basis.variances(index, self.covariance))
            found = zip(values, points.tolist(), margins.tolist(), strict=False)
            yield Curve(
                feature=column.name,
                type=column.type,
                points=tuple(CurvePoint(at, y, y - by, y + by) for at, y, by in found),
                flat_beyond=True,
                unmeasured=float(points[-1]),
                importance=float(self.importances[index]),
            )


@dataclass(frozen=True)
class Breakdown:
    """Some patients' log odds, taken apart. No row's bits depend on the rows beside it."""

    log_odds: Floats
    """(n_rows,)"""
    variance: Floats
    """(n_rows,): of the log odds."""
    points: Floats
    """(n_rows, n_columns)"""
    local_points: Floats
    """(n_rows, n_subpopulations): the change that each makes in the log odds."""
    memberships: Floats
    """The same shape, from 0 to 1."""
    influences: Floats
    """(n_rows, n_columns): the size of a column's points, mixed with its share in local rules."""


@dataclass(frozen=True)
class Risk:
    """Its functions take cells, (n_rows, n_columns)."""

    features: FeatureMap
    additive: Additive
    blanks: Blanks
    scaling: Scaling
    subpopulations: tuple[Subpopulation, ...]

    def log_odds(self, cells: Floats) -> Floats:
        step = max(1, BLOCK_CELLS // cells.shape[1])
        found = np.empty(len(cells))
        for start in range(0, len(cells), step):
            block = cells[start : start + step]
            found[start : start + step] = self._summed(self.points(block))
            if self.subpopulations:
                columns = self._columns(block)
                for local in self.subpopulations:
                    before = found[start : start + step]
                    mixed = local.mix(columns, expit(before))
                    before[:] = np.where(mixed.membership > 0, _logit(mixed.risks), before)
        return found

    def with_first(self, count: int) -> "Risk":
        """Return this risk with only its first sub-populations."""
        return replace(self, subpopulations=self.subpopulations[:count])

    def less_sure(self, factor: float) -> "Risk":
        """Return this risk with its curves' variance multiplied."""
        timing = self.timing and replace(self.timing, covariance=self.timing.covariance * factor)
        covariance = self.additive.covariance * np.float32(factor)
        return replace(self, additive=replace(self.additive, covariance=covariance, timing=timing))

    @property
    def timing(self) -> Timing | None:
        return self.additive.timing

    @property
    def times(self) -> Floats:
        """The times of a patient's curve. There are none without follow-up."""
        return self.timing.times if self.timing else np.zeros(0)

    def at(self, horizon: Horizon) -> "Risk":
        """Return the risk by another time, which the follow-up must have reached."""
        curves, timing = self.additive, self.timing
        assert timing is not None
        shift, covariance = float(timing.shifts([horizon.time])[0]), curves.covariance.copy()
        covariance[-1] = covariance[:, -1] = timing.covariances([horizon.time])[0]
        moved = replace(
            curves,
            baseline=curves.baseline + shift,
            rival_baseline=curves.rival_baseline + shift,
            covariance=covariance,
            timing=replace(timing, horizon=horizon),
        )
        return replace(self, additive=moved)

    def over_time(self, cells: Floats) -> tuple[Floats, Floats]:
        """Return the log odds by each of `times`, and their variance, (n_rows, n_times).

        Only the baseline moves, so bᵀCb changes only by C's last row and column.
        """
        located, curves, timing = self.locate(cells), self.additive, self.timing
        assert timing is not None
        changes = timing.covariances(timing.times) - timing.covariances([timing.horizon.time])
        added = 2 * np.matvec(changes[:, :-1], curves.basis.design(located)) + changes[:, -1]
        log_odds = self._summed(located.values_of(curves.points))[:, None]
        return log_odds + timing.shifts(timing.times), curves.variances(located)[:, None] + added

    def points(self, cells: Floats) -> Floats:
        return self.locate(cells).values_of(self.additive.points)

    def locate(self, cells: Floats) -> Located:
        return self.additive.basis.grid.locate(cells, self.blanks.limit)

    def breakdown(self, cells: Floats) -> Breakdown:
        """A sub-population's variance, JᵀCJ, joins that of the curves by the delta method."""
        located = self.locate(cells)
        points = located.values_of(self.additive.points)
        log_odds, variance = self._summed(points), self.additive.variances(located)
        influences = np.abs(points)
        local_points, memberships = np.zeros((2, len(cells), len(self.subpopulations)))
        for index, local in enumerate(self.subpopulations):
            columns, before = self._columns(cells), expit(log_odds)
            mixed = local.mix(columns, before)
            inside = memberships[:, index] = mixed.membership
            slopes = np.ascontiguousarray(local.jacobian(columns, before, mixed).T)
            own = np.vecdot(np.vecmat(slopes, np.asarray(local.covariance)), slopes)
            carried = ((1 - inside) * before * (1 - before)) ** 2 * variance
            spread = mixed.risks * (1 - mixed.risks) + SUREST
            variance = np.where(inside > 0, (carried + own) / spread**2, variance)
            after = np.where(inside > 0, _logit(mixed.risks), log_odds)
            local_points[:, index], log_odds = after - log_odds, after
            influences *= 1 - inside[:, None]
            for feature, slope in zip(local.support, local.slopes, strict=True):
                share = abs(slope) * (1 + np.abs(columns[feature]))
                influences[:, self.features.sources[feature]] += inside * share
        return Breakdown(log_odds, variance, points, local_points, memberships, influences)

    def if_known(self, cells: Floats, breakdown: Breakdown, threshold: float) -> list[IfKnown]:
        """Return what each row's blanks leave open."""
        whole = self.log_odds if self.subpopulations else None
        return self._imputer.if_known(cells, breakdown.points, breakdown.log_odds, threshold, whole)

    @property
    def importances(self) -> Floats:
        return self.additive.importances

    @cached_property
    def _imputer(self) -> Imputer:
        return Imputer(self.blanks, self.features, self.points)

    def _summed(self, points: Floats) -> Floats:
        return ordered_sum(points.T[self.features.by_name]) + self.additive.baseline

    def _columns(self, cells: Floats) -> Floats:
        return self.scaling.standardise(self.features.values(cells)).clip(-REACH, REACH).T


def _logit(risks: Floats) -> Floats:
    return logit(risks.clip(SUREST, 1 - SUREST))
