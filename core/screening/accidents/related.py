"""A column seen beside its closest relative, as a perimeter is beside a radius.

Patients who are high in one are high in the other, and a wrong unit is in only one of them.
"""

import numpy as np
import pandas as pd

from refclass.core.data.arrays import Floats
from refclass.core.screening.accidents.table import Table

CLOSE = 0.7  # a rank correlation; with less, a relative narrows a column by under a third
SAMPLE = 500  # rows


class Relatives:
    def __init__(self, table: Table, columns: list[int]) -> None:
        self.table = table
        sample = table.cells[:: len(table.cells) // SAMPLE + 1]
        self.columns = [column for column in columns if _is_size(table.ordered(column))]
        ranks = np.nan_to_num(pd.DataFrame(sample[:, self.columns]).rank(pct=True) - 0.5)
        ranks /= np.linalg.norm(ranks, axis=0) + 1e-12
        self.correlations = ranks.T @ ranks
        np.fill_diagonal(self.correlations, 0)

    def residuals(self, column: int, rows: slice = slice(None)) -> Floats | None:
        """Return a column's logarithms less what its relative predicts, if it has a relative."""
        if column not in self.columns:
            return None
        correlations = self.correlations[self.columns.index(column)]
        nearest = int(np.abs(correlations).argmax())
        if abs(correlations[nearest]) < CLOSE:
            return None
        relative = self.columns[nearest]
        slope = correlations[nearest] * self._width(column) / self._width(relative)
        own, theirs = (log_sizes(self.table.cells[rows, index]) for index in (column, relative))
        return np.asarray(own - slope * theirs)

    def _width(self, column: int) -> float:
        low, high = _quartiles(self.table.ordered(column))
        return float(np.log(high) - np.log(low))


def log_sizes(values: Floats) -> Floats:
    """Zero is zero in any unit, so it counts as a blank."""
    return np.log(np.abs(np.where(values == 0, np.nan, values)))


def _is_size(ordered: Floats) -> bool:
    low, high = _quartiles(ordered)
    return bool(ordered[0] >= 0 and 0 < 1.001 * low < high)


def _quartiles(ordered: Floats) -> Floats:
    return ordered[[len(ordered) // 4, 3 * len(ordered) // 4]]
