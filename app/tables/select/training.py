"""From a stored dataset to what the estimators are fitted on."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from refclass.app.schemas.summary import TableSummary
from refclass.app.tables.read.profile import describe_not_a_number, describe_outside
from refclass.app.tables.read.spellings import level_warnings, number_warnings
from refclass.app.tables.select.dates import read_days
from refclass.app.tables.select.inputs import check_levels
from refclass.app.tables.select.selection import Selection, declaration_of, plan
from refclass.app.tables.stored import StoredTable
from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.declarations import ColumnDeclaration, Declaration
from refclass.core.data.measures import measure, settle_unit
from refclass.core.data.values import Values, read_values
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
    """The level of `report_by`, or `MISSING_GROUP`. For dates, the day as `datetime64`, or NaT."""
    validation_groups: np.ndarray | None
    """The same, of `validate_by`."""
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
        features: dict[str, Floats | pd.Categorical] = {}
        for name, said in declared.items():
            if said.type == "category":
                features[name] = kept.category(name, said)
            else:
                features[name], declared[name] = kept.numbers(name, said)
        ids = None if selection.id_column is None else kept.texts(selection.id_column)
        groups = None if selection.group_column is None else kept.groups(selection.group_column)
        report = None if selection.report_by is None else kept.report(selection.report_by)
        sites = None if selection.validate_by is None else kept.sites(selection.validate_by)
        warnings = [*planned.warnings, *_without_outcome(everyone.lines[labels.codes < 0])]
        warnings += kept.warnings
        if groups is None:
            warnings += [
                notice for name in _identifiers(summary, selection) for notice in kept.repeats(name)
            ]
    pa.default_memory_pool().release_unused()  # or it would keep the texts' room through training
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
        validation_groups=sites,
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
        self.warnings: list[Notice] = []

    def category(self, name: str, declared: Declaration) -> pd.Categorical:
        values = self._values(name, declared.exact)
        if values.reading.version > 1:
            self.warnings += level_warnings(name, values, self.lines)
        levels = values.levels(values.present)
        column = replace(self._summary.column(name), distinct=len(levels.categories))
        check_levels(column, "Exclude it, or merge its rare levels.", name)
        return levels

    def numbers(self, name: str, declared: Declaration) -> tuple[Floats, Declaration]:
        """Return the column's numbers, and its declaration with the unit that they are in."""
        marks = declared.missing_values
        texts = read_values(self._cells(name), declared.reading, merge_repeats=bool(marks))
        measures = measure(texts.without(marks, as_numbers=True), name, declared.unit)
        unit = settle_unit(name, measures.units, declared.unit)
        values = measures.values.without(marks, as_numbers=True)
        if values.is_word.any():
            message = describe_not_a_number(name, self.lines[values.first_row(values.is_word)])
            raise InputError("not_a_number", message, name)
        numbers = values.numbers[values.codes]
        if declared.min is not None:
            self._refuse_outside(numbers < declared.min, name, "min")
        if declared.max is not None:
            self._refuse_outside(numbers > declared.max, name, "max")
        if values.reading.version > 1:
            self.warnings += number_warnings(name, measures, self.lines)
        coded = np.isin(numbers, self._summary.column(name).suspected_missing)
        self.warnings += _with_missing_code(name, self.lines[coded])
        return numbers, replace(declared, unit=unit)

    def levels(self, name: str) -> pd.Categorical:
        values = self._values(name)
        return values.levels(values.present)

    def report(self, name: str) -> np.ndarray:
        column = self._summary.column(name)
        if column.type == "date":
            if (days := read_days(self._values(name))) is not None:
                return days
            remedy = "Write its dates as 2024-12-31 to have them grouped into periods."
            check_levels(
                column, f"They do not show which number is the month. {remedy}", "report_by"
            )
            message = f"'{name}' does not show its days and months, so each value is a group."
            self.warnings.append(Notice("dates_unread", f"{message} {remedy}", name))
        levels = self.levels(name)
        return np.array([*levels.categories, MISSING_GROUP], dtype=object)[levels.codes]

    def sites(self, name: str) -> np.ndarray:
        if self._summary.column(name).type != "date":
            return self.report(name)
        if (days := read_days(self._values(name))) is None:
            message = (
                f"The dates in '{name}' do not show which number is the month, so their order is "
                "unknown. Write them as 2024-12-31."
            )
            raise InputError("dates_unread", message, "validate_by")
        return days

    def groups(self, name: str) -> Ints:
        levels = self.levels(name)
        codes = levels.codes.astype(np.int64)
        codes[codes < 0] = len(levels.categories) + np.arange((codes < 0).sum())
        return codes

    def texts(self, name: str) -> np.ndarray:
        return self._cells(name).to_numpy(zero_copy_only=False)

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

    def _cells(self, name: str) -> pa.Array:
        return self._table.column(self._summary.position(name)).take(self.positions)

    def _values(self, name: str, exact: bool = False) -> Values:
        """Return the column's values, with those that the user declared missing marked so."""
        values = read_values(self._cells(name), replace(self._summary.reading(name), exact=exact))
        marks = self._selection.columns.get(name, ColumnDeclaration()).missing_values
        return values.without(marks, as_numbers=False)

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


def _with_missing_code(name: str, lines: Ints) -> list[Notice]:
    """Any key may read this, so it does not quote a number that could be a patient's after all."""
    if not len(lines):
        return []
    message = (
        f"'{name}' may hold a code for \"not measured\" in {len(lines):,} of the rows, first on "
        f"line {lines[0]}. If so, list it in the column's missing_values."
    )
    return [Notice("maybe_missing_code", message, name)]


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
