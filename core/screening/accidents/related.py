"""A column seen beside its relatives, as a perimeter is beside a radius.

Patients who are high in one are high in the others, and a wrong unit is in only one of them.
"""

from functools import cached_property

import numpy as np

from refclass.core.data.arrays import Floats
from refclass.core.screening.accidents.table import NORMAL_IQR, Table

SAMPLE = 2000  # rows
REACH = 3  # standard deviations, at which a relative's own slips and long tail are cut off
RIDGE = 0.05  # of a column's variance, so that near twins do not get huge opposite slopes


class Relatives:
    """A ridge regression of each positive column's logarithm on the others'.

    With P the inverse of the scores' second moments, column j's slope on k is −P[k, j] / P[j, j].
    """

    def __init__(self, table: Table, columns: list[int]) -> None:
        self.table = table
        self.columns = [column for column in columns if _is_size(table.ordered(column))]
        quartiles = np.log([_quartiles(table.ordered(column)) for column in self.columns])
        low, self._centres, high = quartiles.reshape(-1, 3).T
        self._spreads = (high - low) / NORMAL_IQR
        self.some = slice(None, None, len(table.cells) // SAMPLE + 1)

    def residuals(self, column: int, sampled: bool = False) -> Floats | None:
        """Return a column's logarithms less what the others predict, if it is always positive."""
        if column not in self.columns:
            return None
        place = self.columns.index(column)
        scores = self.sampled_scores if sampled else self._all_scores
        own = log_sizes(self.table.cells[self.some if sampled else slice(None), column])
        return np.asarray(own - self._spreads[place] * (scores @ self._slopes[:, place]))

    def narrows(self, column: int) -> bool:
        """Return whether the relatives explain a third of a column's variance, or more."""
        place, scores = self.columns.index(column), self.sampled_scores
        return bool(np.var(scores @ self._slopes[:, place]) > np.var(scores[:, place]) / 3)

    @cached_property
    def sampled_scores(self) -> Floats:
        """(n_sampled, n_relatives): standardised logarithms, and 0 for a blank."""
        return self._scores(self.some)

    @cached_property
    def _all_scores(self) -> Floats:
        return self._scores(slice(None))

    def _scores(self, rows: slice) -> Floats:
        cells = self.table.cells[rows]
        scores = np.empty((len(cells), len(self.columns)), np.float32, order="F")
        for place, column in enumerate(self.columns):
            standard = (log_sizes(cells[:, column]) - self._centres[place]) / self._spreads[place]
            scores[:, place] = standard.clip(-REACH, REACH)
        return np.nan_to_num(scores, copy=False)

    @cached_property
    def _slopes(self) -> Floats:
        scores = self.sampled_scores
        n_rows, width = scores.shape
        precision = np.linalg.inv(scores.T @ scores + (RIDGE * n_rows + width) * np.eye(width))
        return (np.eye(width) - precision / precision.diagonal()).astype(np.float32)


def log_sizes(values: Floats) -> Floats:
    """Zero is zero in any unit, so it counts as a blank."""
    return np.log(np.abs(np.where(values == 0, np.nan, values)))


def _is_size(ordered: Floats) -> bool:
    low, _, high = _quartiles(ordered)
    return bool(ordered[0] >= 0 and 0 < 1.001 * low < high)


def _quartiles(ordered: Floats) -> Floats:
    return ordered[np.arange(1, 4) * len(ordered) // 4]
