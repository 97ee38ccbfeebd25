"""A stored dataset's columns as numbers, levels and days, read as they are declared."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from refclass.app.schemas.summary import TableSummary
from refclass.app.tables.read.profile import describe_not_a_number, describe_outside
from refclass.app.tables.read.source import cell_at
from refclass.app.tables.select.dates import read_days
from refclass.app.tables.select.inputs import FEWER_LEVELS, check_levels
from refclass.app.tables.stored import StoredTable
from refclass.core.data.arrays import Floats, Ints
from refclass.core.data.cautions import level_warnings, number_warnings, rows_warning
from refclass.core.data.cells import WORDS_ALONE
from refclass.core.data.declarations import MOST_MARKS, ColumnDeclaration, Declaration, about
from refclass.core.data.measures import measure, settle_unit
from refclass.core.data.values import Values, read_values
from refclass.core.notices import InputError, Notice, say
from refclass.core.screening.grouping import MISSING_GROUP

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


@dataclass
class TypedRows:
    """Some rows of a stored dataset, read a column at a time."""

    table: StoredTable
    summary: TableSummary
    columns: Declarations
    positions: Ints
    warnings: list[Notice] = field(default_factory=list)

    @cached_property
    def lines(self) -> Ints:
        return self.table.lines()[self.positions]

    def category(self, name: str, declared: Declaration) -> pd.Categorical:
        values = self._values(name, declared.exact)
        if values.reading.version > 1:
            self.warnings += level_warnings(name, values, self.lines)
        levels = values.levels(values.present)
        column = replace(self.summary.column(name), distinct=len(levels.categories))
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
        for limit, outside in declared.outside(numbers).items():
            if outside.any():
                message = describe_outside(name, self.lines[outside][0], limit)
                raise InputError("outside_limits", message, name)
        if values.reading.version > 1:
            self.warnings += number_warnings(name, measures, self.lines)
        coded = np.isin(numbers, self.summary.column(name).suspected_missing)
        # Any key may read this, so it does not quote a number that could be a patient's after all.
        text = (
            '{name} may hold a code for "not measured" in {rows}{first}. If so, and no finding has '
            "read it as blank, list it in {missing_values}."
        )
        self.warnings += rows_warning("maybe_missing_code", text, self.lines[coded], name)
        return numbers, replace(declared, unit=unit)

    def measured(self, name: str) -> Floats:
        """Return a column that must hold numbers, though it is not learnt from."""
        declared = declaration_of(self.summary, self.columns, name)
        return self.numbers(name, replace(declared, type="number"))[0]

    def levels(self, name: str) -> pd.Categorical:
        values = self._values(name)
        return values.levels(values.present)

    def report(self, name: str) -> np.ndarray:
        column = self.summary.column(name)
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
        is_date = self.summary.column(name).type == "date"
        return self._days(self._values(name), name, "validate_by") if is_date else self.report(name)

    def times(self, name: str, part: str) -> Floats:
        """Return each row's number, or its date in days. Refuse any other cell under `part`."""
        if self.summary.column(name).type != "date":
            return self.measured(name)
        values = self._values(name)
        days = self._days(values, name, part)
        unread = np.isnat(days) | (days > _LAST_DAY) | np.isin(days, _ZERO_DAYS)
        if (unread := unread & values.present[values.codes]).any():
            text = "{cell} is no real date. Write it as 2024-12-31, or leave it blank."
            message = say(text, cell=cell_at(self.lines[unread][0], name))
            raise InputError("dates_unread", message, part)
        return (days - np.datetime64(0, "D")) / np.timedelta64(1, "D")

    def groups(self, name: str) -> Floats:
        """Return a number for each row's level, or NaN."""
        codes = self.levels(name).codes
        return np.where(codes < 0, np.nan, codes)

    def texts(self, name: str) -> np.ndarray:
        return self._cells(name).to_numpy(zero_copy_only=False)

    def _days(self, values: Values, name: str, part: str) -> np.ndarray:
        if (days := read_days(values)) is None:
            text = (
                "The values of {name} are no dates, or do not show which number is the month. "
                "Write them as 2024-12-31."
            )
            raise InputError("dates_unread", about(name, text), part)
        return days

    def _cells(self, name: str) -> pa.Array:
        return self.table.column(self.summary.position(name)).take(self.positions)

    def _values(self, name: str, exact: bool = False) -> Values:
        """Return the column's values, with those that the user declared missing marked so."""
        values = read_values(self._cells(name), replace(self.summary.reading(name), exact=exact))
        marks = self.columns.get(name, ColumnDeclaration()).missing_values
        return values.without(marks, as_numbers=False)
