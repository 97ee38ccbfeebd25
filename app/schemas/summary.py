"""How a file was read: all that is known of a dataset without opening its rows."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from refclass.app.schemas.reading import ReadOptions
from refclass.core.data.cells import DecimalMark, Reading, level_key
from refclass.core.data.declarations import Declaration
from refclass.core.data.patients import Identifier, choose_patient_column
from refclass.core.notices import InputError, Notice, on_line, say, unknown_column


@dataclass(frozen=True)
class Level:
    """One value of a column that has few."""

    name: str
    """Its commonest spelling."""
    count: int
    line: int
    """The first line that has it."""


@dataclass(frozen=True)
class CellProblem:
    """A text that is no number, such as `hemolyzed`, in a column of numbers."""

    line: int
    """The first line that has it."""
    count: int
    """How many cells have it."""
    checksum: int
    """Matches the text to a declared missing value, so that the text itself is not kept here."""
    is_word: bool = False
    """Whether the text has no digit, so that `words_missing` makes it a blank."""


@dataclass(frozen=True)
class ColumnSummary:
    """How one column was read."""

    name: str
    type: str
    """`number`, `category`, `identifier`, `date`, `text`, `pressure` or `empty`. More may come."""
    missing: int
    """How many cells have no value."""
    distinct: int
    """How many different values there are. `Yes` and `yes` are one, as are `1` and `1.0`."""
    numbers: int = 0
    """How many cells read as numbers."""
    low: float | None = None
    """The least value of a column of numbers."""
    high: float | None = None
    """The greatest value of a column of numbers."""
    low_line: int | None = None
    """The first line that has `low`."""
    high_line: int | None = None
    """The first line that has `high`."""
    levels: tuple[Level, ...] = ()
    """Every value, if there are few."""
    problems: tuple[CellProblem, ...] = ()
    """The first few texts that keep a column of numbers from being used in training."""
    label: str | None = None
    """What the file calls the column beside its name. Training uses it unless you give another."""
    unit: str | None = None
    """The unit that the file gives the column's numbers, on its cells or under its name."""
    units: tuple[str, ...] = ()
    """The first few units that cells are written with, if they do not all have the same."""
    decimal: DecimalMark | None = None
    """The decimal mark of cells such as `36,2 °C`, if it is not the file's."""
    suspected_missing: tuple[float, ...] = ()
    """Numbers, such as 999, that may stand for "not measured". If so, list them in training."""
    codes: tuple[tuple[str, str], ...] = ()
    """Each code that an SPSS or Stata file has for a level, with that level."""
    missing_values: tuple[str | float, ...] = ()
    """What the file declares "not measured". Training adds these to yours."""
    missing_ranges: tuple[tuple[float, float], ...] = ()
    """The same, as ranges of numbers."""
    part_of: str | None = None
    """The column of type `pressure`, with cells such as 120/80, that this is one half of."""

    def known_levels(self, declared: Declaration) -> list[Level]:
        """Return the listed levels, but for those that the user declared missing."""
        marks = {level_key(mark, declared.reading) for mark in declared.missing_values}
        return [each for each in self.levels if level_key(each.name, declared.reading) not in marks]


@dataclass(frozen=True)
class TableSummary:
    """How a file was read."""

    format: str
    """`csv` (with any separator), `xlsx`, `parquet`, `arff`, `spss`, `stata` or `sas`."""
    rows: int
    """The rows below the header, blank ones aside."""
    options: ReadOptions
    """The options that read the file, whether given or told from its content."""
    columns: tuple[ColumnSummary, ...]
    warnings: tuple[Notice, ...] = ()
    first_ragged_line: int | None = None
    """With `keep_ragged`, the first line that has too many or too few cells."""
    reading_version: int = 1
    """Of the conventions by which the cells are read."""

    def reading(self, name: str) -> Reading:
        """Return how a column's cells are read."""
        return Reading(self.column(name).decimal or self.decimal, self.reading_version)

    @property
    def decimal(self) -> DecimalMark:
        return self.options.decimal or "."

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._positions)

    def position(self, name: str, field: str = "columns") -> int:
        """Return where a column is, or refuse the request's `field` with the nearest name."""
        if name not in self._positions:
            raise unknown_column(name, self._positions, field)
        return self._positions[name]

    def column(self, name: str, field: str = "columns") -> ColumnSummary:
        return self.columns[self.position(name, field)]

    def parts_for(self, names: Iterable[str]) -> list[str]:
        """Return the names, with those of its two halves in place of a blood pressure's."""
        parts: dict[str | None, list[str]] = {}
        for column in self.columns:
            parts.setdefault(column.part_of, []).append(column.name)
        return [own for name in names for own in parts.get(name, [name])]

    def patient_column(self) -> str | None:
        """Return the name of the column of repeated patient ids, if there is one."""
        return choose_patient_column(
            Identifier(column.name, column.distinct, self.rows - column.missing)
            for column in self.columns
            if column.type == "identifier"
        )

    def refuse_ragged(self) -> None:
        """Refuse a dataset with ragged rows, for uses that need every row to be right."""
        if self.first_ragged_line is not None:
            message = say(
                "{line} has too many or too few cells, so this dataset can only be scored. "
                "Correct the file and upload it again.",
                line=on_line(self.first_ragged_line, "Line {}"),
            )
            raise InputError("ragged_row", message, "dataset_id")

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {column.name: position for position, column in enumerate(self.columns)}


def checksum(cell: str | float, reading: Reading) -> int:
    """Return a number that the spellings of one value share. Stored summaries hold these."""
    return zlib.crc32(level_key(cell, reading).encode(errors="replace"))
