"""Which row holds the column names, and what the columns are called."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse, zip_longest
from statistics import median, mode
from typing import NamedTuple

from refclass.app.schemas.limits import check_shape
from refclass.core.data.cells import PADDING, is_missing, level_key, read_number
from refclass.core.data.quantities import read_quantity
from refclass.core.notices import InputError, on_line, option, say

HEAD_ROWS = 100  # the rows that are looked at: a long title still leaves half of them data
LEAST_COUNTED_NAMES = 4  # pandas names columns 0, 1, 2, 3; a shorter run could be a patient

_PLAIN = re.compile(r"-?[0-9]{1,15}([.,][0-9]+)?")
_SIGNS = ("%", "°C", "°F", "€", "$", "£", "kg", "cm", "mmHg")


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Layout:
    """Where a table starts and how wide it is."""

    header_line: int
    """0 if there is no header."""
    names: list[str]
    lengths: frozenset[int] | None = None
    """How many cells a row may have, trailing blanks included. None where any number will do."""

    def fits(self, cells: list[str]) -> bool:
        """Return whether each of a row's cells has its column."""
        if self.lengths is not None and len(cells) not in self.lengths:
            return False
        return len(cells) <= len(self.names) or is_blank(cells[len(self.names) :])


def is_blank(cells: Sequence[str]) -> bool:
    return not any(cell.strip(PADDING) for cell in cells)


def is_number(cell: str) -> bool:
    # The decimal mark is not known yet, and <0.1 or 35% is no name either. `24 h` may be one.
    if (
        _PLAIN.fullmatch(cell)
        or read_number(cell, ".") is not None
        or read_number(cell, ",") is not None
    ):
        return True
    found = read_quantity(cell, ".") or read_quantity(cell, ",")
    return found is not None and (not found.unit or found.unit in _SIGNS)


def numeric_columns(rows: list[list[str]]) -> list[int]:
    """Return the positions of the columns that hold mostly numbers."""
    columns = zip_longest(*rows, fillvalue="")
    return [position for position, cells in enumerate(columns) if _mostly_numbers(cells)]


def shared_cells(row: Row, head: list[Row]) -> list[bool]:
    """Return, for each of the row's values, whether a later row has it in the same column."""
    others = [other.cells for other in head if other.line > row.line and other.cells != row.cells]
    return [
        _is_among(cell, set(column))
        for cell, column in zip(row.cells, zip_longest(*others, fillvalue=""), strict=False)
        if not is_missing(cell)
    ]


def _is_among(cell: str, cells: set[str]) -> bool:
    rivals = cells if is_number(cell) else filterfalse(_PLAIN.fullmatch, cells)
    return level_key(cell) in map(level_key, rivals)


def find_layout(head: list[Row], header_row: int | None, fixed_length: bool) -> Layout:
    """Return the layout of a table whose first rows that are not blank are `head`.

    fixed_length: whether the format writes out a row's empty cells, so that a short row is a fault.
    """
    if header_row and (not head or head[0].line != header_row):
        message = f"Line {header_row} is blank or past the end. Give the line of the column names."
        raise InputError("invalid_option", message, "header_row")
    if not head:
        raise InputError("empty_file", "The file is empty. Export it again.", "file")
    check_shape(0, max(_reach(row.cells) for row in head))
    if header_row == 0:
        header = Row(0, [""] * mode(len(row.cells) for row in head))
    else:
        header = head[0] if header_row else _find_header(head, fixed_length)
    body = [row.cells for row in head if row.line > header.line] or [header.cells]
    # Columns with neither a name nor a value are only separators at the ends of the lines.
    reach = max(_reach(cells) for cells in [header.cells, *body])
    if not fixed_length:
        return Layout(header.line, (header.cells + [""] * reach)[:reach])
    names = header.cells[:reach]
    usual = max(mode(map(len, body)), len(names))
    return Layout(header.line, names, frozenset({len(names), len(header.cells), usual}))


def _find_header(head: list[Row], fixed_length: bool) -> Row:
    """Return the row above the first patient that best fits the table as its names."""
    body = [row.cells for row in head[len(head) // 2 :]]
    least = median(map(_filled, body)) / 2
    wide = [row for row in head if _filled(row.cells) > least]
    numeric = numeric_columns(body)
    above = []
    for row in wide:
        if not (_holds_numbers(row.cells, numeric) if numeric else _recurs(row, head)):
            above.append(row)
        elif above or not numeric or len(row.cells) > numeric[-1]:
            break
    if not above:
        raise _no_header(wide[0])
    width = mode(map(len, body))

    def merit(row: Row) -> tuple[int, ...]:
        # A title may have separators in it too, but seldom as many as the rows below.
        spans = _reach(row.cells) <= width <= len(row.cells)
        names = len({cell for cell in row.cells if not is_missing(cell)})
        return (
            spans and fixed_length,
            names if numeric else spans,
            not any(map(is_number, row.cells)),
        )

    header = max(above, key=merit)
    # A row of labels may repeat the names, so only patients' rows show that a row is one of them.
    if _recurs(header, [row for row in head if row.line > above[-1].line] if numeric else head):
        raise _no_header(header)
    return header


def _holds_numbers(cells: list[str], numeric: list[int]) -> bool:
    """Return whether the row has numbers where the table has them, as a patient would."""
    numbers = [cell.strip() for cell in cells if is_number(cell)]
    if len(numbers) >= LEAST_COUNTED_NAMES and numbers == list(map(str, range(len(numbers)))):
        return False
    return _mostly_numbers([cells[position] for position in numeric if position < len(cells)])


def _recurs(row: Row, head: list[Row]) -> bool:
    found = shared_cells(row, head)
    return 2 * sum(found) > len(found)


def _mostly_numbers(cells: Sequence[str]) -> bool:
    different = set(cells)
    others = list(filterfalse(_PLAIN.fullmatch, different))
    found = [True] * (len(different) - len(others))
    found += [is_number(cell) for cell in others if not is_missing(cell)]
    return 2 * sum(found) > len(found)


def _filled(cells: list[str]) -> int:
    return sum(map(bool, map(str.strip, cells)))


def _reach(cells: list[str]) -> int:
    """Return the number of cells up to the last that is not blank."""
    return next((end for end in range(len(cells), 0, -1) if cells[end - 1].strip(PADDING)), 0)


def _no_header(row: Row) -> InputError:
    message = say(
        "The file seems to have no header: {line} looks like data, not column names. Upload it "
        "with {none} to call the columns column_1, column_2 and so on, or give the line that has "
        "the names as {header_row}.",
        line=on_line(row.line),
        none=option("header_row", 0),
        header_row=option("header_row"),
    )
    return InputError("no_header", message, "header_row")
