"""Log odds that are a baseline plus one curve for each column."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from refclass.core.additive.basis import Basis
from refclass.core.additive.curves import Curve, CurvePoint
from refclass.core.additive.grid import Located
from refclass.core.additive.timing import Timing
from refclass.core.data.arrays import Floats
from refclass.core.data.features import FeatureMap
from refclass.core.data.outcome import Horizon
from refclass.core.metrics.intervals import Z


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
    """With its baseline, the list's best rule on the whole table."""
    timing: Timing | None = None
    """With follow-up, the baseline at every time. The other fields are for its horizon."""

    def at(self, horizon: Horizon) -> Self:
        """Return the same curves, with the baseline of another time."""
        assert self.timing is not None
        self.timing.check(horizon)
        shift, covariance = float(self._shifts([horizon.time])[0]), self.covariance.copy()
        covariance[-1] = covariance[:, -1] = self.timing.covariances([horizon.time])[0]
        return replace(
            self,
            baseline=self.baseline + shift,
            rival_baseline=self.rival_baseline + shift,
            covariance=covariance,
            timing=replace(self.timing, horizon=horizon),
        )

    def less_sure(self, factor: float) -> Self:
        """Return this with every variance multiplied."""
        timing = self.timing and replace(self.timing, covariance=self.timing.covariance * factor)
        return replace(self, covariance=self.covariance * np.float32(factor), timing=timing)

    def changes_over_time(self, located: Located, times: Floats) -> tuple[Floats, Floats]:
        """Return what each time adds to the log odds at the horizon, and to each row's variance."""
        assert self.timing is not None
        covariances = self.timing.covariances(np.append(times, self.timing.horizon.time))
        changes, design = covariances[:-1] - covariances[-1], self.basis.design(located)
        return self._shifts(times), 2 * np.matvec(changes[:, :-1], design) + changes[:, -1]

    def _shifts(self, times: ArrayLike) -> Floats:
        assert self.timing is not None
        baselines = self.timing.baseline(np.append(times, self.timing.horizon.time))
        return baselines[:-1] - baselines[-1]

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
            reaches = Z * np.sqrt(self.basis.variances(index, self.covariance))
            found = zip(values, points.tolist(), reaches.tolist(), strict=False)
            yield Curve(
                feature=column.name,
                type=column.type,
                points=tuple(CurvePoint(at, y, y - reach, y + reach) for at, y, reach in found),
                flat_beyond=True,
                unmeasured=float(points[-1]),
                importance=float(self.importances[index]),
            )
