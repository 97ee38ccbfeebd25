"""What a user may say about a file that does not speak for itself."""

from dataclasses import dataclass
from typing import Literal

from refclass.core.data.cells import DecimalMark


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. What is left out is told from the file's content."""

    encoding: str | None = None
    """A text file's encoding, such as `utf-8`, `utf-16` or `cp1252`."""
    separator: str | None = None
    """The character between a text file's cells. `tab` and `space` name those two."""
    decimal: DecimalMark | None = None
    """The decimal mark of numbers that are written as text."""
    header_row: int | None = None
    """The line with the column names, from 1. With 0 there is none: they are `column_1`, ..."""
    sheet: str | None = None
    """A workbook's sheet, by name or by its number from 1."""
    keep_ragged: bool = False
    """Keep and mark rows with too many or too few cells. Such a dataset can only be scored."""
    hidden_rows: Literal["keep", "skip"] | None = None
    """Whether to read the rows that a sheet hides, as a filter does. Unless told, they are kept."""
