"""The CSV files that the service hands out."""

import csv
import math
import numbers
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from types import SimpleNamespace
from typing import Any

from refclass.core.data.cells import read_number

# Where a semicolon is the list separator, a spreadsheet also starts a new cell after each.
_SIGN = r"[-=+@\uff0d\uff1d\uff0b\uff20]"
_FORMULA_START = re.compile(rf'(^|[;\t\r\n])(?=(?:[^\S\t\r\n]|")*{_SIGN})')


def csv_lines(header: Sequence[str], rows: Iterable[Iterable[Any]]) -> Iterator[str]:
    """Yield a CSV file a row at a time. Write it in UTF-8, with `newline=""`.

    None and NaN become empty cells. Text that a spreadsheet would run gets an apostrophe before it.
    """
    writer = csv.writer(SimpleNamespace(write=str))  # so that `writerow` returns the line
    return (writer.writerow(map(_inert, row)) for row in chain([header], rows))


def _inert(cell: Any) -> str:
    if cell is None:
        return ""
    if not isinstance(cell, str) and isinstance(cell, int | float | numbers.Real):
        return "" if math.isnan(cell) else str(cell)
    text = str(cell)
    if text.isalnum() or (text == text.strip() and read_number(text) is not None):
        return text
    inert = _FORMULA_START.sub(r"\1'", text)
    return f"'{inert}" if inert.startswith(("\t", "\r", "\n")) else inert
