"""From a table's columns to the matrix that the learners see.

A table is first read into *cells*, (n_rows, n_columns): numbers, level indices and NaN for missing.
Cells expand into *values*, (n_rows, n_features): what each term of a halfspace multiplies.
"""

import math
import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, compress
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from refclass.core.data import cautions, pressures
from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.columns import SELDOM_MISSING, UNSEEN, Column, learn_column
from refclass.core.data.declarations import Declaration, about
from refclass.core.data.kinds import is_age
from refclass.core.data.people import LEAST_PATIENTS
from refclass.core.data.ranges import plausible_range, smallest_plausible, usual_range
from refclass.core.data.values import values_of
from refclass.core.notices import InputError, Notice, unknown_column

TermKind = Literal["number", "level", "missing"]
_Range = tuple[float, float]
_Limits = tuple[float, float, float]  # the least value, the least above 0, and the greatest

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
        known = self._names
        unknown = [str(name) for name in patient if name not in known and name not in ignored]
        unread = [unknown_column(name, known, name[:80]) for name in unknown[:MOST_UNKNOWN_NAMES]]
        cells, forbidden = [], []
        for column, (low, high), levels, (least, smallest, most) in self._readers:
            cell: Any = patient.get(column.name)
            if type(cell) in (float, int) and low <= cell <= high:
                cells.append(cell)
                continue
            if type(cell) is str and cell in levels:
                cells.append(levels[cell])
                continue
            try:
                value = column.read(column.cell_of(patient))
            except InputError as fault:
                unread.append(fault)
                continue
            cells.append(value)
            try:
                column.check(value)
            except InputError as fault:
                forbidden.append(fault)
            else:
                if value < least or 0 < value < smallest or value > most:
                    forbidden.append(_implausible(column, value > most))
        if unread or forbidden:
            raise InputError.of_all(unread + forbidden)
        if all(map(math.isnan, cells)):
            example = self.columns[0].name
            message = f"The patient has no values. Give at least one, such as '{example}'."
            raise InputError("empty_patient", message)
        return np.array(cells, dtype=float)

    def implausible(self, cells: Floats) -> Bools:
        """Return which cells `read_patient` would refuse as implausible, (..., n_columns)."""
        least, smallest, most = np.array(self._limits).T
        return (cells < least) | ((cells > 0) & (cells < smallest)) | (cells > most)

    def unusual(self, cells: Floats) -> Bools:
        """Return which given cells earn a warning or a refusal, (..., n_columns)."""
        return (cells < self._usual[0]) | (cells > self._usual[1])

    def values(self, cells: Floats) -> Floats:
        """Expand cells, (..., n_columns), into values, (..., n_features)."""
        values = np.take(cells, self.sources, axis=-1)
        absent = np.isnan(values)
        levels, codes = self._levels
        if len(levels):
            values[..., levels] = values[..., levels] == codes
        np.copyto(values, self.fills, where=absent)
        if self.is_flag.any():
            np.copyto(values, absent, where=self.is_flag)
        return values

    def assumed(self, cells: Floats) -> Bools:
        """Return which of one patient's values stand in for a missing cell, (n_features,)."""
        return np.isnan(cells)[self.sources] & ~self.is_flag

    def gaps(self, cells: Floats) -> Bools:
        """Return which values say only that cells are or are not missing, (n_rows, n_features)."""
        return np.isnan(cells)[:, self.sources] | self.is_flag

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
        unusual = self.unusual(cells).nonzero()[0].tolist()
        found = (self.columns[index].notice(float(cells[index])) for index in unusual)
        return [notice for notice in found if notice]

    def reading_notices(self, patient: Mapping[str, Any]) -> tuple[Notice, ...]:
        """Return the warnings that a readable patient earns by how it is written, as by `<0.01`."""
        texts = {name: cell for name, cell in patient.items() if isinstance(cell, str)}
        found = (one.reading_notice(texts[one.name]) for one in self.columns if one.name in texts)
        return tuple(filter(None, found))

    def training_notices(self, table: pd.DataFrame) -> list[Notice]:
        """Return the warnings about how the table that this map was learnt from was read."""
        found = (cautions.frame_warnings(one, one.cells_of(table)) for one in self.columns)
        return list(chain.from_iterable(found))

    def rare_levels(self, n_rows: int) -> dict[str, set[str]]:
        """Return each column's levels of too few rows to show."""
        found = {}
        for index, column in enumerate(self.columns):
            shares = [f.fill for f in self.features if f.column == index and f.kind == "level"]
            shares = [1 - shares[0], *shares] if len(column.levels) > len(shares) > 0 else shares
            rows = np.rint(np.multiply(shares, n_rows * (1 - column.missing_share)))
            pairs = zip(column.levels, rows, strict=False)
            found[column.name] = {level for level, count in pairs if count < LEAST_PATIENTS}
        return found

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
    def _usual(self) -> Floats:
        """The least and the greatest cell of each column that earns no word, (2, n_columns)."""
        ends = []
        for one, (least, _, most) in zip(self.columns, self._limits, strict=True):
            low, high = (0.0, math.inf) if one.type == "category" else (-math.inf, math.inf)
            if one.low is not None and one.high is not None:
                low, high = usual_range(one.low, one.high)
            least, most = (
                least if one.min is None else one.min,
                most if one.max is None else one.max,
            )
            ends.append((max(low, least, -sys.float_info.max), min(high, most, sys.float_info.max)))
        return np.array(ends).T.copy()

    @cached_property
    def _readers(self) -> list[tuple[Column, _Range, dict[str, float], _Limits]]:
        """Each column, the numbers and the texts that need no reading, and its plausible range."""
        each = zip(self.columns, self._usual.T.tolist(), self._limits, strict=True)
        return [
            (
                one,
                usual if one.takes_any_number else (1, 0),
                {x: one.read(x) for x in one.levels},
                ends,
            )
            for one, usual, ends in each
        ]

    @cached_property
    def _limits(self) -> list[_Limits]:
        """Each column's plausible range. A declared limit takes the place of that end."""
        limits = [(-math.inf, 0.0, math.inf)] * len(self.columns)
        for feature in self.features:
            one = self.columns[feature.column]
            if feature.kind == "number" and one.low is not None and one.high is not None:
                least, most = plausible_range(one.low, feature.fill, one.high, is_age(one.name))
                limits[feature.column] = (
                    least if one.min is None else -math.inf,
                    smallest_plausible(one.low, feature.fill) if one.min is None else 0,
                    most if one.max is None else math.inf,
                )
        return limits

    @cached_property
    def _names(self) -> frozenset[str]:
        return frozenset(name for one in self.columns for name in (one.name, one.part_of) if name)

    @cached_property
    def _levels(self) -> tuple[Ints, Ints]:
        """The features that stand for a level, and each one's code."""
        kinds = np.array([feature.kind for feature in self.features])
        codes = np.array([f.level for f in self.features if f.kind == "level"], dtype=int)
        return np.flatnonzero(kinds == "level"), codes

    @cached_property
    def is_flag(self) -> Bools:
        """Which features say that a cell is missing, (n_features,)."""
        return np.array([feature.kind == "missing" for feature in self.features])

    @cached_property
    def typical(self) -> Floats:
        """The values of a typical patient with nothing missing, (n_features,)."""
        return self.fills * ~self.is_flag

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
        column
        for name in table.columns
        for column in _learn_columns(name, table, declarations.get(name, Declaration()))
    )
    cells = _read_table(columns, table)
    return map_features(columns, cells), cells


def without_rare_levels(
    features: FeatureMap, cells: Floats, patients: Ints
) -> tuple[FeatureMap, Floats, list[Notice]]:
    """Forget each level of under five patients.

    Its cells become `UNSEEN`, as a new patient's will, and earn no points.
    patients: a number for each row's patient, (n_rows,).
    """
    columns, notices = list(features.columns), list[Notice]()
    for index, column in enumerate(features.columns):
        if not (size := len(column.levels)):
            continue
        rows = np.flatnonzero(cells[:, index] >= 0)
        codes = cells[rows, index].astype(int)
        pairs = pd.unique(patients[rows].astype(np.int64) * size + codes)
        kept = np.bincount(pairs % size, minlength=size) >= LEAST_PATIENTS
        if kept.all():
            continue
        cells = cells if notices else cells.copy()
        columns[index] = column.with_levels(tuple(compress(column.levels, kept)))
        lost = UNSEEN if kept.any() else np.nan
        cells[rows, index] = np.where(kept, np.cumsum(kept) - 1, lost)[codes]
        text = (
            "{name} has {levels:,} of its {size:,} levels in under five patients. The model does "
            "not keep those, and they earn no points. Merge them into wider levels to use them."
        )
        message = about(column.name, text, levels=int((~kept).sum()), size=size)
        notices.append(Notice("rare_levels", message, column.name))
    return (map_features(tuple(columns), cells) if notices else features), cells, notices


def _learn_columns(name: str, table: pd.DataFrame, declared: Declaration) -> list[Column]:
    """Return the column, or the two that a blood pressure makes."""
    cells, parts = table[name], pressures.part_names(name)
    open_to_it = cells.dtype.kind == "O" and not (declared.type or declared.exact)
    if (
        open_to_it
        and not any(own in table for own in parts)
        and pressures.holds_pressures(values_of(cells, declared.reading))
    ):
        half = replace(declared, type="number", label=None, unit=pressures.UNIT, part_of=name)
        halves = (Column(name=own, type="number", part_of=name) for own in parts)
        return [learn_column(one.name, one.cells_of(table), half) for one in halves]
    return [learn_column(name, cells, declared)]


def map_features(columns: tuple[Column, ...], cells: Floats) -> FeatureMap:
    """Return the features that these columns have in a training table's cells."""
    by_name = sorted(range(len(columns)), key=lambda index: columns[index].name)
    features = tuple(f for i in by_name for f in _features_of(i, columns[i], cells[:, i]))
    if not features:
        message = "Every column is empty, or has only levels of under five patients. Add another."
        raise InputError("no_features", message)
    return FeatureMap(columns, features)


def _implausible(column: Column, is_high: bool) -> InputError:
    text = (
        "{name} is too far {side} every value in training to be believed. Check the value and its "
        "unit{own}, or leave it out."
    )
    own = f" ({column.unit})" if column.unit else ""
    message = about(column.name, text, side="above" if is_high else "below", own=own)
    return InputError("implausible_value", message, column.name)


def _read_table(columns: tuple[Column, ...], table: pd.DataFrame) -> Floats:
    cells = np.empty((len(table), len(columns)))
    for index, column in enumerate(columns):
        cells[:, index] = column.read_all(column.cells_of(table))
    return cells


def _features_of(index: int, column: Column, cells: Floats) -> list[Feature]:
    present = cells[~np.isnan(cells)]
    if not len(present):
        return []
    if column.type == "number":
        features = [Feature(index, "number", None, float(np.median(present / 2) * 2))]
    else:
        seen = present[present != UNSEEN].astype(int)
        shares = np.bincount(seen, minlength=len(column.levels)) / len(present)
        # Of two levels, one says it all.
        levels = [1] if len(shares) == 2 else range(len(shares))
        features = [Feature(index, "level", level, float(shares[level])) for level in levels]
    if column.missing_share >= SELDOM_MISSING:
        features.append(Feature(index, "missing", None, column.missing_share))
    return features
