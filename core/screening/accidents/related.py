"""A column seen beside its relatives, as a perimeter is beside a radius.

Patients who are high in one are high in the others, and a wrong unit is in only one of them.
"""

import math

import numpy as np
from scipy.special import ndtri

from refclass.core.data.arrays import Bools, Floats
from refclass.core.screening.accidents.table import FALSE_ALARMS, Table, quartile_spread

SAMPLE = 2000  # rows
REACH = 3  # standard deviations, at which a relative's own slips and long tail are cut off
RIDGE = 0.05  # of a column's variance, so that near twins do not get huge opposite slopes


class Relatives:
    """A ridge regression of each positive column's logarithm on the others'.

    With P the inverse of the scores' second moments, column j's slope on k is −P[k, j] / P[j, j].
    """

    def __init__(self, table: Table) -> None:
        self.table, self.measurements = table, table.measurements()
        self.columns = [column for column in self.measurements if _is_size(table.ordered(column))]
        self._some = slice(None, None, len(table.cells) // SAMPLE + 1)
        self._scales = []
        for ordered in map(table.ordered, self.columns):
            logs = np.log(ordered[np.arange(1, 4) * len(ordered) // 4])
            self._scales.append((logs[1], quartile_spread(logs)))
        scores = self._sampled = self._scores(self._some)
        n_rows, width = scores.shape
        precision = np.linalg.inv(scores.T @ scores + (RIDGE * n_rows + width) * np.eye(width))
        self._slopes = (np.eye(width) - precision / precision.diagonal()).astype(np.float32)

    def residuals(self, column: int, sampled: bool = False) -> Floats:
        """Return the logarithms of one of `columns`, less what the others predict."""
        place, rows = self.columns.index(column), self._some if sampled else slice(None)
        predicted = (self._sampled if sampled else self._scores(rows)) @ self._slopes[:, place]
        return log_sizes(self.table.cells[rows, column]) - self._scales[place][1] * predicted

    def differ(self, column: int, rows: Bools) -> bool:
        """A slip falls on any patient, but one with a true extreme differs in others too."""
        scores, some = self._sampled[:, np.array(self.columns) != column], rows[self._some]
        if not scores.size or not some.any():
            return False
        gaps = np.abs(scores[some].mean(axis=0) - scores.mean(axis=0))
        by_chance = -ndtri(FALSE_ALARMS / len(gaps)) / math.sqrt(some.sum())
        return bool((gaps > max(by_chance, 0.5) * scores.std(axis=0)).any())

    def _scores(self, rows: slice) -> Floats:
        """Return standardised logarithms, (n_rows, n_relatives), and 0 for a blank."""
        cells = self.table.cells[rows]
        scores = np.empty((len(cells), len(self.columns)), np.float32, order="F")
        for score, column, (centre, spread) in zip(
            scores.T, self.columns, self._scales, strict=True
        ):
            score[:] = ((log_sizes(cells[:, column]) - centre) / spread).clip(-REACH, REACH)
        return np.nan_to_num(scores, copy=False)


def log_sizes(values: Floats) -> Floats:
    """Zero is zero in any unit, so it counts as a blank."""
    return np.asarray(np.log(np.abs(np.where(values == 0, np.nan, values))))


def _is_size(ordered: Floats) -> bool:
    low, high = ordered[len(ordered) // 4], ordered[3 * len(ordered) // 4]
    return bool(ordered[0] >= 0 and 0 < 1.001 * low < high)
