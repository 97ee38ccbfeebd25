"""A training table, as the learners take it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.declarations import Declaration
from refclass.core.data.features import FeatureMap, learn_features, without_rare_levels
from refclass.core.data.outcome import Outcome
from refclass.core.notices import Notice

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


def read_cohort(
    table: pd.DataFrame,
    declarations: Mapping[str, Declaration],
    outcome: Outcome,
    negative_label: str,
    positive_label: str,
    target: str,
) -> tuple[Cohort, list[Notice]]:
    """Return a training table's cohort, and a warning for each column that lost rare levels."""
    learnt = learn_features(table, declarations)
    features, cells, notices = without_rare_levels(*learnt, outcome.patient_codes)
    return Cohort(features, cells, outcome, negative_label, positive_label, target), notices
