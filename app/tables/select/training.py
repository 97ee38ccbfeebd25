"""From a stored dataset to what the estimators are fitted on."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from refclass.app.schemas.summary import TableSummary
from refclass.app.tables.read.profile import describe_not_a_number, describe_outside
from refclass.app.tables.select.selection import Selection, declaration_of, plan
from refclass.app.tables.stored import StoredTable
from refclass.app.tables.values import Values, read_values
from refclass.core.arrays import Bools, Floats, Ints
from refclass.core.data.cells import level_key, read_number
from refclass.core.data.columns import Declaration
from refclass.core.notices import InputError, Notice
from refclass.core.screening.leakage import find_leaks

MISSING_GROUP = "(missing)"


@dataclass(frozen=True)
class TrainingSet:
    """A dataset's rows that have an outcome. Every array has one entry for each."""

    features: pd.DataFrame
    """Float columns and categoricals."""
    outcome: np.ndarray
    """Labels, in the file's commonest spelling."""
    positive_label: str
    declarations: dict[str, dict[str, Any]]
    """The estimators' `columns` parameter, by which a model reads a patient as training did."""
    rows: Ints
    """Each row's position in the upload, from 0."""
    lines: Ints
    """Each row's line in the file, by which people know it."""
    ids: np.ndarray | None
    """The exact text of `id_column`."""
    groups: Ints | None
    """A number for each value of `group_column`. A row that lacks one is a group by itself."""
    report_groups: np.ndarray | None
    """The level of `report_by`, or `MISSING_GROUP`."""
    ignored: tuple[str, ...]
    """The dataset's other columns, which a patient may carry."""
    warnings: tuple[Notice, ...]


def training_set(path: Path, summary: TableSummary, selection: Selection) -> TrainingSet:
    """Read the selected columns, or refuse a cell by its line and column."""
    planned = plan(summary, selection)
    declared = {name: declaration_of(summary, selection, name) for name in planned.features}
    with StoredTable(path) as table:
        everyone = _Rows(table, summary, selection, np.arange(summary.rows))
        labels = everyone.levels(selection.target)
        kept = _Rows(table, summary, selection, np.flatnonzero(labels.codes >= 0))
        features = {name: kept.feature(name, said) for name, said in declared.items()}
        ids = None if selection.id_column is None else kept.texts(selection.id_column)
        groups = None if selection.group_column is None else kept.groups(selection.group_column)
        report = None if selection.report_by is None else kept.names(selection.report_by)
        warnings = [*planned.warnings, *_without_outcome(everyone.lines[labels.codes < 0])]
        if groups is None:
            warnings += [
                notice for name in _identifiers(summary, selection) for notice in kept.repeats(name)
            ]
    frame = pd.DataFrame(features, copy=False)
    if not any(frame[name].notna().any() for name in frame):
        message = "The rows that have an outcome have no other values. Check missing_values."
        raise InputError("no_features", message, "features")
    for name in (name for name, said in declared.items() if said.required):
        warnings += _without_required(name, kept.lines[frame[name].isna()])
    outcome = np.asarray(labels, dtype=object)[kept.positions]
    return TrainingSet(
        features=frame,
        outcome=outcome,
        positive_label=planned.positive_label,
        declarations={name: asdict(said) for name, said in declared.items()},
        rows=kept.positions,
        lines=kept.lines,
        ids=ids,
        groups=groups,
        report_groups=report,
        ignored=tuple(name for name in summary.names if name not in declared),
        warnings=(*find_leaks(frame, outcome == planned.positive_label), *warnings),
    )


class _Rows:
    """Some rows of a stored dataset, read a column at a time."""

    def __init__(
        self, table: StoredTable, summary: TableSummary, selection: Selection, positions: Ints
    ) -> None:
        self._table, self._summary, self._selection = table, summary, selection
        self.positions = positions
        self.lines = table.lines()[positions]

    def feature(self, name: str, declared: Declaration) -> Floats | pd.Categorical:
        return self.levels(name) if declared.type == "category" else self._numbers(name, declared)

    def levels(self, name: str) -> pd.Categorical:
        values = self._values(name)
        return values.levels(values.present)

    def names(self, name: str) -> np.ndarray:
        levels = self.levels(name)
        return np.array([*levels.categories, MISSING_GROUP], dtype=object)[levels.codes]

    def groups(self, name: str) -> Ints:
        levels = self.levels(name)
        codes = levels.codes.astype(np.int64)
        codes[codes < 0] = len(levels.categories) + np.arange((codes < 0).sum())
        return codes

    def texts(self, name: str) -> np.ndarray:
        cells = self._table.column(self._summary.position(name))
        return cells.take(self.positions).to_numpy(zero_copy_only=False)

    def repeats(self, name: str) -> list[Notice]:
        again = pd.Index(self.groups(name)).duplicated()
        if not again.any():
            return []
        message = (
            f"'{name}' repeats in {again.sum():,} of the rows, first on line "
            f"{self.lines[again][0]}. With one patient on both sides of a split, the model's "
            f"figures look better than they are. If this column tells patients apart, train "
            f"with group_column set to '{name}'."
        )
        return [Notice("repeated_id", message, name)]

    def _numbers(self, name: str, declared: Declaration) -> Floats:
        values = self._values(name, merge_repeats=bool(declared.missing_values))
        if (strays := values.present & ~values.is_number).any():
            message = describe_not_a_number(name, self.lines[values.first_row(strays)])
            raise InputError("not_a_number", message, name)
        numbers = np.where(values.present, values.numbers, np.nan)[values.codes]
        if declared.min is not None:
            self._refuse_outside(numbers < declared.min, name, "min")
        if declared.max is not None:
            self._refuse_outside(numbers > declared.max, name, "max")
        return numbers

    def _values(self, name: str, merge_repeats: bool = True) -> Values:
        """Return the column's values, with those that the user declared missing marked so."""
        decimal = self._summary.decimal
        cells = self._table.column(self._summary.position(name))
        values = read_values(cells.take(self.positions), decimal, merge_repeats)
        marks = self._selection.columns.get(name, Declaration()).missing_values
        if not marks:
            return values
        numbers = [number for mark in marks if (number := read_number(mark, decimal)) is not None]
        marked = np.isin(values.numbers, numbers)
        keys, words = {level_key(mark, self._summary.reading) for mark in marks}, ~values.is_number
        marked[words] = [
            level_key(text, self._summary.reading) in keys
            for text in values.texts.filter(words).to_pylist()
        ]
        return replace(values, present=values.present & ~marked)

    def _refuse_outside(self, outside: Bools, name: str, limit: str) -> None:
        if outside.any():
            message = describe_outside(name, self.lines[outside][0], limit)
            raise InputError("outside_limits", message, name)


def _identifiers(summary: TableSummary, selection: Selection) -> list[str]:
    """Return `id_column`, or else the columns that look like one, where values may repeat."""
    return [
        column.name
        for column in summary.columns
        if (
            column.name == selection.id_column
            or (column.type == "identifier" and not selection.id_column)
        )
        and column.distinct + column.missing < summary.rows
    ]


def _without_required(name: str, lines: Ints) -> list[Notice]:
    if not len(lines):
        return []
    message = (
        f"'{name}' is required of new patients, but {len(lines):,} of the training rows lack it, "
        f"first on line {lines[0]}. They were kept, and a typical value was assumed."
    )
    return [Notice("required_value", message, name)]


def _without_outcome(lines: Ints) -> list[Notice]:
    if not len(lines):
        return []
    rows = "1 row has no outcome and was" if len(lines) == 1 else None
    rows = rows or f"{len(lines):,} rows have no outcome and were"
    return [Notice("rows_without_outcome", f"{rows} left out, first on line {lines[0]}.")]
