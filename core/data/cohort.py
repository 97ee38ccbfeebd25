"""A training table, as the learners take it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.features import FeatureMap
from refclass.core.data.outcome import Outcome


@dataclass(frozen=True)
class Cohort:
    """A training table, read."""

    features: FeatureMap
    cells: Floats
    """(n_rows, n_columns)"""
    outcome: Outcome
    negative_label: str
    positive_label: str
    target: str = "outcome"
    """The name of the outcome's column."""

    def with_weights(self, weights: Floats) -> Self:
        return replace(self, outcome=self.outcome.with_weights(weights))

    def take(self, rows: Ints | Bools | slice) -> Self:
        return replace(self, cells=self.cells[rows], outcome=self.outcome.take(rows))

    def table(self) -> pd.DataFrame:
        """Return the cells by column name, as floats and categoricals."""
        columns = {
            column.name: cells
            if column.type == "number"
            else pd.Categorical.from_codes(
                np.nan_to_num(cells, nan=-1).astype(int), pd.Index(column.levels)
            )
            for column, cells in zip(self.features.columns, self.cells.T, strict=True)
        }
        return pd.DataFrame(columns, copy=False)
