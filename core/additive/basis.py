"""The few functions from which each column's curve is built."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from refclass.core.additive.grid import Grid, Located
from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.columns import Column
from refclass.core.data.features import FeatureMap

SINES = 5
LEAST_BLANKS = 5  # fewer cannot show what being unmeasured means
MOST_BENDING = 64  # numbers; on a wider table, the rest get one line, or the fit would take minutes
BLOCK_ROWS = 512  # at a time, so that the indices stay in the processor's cache


class Family(IntEnum):
    """Functions of one family share a prior."""

    LINEAR = 0
    SMOOTH = 1
    MISSING_INDICATOR = 2


@dataclass(frozen=True)
class Basis:
    """Functions in the order of their columns' names. Each averages 0 where there is a value."""

    grid: Grid
    columns: Ints
    """(n_functions,): the column of each."""
    families: Ints
    """(n_functions,)"""
    tabulated: Floats
    """Each function at its column's slots, one after another."""

    def design(self, located: Located) -> Floats:
        """Return every function at every row, (n_rows, n_functions), as float32."""
        found = np.empty((len(located.slots), len(self.columns)), np.float32)
        for start in range(0, len(found), BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            places = located.slots[block][:, self.columns] + self._offsets
            fractions = located.fractions[block].astype(np.float32)[:, self.columns]
            found[block] = self._values[places] + fractions * self._rises[places]
        return found

    def combine(self, coefficients: Floats) -> Floats:
        """Return the sum of the functions times their coefficients, (n_slots,)."""
        slots = np.arange(len(self.tabulated)) - np.repeat(self._offsets, self._sizes)
        parts = self.tabulated * np.repeat(coefficients, self._sizes)
        return np.bincount(slots, parts, self.grid.starts[-1]).astype(float)

    def variances(self, column: int, covariance: Floats) -> Floats:
        """Return the variance of one column's curve at each of its slots."""
        own = np.flatnonzero(self.columns == column)
        slots = np.arange(*self.grid.starts[column : column + 2])
        table = self.tabulated[slots[:, None] + self._offsets[own]]
        return np.vecdot(table @ covariance[np.ix_(own, own)], table).clip(0)

    @cached_property
    def _sizes(self) -> Ints:
        return np.diff(self.grid.starts)[self.columns]

    @cached_property
    def _offsets(self) -> Ints:
        """From a slot to its place in `tabulated`, (n_functions,)."""
        return np.cumsum(self._sizes) - self._sizes - self.grid.starts[self.columns]

    @cached_property
    def _values(self) -> Floats:
        return self.tabulated.astype(np.float32)

    @cached_property
    def _rises(self) -> Floats:
        return np.diff(self._values, append=np.float32(0))


def slot_totals(grid: Grid, located: Located, amounts: Floats) -> Floats:
    """Share each row's amount, (n_rows,), between the slots on either side of its cells."""
    above = located.fractions * amounts[:, None]
    below, slots = amounts[:, None] - above, located.slots.ravel()
    totals = np.bincount(slots, below.ravel(), grid.starts[-1]).astype(float)
    totals[1:] += np.bincount(slots, above.ravel(), grid.starts[-1])[:-1]
    return totals


def learn_basis(features: FeatureMap, grid: Grid, counts: Floats, cases: Floats) -> Basis:
    """counts, cases: (n_slots,), the `slot_totals` of all rows and of the positive ones."""
    bending = _bending(features, grid, counts, cases)
    columns, families = [], []
    tabulated: list[Floats] = [np.zeros(0)]
    smooths: Floats
    for index in features.by_name.tolist():
        column, slots = features.columns[index], grid.measured(index)
        own, blanks = counts[slots], counts[slots.stop]
        if not own.any():
            continue
        if column.type == "category":
            lines, smooths = _indicators(own), np.zeros((0, len(own)))
        else:
            lines, smooths = _linear_and_smooth(column, grid.positions[slots], own, bending[index])
        functions = np.vstack([lines, smooths])
        functions = np.pad(functions - functions @ own[:, None] / own.sum(), ((0, 0), (0, 2)))
        missing = np.zeros((int(min(blanks, own.sum()) >= LEAST_BLANKS), len(own) + 2))
        missing[:, -2] = 2
        tabulated += [functions.ravel(), missing.ravel()]
        families += np.repeat(list(Family), [len(lines), len(smooths), len(missing)]).tolist()
        columns += [index] * (len(functions) + len(missing))
    return Basis(grid, np.array(columns, int), np.array(families, int), np.concatenate(tabulated))


def _indicators(counts: Floats) -> Floats:
    """One for each level that occurs. Of two levels, one says it all."""
    functions = np.eye(len(counts))[counts > 0]
    return np.sqrt(2) * functions if len(functions) > 2 else 2 * functions[1:]


def _linear_and_smooth(
    column: Column, knots: Floats, counts: Floats, bending: bool
) -> tuple[Floats, Floats]:
    """Return a number's functions of both families. Each is (n_functions, n_knots).

    The lines are the value and its normal score. With t for that score scaled from 0 to 1, the
    smooth ones are sin(kπt) / k^1.5, so that a ridge on them is a penalty on roughness.
    """
    sign, none = -1 if column.direction == "decreasing" else 1, np.zeros((0, len(knots)))
    if len(knots) < 3:
        return sign * 2 * np.eye(len(knots))[1:], none
    shares = counts / counts.sum()
    scores = ndtri((np.cumsum(shares) - shares / 2).clip(1e-9, 1 - 1e-9))
    lines = np.array([(knots - knots[0]) / (knots[-1] - knots[0]), scores])
    lines /= np.sqrt((lines - lines @ shares[:, None]) ** 2 @ shares[:, None]) + 1e-12
    if not bending:
        return sign * lines[1:], none
    along = (scores - scores[0]) / (scores[-1] - scores[0])
    orders = np.arange(1, min(SINES, len(knots) - 2) + 1)[:, None]
    if column.direction:  # ramps only rise, so weights of one sign keep the declared order
        smooths = (along * (len(orders) + 1) - np.arange(len(orders) + 1)[:, None]).clip(0, 1)
    else:
        smooths = np.sin(np.pi * orders * along) / orders**1.5
    return sign * lines / np.sqrt(2), sign * smooths


def _bending(features: FeatureMap, grid: Grid, counts: Floats, cases: Floats) -> Bools:
    """Return which numbers may bend: those with the most Σ (cases − expected)² / rows by knot."""
    chi_squares = (cases - counts * cases.sum() / counts.sum()) ** 2 / (counts + 1)
    strengths = np.add.reduceat(chi_squares, grid.starts[:-1])
    strengths[[column.type != "number" for column in features.columns]] = 0
    return strengths >= np.sort(strengths)[-MOST_BENDING:][0]
