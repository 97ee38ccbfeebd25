"""From a table's columns to the matrix that the learners see.

A table is first read into *cells*, (n_rows, n_columns): numbers, level indices and NaN for missing.
Cells expand into *values*, (n_rows, n_features): what each term of a halfspace multiplies.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from refclass.core.data import cautions
from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.columns import SELDOM_MISSING, Column, Declaration, learn_column
from refclass.core.notices import InputError, Notice, unknown_column

TermKind = Literal["number", "level", "missing"]

MOST_UNKNOWN_NAMES = 20  # each costs a search for the nearest known one


@dataclass(frozen=True)
class Feature:
    """A number, one level of a category, or the flag that a column is missing."""

    column: int
    kind: TermKind
    level: int | None
    fill: float
    """The typical value: the training median, or a share. It stands in for a missing cell."""


@dataclass(frozen=True)
class FeatureMap:
    """A model's columns, in the table's order, and its features, in the order of their names.

    So the order of a table's columns changes nothing that a learner sees.
    """

    columns: tuple[Column, ...]
    features: tuple[Feature, ...]

    def read_table(self, table: pd.DataFrame) -> Floats:
        """Return the cells of a table that has the model's columns."""
        return _read_table(self.columns, table)

    def read_patient(self, patient: Mapping[str, Any], ignored: Collection[str] = ()) -> Floats:
        """Return one patient's cells, (n_columns,), or refuse every bad field at once.

        ignored: the dataset's other columns, which a patient may carry.
        """
        unknown = [str(name) for name in patient if name not in self._names and name not in ignored]
        unread = [
            unknown_column(name, self._names, name[:80]) for name in unknown[:MOST_UNKNOWN_NAMES]
        ]
        cells, forbidden = [], []
        for column in self.columns:
            try:
                cells.append(column.read(patient.get(column.name)))
            except InputError as fault:
                unread.append(fault)
                continue
            try:
                column.check(cells[-1])
            except InputError as fault:
                forbidden.append(fault)
        if unread or forbidden:
            raise InputError.of_all(unread + forbidden)
        if all(map(math.isnan, cells)):
            example = self.columns[0].name
            message = f"The patient has no values. Give at least one, such as '{example}'."
            raise InputError("empty_patient", message)
        return np.array(cells)

    def values(self, cells: Floats) -> Floats:
        """Expand cells, (..., n_columns), into values, (..., n_features)."""
        values = np.take(cells, self.sources, axis=-1)
        absent = np.isnan(values)
        (levels, codes), flags = self._levels, self._flags
        if len(levels):
            values[..., levels] = values[..., levels] == codes
        np.copyto(values, self.fills, where=absent)
        if len(flags):
            values[..., flags] = absent[..., flags]
        return values

    def assumed(self, cells: Floats) -> Bools:
        """Return which of one patient's values stand in for a missing cell, (n_features,)."""
        assumed = np.isnan(cells)[self.sources]
        assumed[self._flags] = False
        return assumed

    def gaps(self, cells: Floats) -> Bools:
        """Return which values say only that cells are or are not missing, (n_rows, n_features)."""
        gaps = np.isnan(cells)[:, self.sources]
        gaps[:, self._flags] = True
        return gaps

    def ranging_over(self, cells: Floats, rows: Bools) -> Self:
        """Return this map with the training ranges of some rows of cells, (n_rows, n_columns)."""
        pairs = zip(self.columns, cells.T, strict=True)
        return replace(self, columns=tuple(one.ranging_over(own[rows]) for one, own in pairs))

    def only(self, kept: Sequence[int] | Ints) -> Self:
        """Return the map of `cells[:, kept]`. kept: positions of columns, in the order wanted."""
        places = {int(column): place for place, column in enumerate(kept)}
        features = (
            replace(f, column=places[f.column]) for f in self.features if f.column in places
        )
        columns = tuple(self.columns[column] for column in places)
        return replace(self, columns=columns, features=tuple(features))

    def values_of(self, feature: int, cells: Floats) -> Floats:
        """Return one feature of `values(cells)`, (n_rows,), without expanding the others."""
        wanted = self.features[feature]
        column = cells[:, wanted.column].copy()
        absent = np.isnan(column)
        if wanted.kind == "missing":
            return absent.astype(float)
        return np.where(
            absent, wanted.fill, column if wanted.level is None else column == wanted.level
        )

    def notices(self, cells: Floats) -> list[Notice]:
        """Return the warnings that one patient's given cells earn."""
        lows, highs = self._ranges
        unusual = np.flatnonzero((cells < lows) | (cells > highs)).tolist()
        found = (self.columns[index].notice(float(cells[index])) for index in unusual)
        return [notice for notice in found if notice]

    def reading_notices(self, patient: Mapping[str, Any]) -> tuple[Notice, ...]:
        """Return the warnings that a readable patient earns by how it is written, as by `<0.01`."""
        texts = {name: cell for name, cell in patient.items() if isinstance(cell, str)}
        found = (one.reading_notice(texts[one.name]) for one in self.columns if one.name in texts)
        return tuple(filter(None, found))

    def training_notices(self, table: pd.DataFrame) -> list[Notice]:
        """Return the warnings about how the table that this map was learnt from was read."""
        return [
            notice
            for column in self.columns
            for notice in cautions.training_notices(column, table[column.name])
        ]

    def column_of(self, feature: int) -> Column:
        return self.columns[self.features[feature].column]

    def level_of(self, feature: int) -> str | None:
        level = self.features[feature].level
        return None if level is None else self.column_of(feature).levels[level]

    @cached_property
    def titles(self) -> tuple[str, ...]:
        """Each feature in words, as a rule prints it."""
        return tuple(map(self._title, range(len(self.features))))

    @cached_property
    def identities(self) -> tuple[tuple[str, TermKind, str | None, float], ...]:
        """Each feature's column name, kind, level and fill, as a term prints them."""
        return tuple(
            (self.column_of(index).name, feature.kind, self.level_of(index), feature.fill)
            for index, feature in enumerate(self.features)
        )

    @cached_property
    def sources(self) -> Ints:
        """Each feature's column, (n_features,)."""
        return np.array([feature.column for feature in self.features])

    @cached_property
    def by_name(self) -> Ints:
        """The columns in the order of their names, so that a table's own order changes no bit."""
        return np.argsort([column.name for column in self.columns])

    @cached_property
    def fills(self) -> Floats:
        return np.array([feature.fill for feature in self.features])

    @cached_property
    def _ranges(self) -> tuple[Floats, Floats]:
        """The least and the greatest cell of each column that training saw."""
        ends = [(0, math.inf) if one.low is None else (one.low, one.high) for one in self.columns]
        lows, highs = np.array(ends, float).T.copy()
        return lows, highs

    @cached_property
    def _names(self) -> frozenset[str]:
        return frozenset(column.name for column in self.columns)

    @cached_property
    def _levels(self) -> tuple[Ints, Ints]:
        """The features that stand for a level, and each one's code."""
        kinds = np.array([feature.kind for feature in self.features])
        codes = np.array([f.level for f in self.features if f.kind == "level"], dtype=int)
        return np.flatnonzero(kinds == "level"), codes

    @cached_property
    def _flags(self) -> Ints:
        """The features that say a cell is missing."""
        return np.flatnonzero([feature.kind == "missing" for feature in self.features])

    def _title(self, feature: int) -> str:
        column = self.column_of(feature)
        if self.features[feature].kind == "number":
            return f"{column.title} ({column.unit})" if column.unit else column.title
        return f"[{column.title} is {self.level_of(feature) or 'missing'}]"


def learn_features(
    table: pd.DataFrame, declarations: Mapping[str, Declaration]
) -> tuple[FeatureMap, Floats]:
    """Return a training table's feature map and its cells."""
    for name in declarations:
        if name not in table.columns:
            raise unknown_column(name, table.columns, "columns")
    columns = tuple(
        learn_column(name, table[name], declarations.get(name, Declaration()))
        for name in table.columns
    )
    cells = _read_table(columns, table)
    by_name = sorted(range(len(columns)), key=lambda index: columns[index].name)
    features = tuple(f for i in by_name for f in _features_of(i, columns[i], cells[:, i]))
    if not features:
        raise InputError("no_features", "Every column is empty. Give one that has values.")
    return FeatureMap(columns, features), cells


def _read_table(columns: tuple[Column, ...], table: pd.DataFrame) -> Floats:
    cells = np.empty((len(table), len(columns)))
    for index, column in enumerate(columns):
        cells[:, index] = column.read_all(table[column.name])
    return cells


def _features_of(index: int, column: Column, cells: Floats) -> list[Feature]:
    present = cells[~np.isnan(cells)]
    if not len(present):
        return []
    if column.type == "number":
        features = [Feature(index, "number", None, float(np.median(present / 2) * 2))]
    else:
        shares = np.bincount(present.astype(int), minlength=len(column.levels)) / len(present)
        # Of two levels, one says it all.
        levels = [1] if len(shares) == 2 else range(len(shares))
        features = [Feature(index, "level", level, float(shares[level])) for level in levels]
    if column.missing_share >= SELDOM_MISSING:
        features.append(Feature(index, "missing", None, column.missing_share))
    return features
