"""CSV, TSV and their kin."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

import clevercsv

from refclass.app.schemas.limits import MAX_ROW_CELLS, MAX_ROW_CHARACTERS, check_limit, check_shape
from refclass.app.schemas.reading import ReadOptions
from refclass.app.tables.read.formats.plain import read_plain
from refclass.app.tables.read.header import HEAD_ROWS, Row, is_blank
from refclass.app.tables.read.source import Source, source_of_rows
from refclass.app.tables.stored import BLOCK_CELLS, Block
from refclass.core.notices import InputError, Notice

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

    line, warned, head = 1, False, 0
    try:
        for cells in _parse(holding(), separator):
            if len(cells) > MAX_ROW_CELLS:
                check_shape(0, len(cells))
            if len(held) > 1:
                # Lenient parsing allows padding after a quote, but lets an open one swallow rows.
                list(_parse(held, separator, strict=True))
                if not warned:
                    warnings.append(_joined_lines(line, len(held)))
                    warned = True
            yield Row(line, cells)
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
        message = (
            f"Line {line} opens a quote that is not closed, or has a cell of more than "
            f"{csv.field_size_limit():,} characters. Correct that cell."
        )
        raise InputError("unclosed_quote", message, "file") from None


def _joined_lines(line: int, count: int) -> Notice:
    message = (
        f"Lines {line} to {line + count - 1} were read as one row, because a cell in quotes has "
        "line breaks; later rows may be alike. If they are several patients, remove the quotes."
    )
    return Notice("joined_lines", message)
