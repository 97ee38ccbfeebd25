"""The whole risk: the curves, and then each sub-population's term."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from refclass.core.additive.additive import Additive
from refclass.core.additive.blanks import Blanks
from refclass.core.additive.grid import Located
from refclass.core.additive.local import REACH, Subpopulation, ordered_sum
from refclass.core.data.arrays import Floats
from refclass.core.data.features import FeatureMap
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
class Risk:
    """Its functions take cells, (n_rows, n_columns), or one patient's, (n_columns,)."""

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
        additive = replace(self.additive, covariance=self.additive.covariance * np.float32(factor))
        return replace(self, additive=additive)

    def points(self, cells: Floats) -> Floats:
        return self.locate(cells).values_of(self.additive.points)

    def locate(self, cells: Floats) -> Located:
        return self.additive.basis.grid.locate(cells, self.blanks.limit)

    def parts(self, patient: Floats) -> Parts:
        located = self.locate(patient[None])
        points = located.values_of(self.additive.points)
        log_odds, variance = self._summed(points), self.additive.variance(located)
        influences, local_points, memberships = points[0], [], []
        for local in self.subpopulations:
            columns, before = self._columns(patient[None]), expit(log_odds)
            mixed = local.mix(columns, before)
            inside, earlier = float(mixed.membership[0]), float(log_odds[0])
            if inside:
                log_odds, slopes = _logit(mixed.risks), local.jacobian(columns, before, mixed)[:, 0]
                carried = float((1 - inside) * before[0] * (1 - before[0])) ** 2 * variance
                spread = float(mixed.risks[0] * (1 - mixed.risks[0])) + SUREST
                variance = (carried + slopes @ np.asarray(local.covariance) @ slopes) / spread**2
                own = np.abs(local.slopes) * (1 + np.abs(columns[local.support, 0]))
                sources = self.features.sources[local.support]
                shares = np.bincount(sources, own, len(patient))
                influences = (1 - inside) * np.abs(influences) + inside * shares
            local_points.append(float(log_odds[0]) - earlier)
            memberships.append(inside)
        return Parts(
            float(log_odds[0]),
            float(variance),
            points[0],
            tuple(local_points),
            tuple(memberships),
            np.abs(influences),
        )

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
