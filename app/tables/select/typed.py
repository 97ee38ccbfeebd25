"""A stored dataset's columns as numbers, levels and days, read as they are declared."""

from collections.abc import Mapping
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from refclass.app.schemas.summary import TableSummary
from refclass.app.tables.read.profile import describe_not_a_number, describe_outside
from refclass.app.tables.read.source import cell_at
from refclass.app.tables.select.dates import read_days
from refclass.app.tables.select.inputs import FEWER_LEVELS, check_levels
from refclass.app.tables.stored import StoredTable
from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.cautions import level_warnings, number_warnings
from refclass.core.data.cells import WORDS_ALONE
from refclass.core.data.declarations import MOST_MARKS, ColumnDeclaration, Declaration, about
from refclass.core.data.measures import measure, settle_unit
from refclass.core.data.values import Values, read_values
from refclass.core.notices import InputError, Notice, counted, on_line, say

MISSING_GROUP = "(missing)"
# Databases write 9999-12-31 for "not yet", and their day zero for "not known".
_LAST_DAY = np.datetime64("2300-01-01")
_ZERO_DAYS = np.array(["1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01"], "datetime64[D]")
Declarations = Mapping[str, ColumnDeclaration]


def declaration_of(summary: TableSummary, columns: Declarations, name: str) -> Declaration:
    """Return what the user declared of a column, with what the file says of it filled in."""
    column = summary.column(name)
    whole = replace(columns.get(column.part_of or "", ColumnDeclaration()), label=None, type=None)
    declared = Declaration(**asdict(columns.get(name, whole)))
    all_numbers = column.numbers == summary.rows - column.missing
    numeric = column.type == "number" or (column.type != "category" and all_numbers)
    numeric = numeric or declared.words_missing
    kind = declared.type or ("number" if numeric and not declared.exact else "category")
    marks = tuple(dict.fromkeys((*declared.missing_values, *column.missing_values)))
    return replace(
        declared,
        type=kind,
        label=declared.label or column.label,
        unit=declared.unit or (column.unit if kind == "number" else None),
        decimal=summary.reading(name).decimal,
        reading_version=summary.reading_version,
        missing_values=marks[:MOST_MARKS],
        missing_ranges=column.missing_ranges,
        codes=column.codes,
        part_of=column.part_of,
    )


class TypedRows:
    """Some rows of a stored dataset, read a column at a time."""

    def __init__(
        self, table: StoredTable, summary: TableSummary, columns: Declarations, positions: Ints
    ) -> None:
        self._table, self._summary, self._columns = table, summary, columns
        self.positions = positions
        self.lines = table.lines()[positions]
        self.warnings: list[Notice] = []

    def category(self, name: str, declared: Declaration) -> pd.Categorical:
        values = self._values(name, declared.exact)
        if values.reading.version > 1:
            self.warnings += level_warnings(name, values, self.lines)
        levels = values.levels(values.present)
        column = replace(self._summary.column(name), distinct=len(levels.categories))
        check_levels(column, FEWER_LEVELS, name)
        return levels

    def numbers(self, name: str, declared: Declaration) -> tuple[Floats, Declaration]:
        """Return the column's numbers, and its declaration with the unit that they are in."""
        marks = declared.missing_values
        texts = read_values(self._cells(name), declared.reading, merge_repeats=bool(marks))
        texts = texts.without_words() if declared.words_missing else texts
        measures = measure(texts.without(marks, as_numbers=True), name, declared.unit)
        unit = settle_unit(name, measures.units, declared.unit)
        values = measures.values.without(marks, as_numbers=True)
        if values.is_word.any():
            is_word = values.matching(WORDS_ALONE, values.is_word)[values.is_word.argmax()]
            line = self.lines[values.first_row(values.is_word)]
            message = describe_not_a_number(name, line, is_word)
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
            text = "{name} does not show its days and months, so each value is a group. {remedy}"
            self.warnings.append(Notice("dates_unread", about(name, text, remedy=remedy), name))
        levels = self.levels(name)
        return np.array([*levels.categories, MISSING_GROUP], dtype=object)[levels.codes]

    def sites(self, name: str) -> np.ndarray:
        if self._summary.column(name).type != "date":
            return self.report(name)
        return self._days(self._values(name), name, "validate_by")

    def days(self, name: str, field: str) -> np.ndarray:
        """Return each row's day, or NaT for a blank. Refuse any other cell under `field`."""
        values = self._values(name)
        days = self._days(values, name, field)
        unread = np.isnat(days) | (days > _LAST_DAY) | np.isin(days, _ZERO_DAYS)
        if (unread := unread & values.present[values.codes]).any():
            text = "{cell} is no real date. Write it as 2024-12-31, or leave it blank."
            message = say(text, cell=cell_at(self.lines[unread][0], name))
            raise InputError("dates_unread", message, field)
        return days

    def groups(self, name: str) -> Ints:
        levels = self.levels(name)
        codes = levels.codes.astype(np.int64)
        codes[codes < 0] = len(levels.categories) + np.arange((codes < 0).sum())
        return codes

    def texts(self, name: str) -> np.ndarray:
        return self._cells(name).to_numpy(zero_copy_only=False)

    def _days(self, values: Values, name: str, field: str) -> np.ndarray:
        if (days := read_days(values)) is None:
            text = (
                "The values of {name} are no dates, or do not show which number is the month. "
                "Write them as 2024-12-31."
            )
            raise InputError("dates_unread", about(name, text), field)
        return days

    def _cells(self, name: str) -> pa.Array:
        return self._table.column(self._summary.position(name)).take(self.positions)

    def _values(self, name: str, exact: bool = False) -> Values:
        """Return the column's values, with those that the user declared missing marked so."""
        values = read_values(self._cells(name), replace(self._summary.reading(name), exact=exact))
        marks = self._columns.get(name, ColumnDeclaration()).missing_values
        return values.without(marks, as_numbers=False)

    def _refuse_outside(self, outside: Bools, name: str, limit: str) -> None:
        if outside.any():
            message = describe_outside(name, self.lines[outside][0], limit)
            raise InputError("outside_limits", message, name)


def _with_missing_code(name: str, lines: Ints) -> list[Notice]:
    """Any key may read this, so it does not quote a number that could be a patient's after all."""
    if not len(lines):
        return []
    message = about(
        name,
        '{name} may hold a code for "not measured" in {count} of the rows{first}. If so, list it '
        "in {missing_values}.",
        count=counted(len(lines)),
        first=on_line(lines[0], ", first on line {}"),
    )
    return [Notice("maybe_missing_code", message, name)]
