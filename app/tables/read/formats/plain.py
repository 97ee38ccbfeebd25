"""Lines of a CSV file that Arrow reads just as Python's `csv` would, and ten times as fast."""

import csv

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from refclass.app.tables.stored import Block, trimmed
from refclass.core.data.values import matches

_EMPTY_LINES = frozenset({"\n", "\r\n", "\r", ""})


def read_plain(lines: list[str], first_line: int, separator: str, width: int) -> Block | None:
    """Return the rows that are not blank, or None unless each line is one row of this width."""
    if (
        not separator.isascii()
        or separator in " \0"
        or max(map(len, lines)) > csv.field_size_limit()
    ):
        return None
    text = "".join(lines)
    mark = rf"\x{ord(separator):02x}"
    cell = rf'(?:"(?:[^"\r\n]|"")*"|[^"{mark}]*)'
    if '"' in text and not matches(pa.array(lines), rf"{cell}(?:{mark}{cell})*[\r\n]*").all():
        return None
    content, names = text.encode(), list(map(str, range(width)))
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(content) + 1, column_names=names
            ),
            pyarrow.csv.ParseOptions(delimiter=separator),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, pa.large_string())
            ),
        )
    except pa.ArrowInvalid:
        return None
    numbers = np.arange(len(lines)) + first_line
    if len(table) < len(lines):
        numbers = numbers[[line not in _EMPTY_LINES for line in lines]]
    if not 0 < len(numbers) == len(table):
        return None
    columns = [column.chunk(0) for column in table.columns]
    filled = np.zeros(len(numbers), dtype=bool)
    for column in columns:
        filled |= pc.binary_length(trimmed(column)).to_numpy() > 0
        if filled.all():
            return Block(numbers.tolist(), [None] * len(numbers), columns)
    kept = numbers[filled].tolist()
    return Block(kept, [None] * len(kept), [column.filter(filled) for column in columns])
