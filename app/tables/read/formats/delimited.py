"""CSV, TSV and their kin."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

import clevercsv

from refclass.app.schemas.limits import MAX_ROW_CELLS, MAX_ROW_CHARACTERS, check_limit, check_shape
from refclass.app.schemas.reading import ReadOptions
from refclass.app.tables.read.formats.plain import read_plain
from refclass.app.tables.read.header import HEAD_ROWS, Row, is_blank, is_number
from refclass.app.tables.read.source import Source, source_of_rows
from refclass.app.tables.stored import BLOCK_CELLS, Block
from refclass.core.notices import (
    InputError,
    Notice,
    on_line,
    say,
)

SAMPLE_CHARACTERS = 20_000  # the detector parses these once for each dialect that it considers
SAMPLE_LINE = 1_000  # characters; its time grows with the square of a cell's length
RUN_LINES = 10_000  # tried at once; one odd line among them sends them all the slow way

_SEPARATORS = ",;\t|"  # not the space, which also pads cells and parts words
_NAMED = {"tab": "\t", "\\t": "\t", "space": " "}


def open_delimited(lines: Iterator[str], options: ReadOptions) -> Source:
    """Open a text file whose cells are parted by one character."""
    title = max(options.header_row or 0, 1) - 1
    head = list(islice(lines, title + HEAD_ROWS))
    if options.separator is None:
        separator = _find_separator(head[title:])
    else:
        separator = _NAMED.get(options.separator.lower(), options.separator)
    if len(separator) != 1 or separator in '"\r\n' or separator.isalnum():
        message = "The separator must be one character, such as , ; or |, or the word tab or space."
        raise InputError("invalid_option", message, "separator")
    warnings: list[Notice] = []
    rows = _rows(chain(head, lines), separator, title, warnings)
    return source_of_rows("csv", rows, replace(options, separator=separator), warnings)


def _find_separator(head: list[str]) -> str:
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
    lines: Iterator[str], separator: str, title: int, warnings: list[Notice]
) -> Iterator[Row | Block]:
    """Yield each row with the line on which it starts, and runs of plain ones as blocks."""
    held: list[str] = []
    waiting: deque[str] = deque()

    def holding() -> Iterator[str]:
        size = 0
        while (text := waiting.popleft() if waiting else next(lines, None)) is not None:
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
            length = min(RUN_LINES, BLOCK_CELLS // len(cells)) if cells and head > HEAD_ROWS else 0
            while not waiting and (run := list(islice(lines, length))):
                if (block := read_plain(run, line, separator, len(cells))) is None:
                    waiting.extend(run)
                else:
                    yield block
                    line += len(run)
    except csv.Error:
        message = say(
            "{line} opens a quote that is not closed, or has a cell of more than {most:,} "
            "characters. Correct that cell.",
            line=on_line(line, "Line {}"),
            most=csv.field_size_limit(),
        )
        raise InputError("unclosed_quote", message, "file") from None


def _are_rows(lines: list[str], separator: str, width: int) -> bool:
    """Return whether lines that a pair of quotes joins are each a row of the table.

    They are if most have its width, and numbers where the first has them. A note's lines do not.
    """
    mark = re.escape(separator)
    whole_cell = re.compile(rf'(?:^|(?<={mark})) *"(?:[^"]|"")*"(?={mark}|$)')
    bare = (whole_cell.sub("text", line.strip("\r\n")) for line in lines if line.strip())
    rows = [line.split(None if separator == " " else separator) for line in bare]
    numeric = [{at for at, cell in enumerate(row) if is_number(cell)} for row in rows[:HEAD_ROWS]]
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
