"""Centring and scaling by statistics that a minority of rows cannot move far."""

from dataclasses import dataclass

import numpy as np

from refclass.core.data.arrays import Bools, Floats
from refclass.core.linear.moments import blocks

FARTHEST = 1e12  # robust deviations; further cells stop here, so that their squares stay finite
HAIR = 0.1  # of a yes/no column's step
ABSURD = 1e30  # no measurement is this large, in any unit


@dataclass(frozen=True)
class Scale:
    """Each feature's centre and spread, (n_features,)."""

    centres: Floats
    spreads: Floats

    def of(self, feature: int) -> "Scale":
        return Scale(self.centres[feature], self.spreads[feature])

    def deviations(self, values: Floats) -> Floats:
        """Return how many spreads each of values, (n_rows, n_features), is from its centre."""
        with np.errstate(over="ignore"):
            deviations = values - self.centres
            deviations /= self.spreads
        return np.clip(deviations, -FARTHEST, FARTHEST, out=deviations)

    def compact_deviations(self, values: Floats) -> Floats:
        """Return `deviations` as float32."""
        compact = np.empty(values.shape, np.float32)
        for block in blocks(len(values)):
            compact[block] = self.deviations(values[block])
        return compact


def robust_scale(values: Floats, among: Bools | None = None, rough: Scale | None = None) -> Scale:
    """Return each feature's median, and the median of its non-zero distances from that.

    among: the rows to use. A feature that is constant on them keeps its `rough` spread.
    """
    centres, spreads = np.empty((2, values.shape[1]))
    for index, column in enumerate(values.T):
        halves = (column if among is None else column[among]) / 2  # so that no difference overflows
        centre = _median(halves)
        distances = np.abs(halves - centre)
        centres[index] = 2 * centre
        if distances.any():
            spreads[index] = _spread(distances[distances > 0], len(distances))
        else:
            spreads[index] = rough.spreads[index] if rough else 1.0
    return Scale(centres, spreads)


def _spread(moved: Floats, n_rows: int) -> float:
    """moved: half of each non-zero distance."""
    half = _median(moved)
    # In a column that is nearly all zeros, a few absurd cells are most of the rest.
    if half > ABSURD > moved.min():
        half = _median(moved[moved < ABSURD])
    # Likewise, cells a hair off zero would make a rare flag's ones look far out.
    if len(moved) < n_rows / 2:
        steps, counts = np.unique(moved, return_counts=True)
        if counts.max() > 1 and half < HAIR * (commonest := float(steps[counts.argmax()])):
            half = commonest
    return min(2 * half, float(np.finfo(float).max))


def _median(numbers: Floats) -> float:
    """The lower median, which is a value that the column has."""
    middle = (len(numbers) - 1) // 2
    return float(np.partition(numbers, middle)[middle])
