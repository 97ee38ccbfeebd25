"""What one patient's risk does as one column's value is changed, with all else as it is."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from refclass.core.additive.grid import FARTHEST
from refclass.core.additive.local import REACH
from refclass.core.additive.risk import Risk
from refclass.core.data.arrays import Floats

SUBDIVISIONS = 8  # between knots, where a sub-population may bend the risk
REFINEMENT = 64  # further ones, between the two that hold such a tipping point

Point = tuple[float, float]
"""A value, and its margin: the log odds less those of the decision threshold."""


@dataclass(frozen=True)
class Sweep:
    values: list[float]
    """Rising. For so few, lists are faster than arrays."""
    margins: list[float]

    def crossings(self, start: Point, downwards: bool) -> list[tuple[Point, Point]]:
        """Walk from a point, and return those on either side of each change of sign."""
        points = list(zip(self.values, self.margins, strict=True))
        if downwards:
            walk = points[: bisect_left(self.values, start[0])][::-1]
        else:
            walk = points[bisect_right(self.values, start[0]) :]
        steps = pairwise([start, *walk])
        return [(near, far) for near, far in steps if (near[1] >= 0) != (far[1] >= 0)]


class Sweeper:
    def __init__(self, risk: Risk, cut: float) -> None:
        """cut: the decision threshold, in log odds."""
        self._risk, self._cut, self._local = risk, cut, bool(risk.subpopulations)

    def _sweep(self, column: int, patient: Floats, rest: float) -> Sweep:
        """Return the margins over a number's training range. rest: the margin, less its points."""
        knots, points = self._curves[column]
        if not self._local:
            return Sweep(knots, [earned + rest for earned in points])
        low, high = self._ranges[column]  # a local rule goes on where the curve is flat
        knots = sorted({low, *knots, high})
        places = np.arange((len(knots) - 1) * SUBDIVISIONS + 1) / SUBDIVISIONS
        values = np.interp(places, np.arange(len(knots)), knots)
        return Sweep(values.tolist(), self.margins(column, patient, values).tolist())

    def windows(
        self, column: int, patient: Floats, points: float, margin: float
    ) -> Iterator[tuple[float | None, float | None]]:
        """Yield the ends of each range of a number that gives the other prediction.

        points, margin: the patient's own, in that column and in all.
        """
        sweep = self._sweep(column, patient, margin - points)
        if min(sweep.margins) >= 0 if margin >= 0 else max(sweep.margins) < 0:  # as for most
            return
        low, high = self._flat_beyond[column] if self._local else (-FARTHEST, FARTHEST)
        start = min(max(float(patient[column]), low), high), margin
        for downwards in (True, False):
            ends = [self.root(column, patient, *pair) for pair in sweep.crossings(start, downwards)]
            for near, far in zip(ends[::2], [*ends[1::2], None], strict=False):
                yield (far, near) if downwards else (near, far)

    def root(self, column: int, patient: Floats, near: Point, far: Point) -> float:
        """Return where the margin is 0, between two points on either side of that."""
        if self._local:
            values = np.linspace(near[0], far[0], REFINEMENT + 1)
            margins = np.r_[near[1], self.margins(column, patient, values[1:-1]), far[1]]
            first = int(((margins >= 0) != (near[1] >= 0)).argmax())
            near, far = ((float(values[at]), float(margins[at])) for at in (first - 1, first))
        return near[0] + (far[0] - near[0]) * (near[1] / (near[1] - far[1]))

    def margins(self, column: int, patient: Floats, values: Floats) -> Floats:
        variants = np.tile(patient, (len(values), 1))
        variants[:, column] = values
        return self._risk.log_odds(variants) - self._cut

    @cached_property
    def _curves(self) -> list[tuple[list[float], list[float]]]:
        """Each column's knots and points."""
        grid, points = self._risk.additive.basis.grid, self._risk.additive.points
        slots = map(grid.measured, range(len(self._risk.features.columns)))
        return [(grid.positions[own].tolist(), points[own].tolist()) for own in slots]

    @cached_property
    def _ranges(self) -> list[list[float]]:
        """Rounded outward, since each exact end was one patient's value."""
        rounded = (column.rounded() for column in self._risk.features.columns)
        ends = [(column.low or 0, column.high or 0) for column in rounded]
        return list(np.clip(ends, -FARTHEST, FARTHEST).tolist())

    @cached_property
    def _flat_beyond(self) -> dict[int, tuple[float, float]]:
        """For each number, the values past which neither its curve nor a local rule moves."""
        found, scaling = {}, self._risk.scaling
        places = zip(scaling.centres.tolist(), scaling.factors.tolist(), strict=True)
        for feature, (centre, factor) in zip(self._risk.features.features, places, strict=True):
            if feature.kind == "number":
                low, high = self._ranges[feature.column]
                reach = REACH / factor if factor else 0
                low, high = min(low, centre - reach), max(high, centre + reach)
                found[feature.column] = max(low, -FARTHEST), min(high, FARTHEST)
        return found
