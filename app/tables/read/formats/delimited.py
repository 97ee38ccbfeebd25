"""CSV, TSV and their kin."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import TextIO

import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from refclass.app.schemas.limits import MAX_ROW_CELLS, MAX_ROW_CHARACTERS, check_limit, check_shape
from refclass.app.schemas.reading import ReadOptions
from refclass.app.tables.read.formats.text import count_ends, from_start, next_lines
from refclass.app.tables.read.header import HEAD_ROWS, Row, is_blank, is_number
from refclass.app.tables.read.source import Source, source_of_rows
from refclass.app.tables.stored import BLOCK_CELLS, Block, trimmed, whole
from refclass.core.data.cells import is_missing
from refclass.core.data.values import matches
from refclass.core.notices import InputError, Notice, on_line, say

SAMPLE_CHARACTERS = 20_000  # the detector parses these once for each dialect that it considers
SAMPLE_LINE = 1_000  # characters; its time grows with the square of a cell's length
RUN_LINES = 6_000  # tried at once; one odd line among them sends them all the slow way
CELL_CHARACTERS = 6  # about, by which those lines are measured out

_SEPARATORS = ",;\t|"  # not the space, which also pads cells and parts words
_NAMED = {"tab": "\t", "\\t": "\t", "space": " "}


def open_delimited(file: TextIO, options: ReadOptions) -> Source:
    """Open a text file whose cells are parted by one character."""
    title = max(options.header_row or 0, 1) - 1
    if options.separator is None:
        separator = _find_separator(islice(from_start(file), title, title + HEAD_ROWS))
    else:
        separator = _NAMED.get(options.separator.lower(), options.separator)
    if len(separator) != 1 or separator in '"\r\n' or separator.isalnum():
        message = "The separator must be one character, such as , ; or |, or the word tab or space."
        raise InputError("invalid_option", message, "separator")
    warnings: list[Notice] = []
    file.seek(0)
    rows = _rows(file, separator, title, warnings)
    return source_of_rows("csv", rows, replace(options, separator=separator), warnings)


def _find_separator(head: Iterable[str]) -> str:
    """Ask CleverCSV, because `csv.Sniffer` is misled by a title and by decimal commas."""
    starts = (line[:SAMPLE_LINE].rstrip("\r\n").replace("\0", "") for line in head)
    sample = "\n".join(starts)[:SAMPLE_CHARACTERS]
    if set(_SEPARATORS) & set(sample) <= {","}:
        return ","
    dialect = clevercsv.Detector().detect(sample, delimiters=list(_SEPARATORS))
    return (dialect and dialect.delimiter) or ","


def _parse(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _rows(
    file: TextIO, separator: str, title: int, warnings: list[Notice]
) -> Iterator[Row | Block]:
    """Yield each row with the line on which it starts, and runs of plain ones as blocks."""
    held: list[str] = []
    waiting: deque[str] = deque()

    def holding() -> Iterator[str]:
        size = 0
        while text := waiting.popleft() if waiting else next_lines(file):
            size = size + len(text) if held else len(text)
            check_limit(size, MAX_ROW_CHARACTERS, "characters in one row")
            held.append(text)
            yield text

    line, warned, head, width = 1, False, 0, 0
    try:
        for cells in _parse(holding(), separator):
            if len(cells) > MAX_ROW_CELLS:
                check_shape(0, len(cells))
            if len(held) > 1:
                # Lenient parsing allows padding after a quote, but lets an open one swallow rows.
                list(_parse(held, separator, strict=True))
                if _are_rows(held, separator, width or len(cells)):
                    raise _stray_quotes(line, len(held))
                if not warned:
                    warnings.append(_joined_lines(line, len(held)))
                    warned = True
            yield Row(line, cells)
            width = len(cells) or width
            if head <= HEAD_ROWS and line > title and not is_blank(cells):
                head += 1
            line += len(held)
            held.clear()
            if head <= HEAD_ROWS or not cells:
                continue
            length = CELL_CHARACTERS * min(RUN_LINES * width, BLOCK_CELLS)
            while not waiting and (run := next_lines(file, length)):
                if (block := read_plain(run, line, separator, width)) is None:
                    waiting.extend(io.StringIO(run))
                else:
                    yield _without_blank_rows(block)
                    line += len(block.lines)
    except csv.Error:
        message = say(
            "{line} opens a quote that is not closed, or has a cell of more than {most:,} "
            "characters. Correct that cell.",
            line=on_line(line, "Line {}"),
            most=csv.field_size_limit(),
        )
        raise InputError("unclosed_quote", message, "file") from None


def read_plain(text: str, first_line: int, separator: str, width: int) -> Block | None:
    """Return the lines if each is one row of this width, or empty.

    Arrow reads such lines just as Python's `csv` would, and ten times as fast.
    """
    content, names, step = text.encode(), list(map(str, range(width))), csv.field_size_limit() // 2
    starts = range(0, len(text) - step, step)
    has_long_line = any(text.find("\n", start, start + step) < 0 for start in starts)
    mostly_empty = count_ends(content) * width > 2 * len(content)
    if not separator.isascii() or separator in " \0" or has_long_line or mostly_empty:
        return None
    mark = rf"\x{ord(separator):02x}"
    cell = rf'(?:"(?:[^"\n]|"")*"|[^"\n{mark}]*)'
    if '"' in text and not matches(pa.array([content]), rf"{cell}(?:[\n{mark}]{cell})*").all():
        return None
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(content) + 1, column_names=names
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, pa.large_string())
            ),
        )
    except pa.ArrowInvalid:
        return None
    return Block.from_line(first_line, list(map(whole, table.columns)))


def _without_blank_rows(block: Block) -> Block:
    filled = np.zeros(len(block.lines), dtype=bool)
    for column in block.columns:
        filled |= pc.binary_length(trimmed(column)).to_numpy() > 0
        if filled.all():
            return block
    columns = [column.filter(filled) for column in block.columns]
    return Block(block.lines[filled], block.ragged[filled], columns)


def _are_rows(lines: list[str], separator: str, width: int) -> bool:
    """Return whether lines that a pair of quotes joins are each a row of the table.

    They are if most have its width, and numbers or blanks where the first has them. A note's lines
    do not.
    """
    mark = re.escape(separator)
    whole_cell = re.compile(rf'(?:^|(?<={mark})) *"(?:[^"]|"")*"(?={mark}|$)')
    bare = (whole_cell.sub("text", line.strip("\r\n")) for line in lines if line.strip())
    rows = [line.split(None if separator == " " else separator) for line in bare]
    numeric = [
        {at for at, cell in enumerate(row) if is_number(cell) or is_missing(cell)}
        for row in rows[:HEAD_ROWS]
    ]
    alike = [
        len(row) == width and bool(own & numeric[0] or own == numeric[0] or at > 1)
        for at, (row, own) in enumerate(zip(rows, numeric, strict=False))
    ]
    return width > 1 and len(rows[0]) >= width and 2 * sum(alike[1:]) > len(alike) - 1


def _stray_quotes(line: int, count: int) -> InputError:
    message = say(
        "{first} opens a quote that only {last} closes, so the rows between would be lost in one "
        "cell. Remove the two quotes, or double them inside a quoted cell.",
        first=on_line(line, "Line {}"),
        last=on_line(line + count - 1),
    )
    return InputError("unclosed_quote", message, "file")


def _joined_lines(line: int, count: int) -> Notice:
    message = say(
        "{first} {last} were read as one row, because a cell in quotes has line breaks. "
        "Later rows may be alike.",
        first=on_line(line, "Lines {}"),
        last=on_line(line + count - 1, "to {}"),
    )
    return Notice("joined_lines", message)
