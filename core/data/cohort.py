"""A training table, as the learners take it."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.features import FeatureMap
from refclass.core.data.outcome import Outcome

NO_EVENT = "no event"  # the negative label of follow-up; "censored" is no prediction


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
    target_label: str | None = None
    """What that column was declared to mean."""

    def with_weights(self, weights: Floats) -> Self:
        return replace(self, outcome=self.outcome.with_weights(weights))

    def take(self, rows: Ints | Bools | slice) -> Self:
        return replace(self, cells=self.cells[rows], outcome=self.outcome.take(rows))

    def read_by(self, features: FeatureMap) -> Self:
        """Return the table as a model reads it that has some of its columns, and more codes."""
        if features is self.features:
            return self
        places = {column.name: place for place, column in enumerate(self.features.columns)}
        kept = [places[column.name] for column in features.columns]
        cells = self.cells if kept == list(places.values()) else self.cells[:, kept]
        for index, (column, place) in enumerate(zip(features.columns, kept, strict=True)):
            if column.missing_values != self.features.columns[place].missing_values:
                cells = cells.copy() if cells is self.cells else cells
                cells[:, index] = column.read_all(pd.Series(cells[:, index]))
        return replace(self, features=features, cells=cells)
