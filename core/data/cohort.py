"""A training table, as the learners take it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.features import FeatureMap


@dataclass(frozen=True)
class Cohort:
    """A training table, read."""

    features: FeatureMap
    cells: Floats
    """(n_rows, n_columns)"""
    outcome: Bools
    """(n_rows,), true for the positive label."""
    negative_label: str
    positive_label: str
    weights: Floats | None = None
    """(n_rows,): how many patients each row stands for. None if each stands for one."""
    target: str = "outcome"
    """The name of the outcome's column."""

    @property
    def is_weighted(self) -> bool:
        """Whether the rows that count stand for different numbers of patients."""
        return self.weights is not None and len(np.unique(self.weights[self.weights > 0])) > 1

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
