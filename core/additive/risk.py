"""The whole risk: the curves, and then each sub-population's term."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from refclass.core.additive.additive import Additive
from refclass.core.additive.blanks import Blanks, IfKnown, Imputer
from refclass.core.additive.grid import Located
from refclass.core.additive.local import REACH, Subpopulation, ordered_sum
from refclass.core.additive.timing import Timing
from refclass.core.data.arrays import Floats
from refclass.core.data.features import FeatureMap
from refclass.core.data.outcome import Horizon
from refclass.core.linear.scaling import Scaling

BLOCK_CELLS = 2**15  # at a time, so that they stay in the processor's cache
SUREST = 1e-12  # of a mixed risk, so that its log odds are finite


@dataclass(frozen=True)
class Parts:
    """One patient's log odds, taken apart."""

    log_odds: float
    variance: float
    points: Floats
    """(n_columns,)"""
    local_points: tuple[float, ...]
    """For each sub-population."""
    memberships: tuple[float, ...]
    influences: Floats
    """(n_columns,): each column's points, and its share in the local rules, as they are mixed."""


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
        return replace(self, additive=self.additive.less_sure(factor))

    @property
    def timing(self) -> Timing | None:
        return self.additive.timing

    @property
    def horizon(self) -> Horizon | None:
        return self.timing.horizon if self.timing else None

    @property
    def times(self) -> Floats:
        """The times of a patient's curve. There are none without follow-up."""
        return self.timing.times if self.timing else np.zeros(0)

    def at(self, horizon: Horizon) -> "Risk":
        """Return the risk by another time, or refuse one that the follow-up did not reach."""
        return replace(self, additive=self.additive.at(horizon))

    def over_time(self, cells: Floats, times: Floats | None = None) -> tuple[Floats, Floats]:
        """Return the log odds of the event by each time, and their variance, (n_rows, n_times)."""
        located, additive = self.locate(cells), self.additive
        shifts, changes = additive.changes_over_time(
            located, self.times if times is None else times
        )
        log_odds = self._summed(located.values_of(additive.points))
        return log_odds[:, None] + shifts, additive.variances(located)[:, None] + changes

    def points(self, cells: Floats) -> Floats:
        return self.locate(cells).values_of(self.additive.points)

    def locate(self, cells: Floats) -> Located:
        return self.additive.basis.grid.locate(cells, self.blanks.limit)

    def breakdown(self, cells: Floats) -> Breakdown:
        """A sub-population's variance joins that of the curves by the delta method."""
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

    def parts(self, patient: Floats) -> Parts:
        found = self.breakdown(patient[None])
        return Parts(
            float(found.log_odds[0]),
            float(found.variance[0]),
            found.points[0],
            tuple(found.local_points[0].tolist()),
            tuple(found.memberships[0].tolist()),
            found.influences[0],
        )

    @cached_property
    def _imputer(self) -> Imputer:
        return Imputer(self.blanks, self.features, self.points)

    @cached_property
    def drawn_points(self) -> Floats:
        """The points of the patients that stand in for blanks."""
        return self.points(self.blanks.draws)

    def _summed(self, points: Floats) -> Floats:
        return ordered_sum(points.T[self.features.by_name]) + self.additive.baseline

    def _columns(self, cells: Floats) -> Floats:
        return self.scaling.standardise(self.features.values(cells)).clip(-REACH, REACH).T


def _logit(risks: Floats) -> Floats:
    return logit(risks.clip(SUREST, 1 - SUREST))
