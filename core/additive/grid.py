"""Where each cell falls among its column's knots or levels.

All columns share one run of *slots*. A column has a slot for each knot or level, then one for a
blank cell, and then one that earns nothing, for a level that training never saw. A function of a
column is a value for each of its slots, joined by straight lines between knots.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.features import FeatureMap

KNOTS = 15
TAIL = 0.005  # of the rows on each side, and two at least, lie where the curve is flat
FARTHEST = 1e300  # knots stop here, so that differences between them stay finite


@dataclass(frozen=True)
class Located:
    slots: Ints
    """(n_rows, n_columns)"""
    fractions: Floats
    """The same shape: how far each cell lies towards the next knot."""

    def values_of(self, function: Floats) -> Floats:
        """Return a function, (n_slots,), at each cell."""
        below = function[self.slots]
        return below + self.fractions * (function[self.slots + (self.fractions > 0)] - below)


@dataclass(frozen=True)
class Grid:
    knots: Floats
    """(KNOTS, n_columns), rising and then NaN. A category has none."""
    starts: Ints
    """(n_columns + 1,): each column's first slot."""

    def locate(self, cells: Floats, blank_limit: float = np.inf) -> Located:
        """cells: (n_rows, n_columns). From `blank_limit` blanks, a row's blanks earn nothing."""
        bounded = np.fmin(np.fmax(cells, self._lowest), self._highest)
        passed = np.add.reduce(bounded >= self.knots[1:, None], axis=0, dtype=np.uint8)
        slots = self.starts[:-1] + np.where(self._ordered, passed, bounded).astype(np.intp)
        fractions = (bounded - self.positions[slots]) / self._widths[slots]
        if not self._all_ordered:
            slots = np.where((cells < 0) & ~self._ordered, self.starts[1:] - 1, slots)
        if (blank := np.isnan(cells)).any():
            unfilled = np.count_nonzero(blank, axis=1, keepdims=True) >= blank_limit
            slots = np.where(blank, self.starts[1:] - 2 + unfilled, slots)
        return Located(slots, fractions)

    def measured(self, column: int) -> slice:
        """Return the slots of a column's knots or levels."""
        return slice(int(self.starts[column]), int(self.starts[column + 1]) - 2)

    @cached_property
    def positions(self) -> Floats:
        """(n_slots,): the cell that each slot stands for."""
        found = np.zeros(self.starts[-1])
        for column, knots in enumerate(self.knots.T):
            own = found[self.measured(column)]
            own[:] = knots[: len(own)] if self._ordered[column] else np.arange(len(own))
        return found

    @cached_property
    def _widths(self) -> Floats:
        widths = np.diff(self.positions, append=0)
        return np.where(widths > 0, widths, 1)

    @cached_property
    def _ordered(self) -> Bools:
        return ~np.isnan(self.knots[0])

    @cached_property
    def _all_ordered(self) -> bool:
        return bool(self._ordered.all())

    @cached_property
    def _lowest(self) -> Floats:
        return self.positions[self.starts[:-1]]

    @cached_property
    def _highest(self) -> Floats:
        return self.positions[self.starts[1:] - 3]


def learn_grid(features: FeatureMap, cells: Floats, weights: Floats) -> Grid:
    """cells: (n_rows, n_columns). weights: (n_rows,), above 0."""
    knots, sizes = np.full((KNOTS, cells.shape[1]), np.nan), []
    for index, (column, values) in enumerate(zip(features.columns, cells.T, strict=True)):
        known, size = ~np.isnan(values), max(len(column.levels), 1)
        if column.type == "number":
            found = _knots(values[known], weights[known]) if known.any() else np.zeros(1)
            knots[: len(found), index], size = found, len(found)
        sizes.append(size + 2)
    return Grid(knots, np.cumsum([0, *sizes]))


def _knots(values: Floats, weights: Floats) -> Floats:
    """Return quantiles at even steps of the normal score, which resolves the tails."""
    distinct, codes = np.unique(values.clip(-FARTHEST, FARTHEST), return_inverse=True)
    reached = np.cumsum(np.bincount(codes, weights)) / weights.sum()
    reach = -ndtri(min(max(TAIL, 2 / weights.sum()), 0.25))
    chosen = np.unique(np.searchsorted(reached, ndtr(np.linspace(-reach, reach, KNOTS)) + 1e-9))
    if len(chosen) == 1:  # a rare flag lies wholly in the tail
        chosen = np.unique((chosen + np.arange(-1, 2)).clip(0, len(distinct) - 1))
    return distinct[chosen]
