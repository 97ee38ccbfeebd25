"""What the reader of each format hands over, and how rows of text become that."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain, groupby, islice
from typing import cast

import numpy as np
import pyarrow as pa

from refclass.app.schemas.limits import check_shape, check_unpacked
from refclass.app.schemas.reading import ReadOptions
from refclass.app.tables.read.asides import describes_columns, rows_of, without_asides
from refclass.app.tables.read.header import HEAD_ROWS, Layout, Row, find_layout, is_blank
from refclass.app.tables.read.headings import Heading, over_details, under_groups
from refclass.app.tables.stored import Block, trimmed
from refclass.core.data.arrays import Bools, Ints
from refclass.core.data.cells import spelling
from refclass.core.data.values import joined_bytes
from refclass.core.notices import InputError, Message, Notice, on_line, option, quoted, say

BATCH_CELLS = 200_000  # held as Python's strings, which take several times the room of Arrow's


@dataclass(frozen=True)
class Source:
    """An upload, open for one pass over its rows."""

    format: str
    options: ReadOptions
    headings: list[Heading]
    """As the file has them: some names may be blank, or repeated."""
    blocks: Iterator[Block]
    warnings: list[Notice] = field(default_factory=list)
    """Complete once the blocks have been read."""
    typed: Callable[[int, Ints], Bools | bool] | None = None
    """Given a column and lines, which cells the file holds as numbers. Those have a point."""


def source_of_rows(
    format: str, rows: Iterable[Row | Block], options: ReadOptions, warnings: list[Notice]
) -> Source:
    """Return the table in a text file's or a sheet's rows, which may have a title above it.

    rows: past the head of the table, a block may stand for many rows, none of them blank.
    """
    filled = (row for row in rows if isinstance(row, Block) or not is_blank(row.cells))
    singles = (row for row in filled if isinstance(row, Row))
    skipped = 0
    head: list[Row] = []
    for row in singles:
        if row.line >= (options.header_row or 0):
            head = [row, *islice(singles, HEAD_ROWS)]
            break
        skipped += 1
    layout = find_layout(head, options.header_row, fixed_length=format == "csv")
    headings, below = _read_headings(head, layout, bool(skipped), warnings)
    header = next((row for row in head if row.line == layout.header_line), None)
    body = without_asides(header, below, filled, warnings) if header else chain(below, filled)
    options = replace(options, header_row=layout.header_line)
    return Source(format, options, headings, _blocks(body, layout, options.keep_ragged), warnings)


def _read_headings(
    head: list[Row], layout: Layout, titled: bool, warnings: list[Notice]
) -> tuple[list[Heading], list[Row]]:
    """Return what the header and the rows beside it say, and the rows that remain below."""
    line, names = layout.header_line, layout.names
    above = [row for row in head if row.line < line]
    below = [row for row in head if row.line > line]
    headings = [Heading(name) for name in names]
    adjoins = above and above[-1].line == line - 1 and layout.fits(above[-1].cells)
    if adjoins and (both := under_groups(names, above[-1].cells)):
        headings = both
        above.pop()
        text = "Lines {} and {} were read as one header. If the first is a title,"
        message = _or_header(text.format(line - 1, line), line)
        warnings.append(Notice("header_joined", message))
    if titled or above:
        text = "Line {} was read as the column names, and what is above it as a title. If not so,"
        message = _or_header(text.format(line), None)
        warnings.append(Notice("title_skipped", message))
    if line and below and describes_columns(below):
        second = below.pop(0)
        headings = over_details([heading.name for heading in headings], second.cells)
        text = "Line {} was read as units or a second header. If it has the column names,"
        message = _or_header(text.format(second.line), second.line)
        warnings.append(Notice("row_skipped", message))
    return headings, below


def _or_header(doubt: str, line: int | None) -> Message:
    return say("{doubt} upload the file with {fix}.", doubt=doubt, fix=option("header_row", line))


def _blocks(body: Iterator[Row | Block], layout: Layout, keep_ragged: bool) -> Iterator[Block]:
    width = len(layout.names)
    for kind, run in groupby(body, key=type):
        if kind is Row:
            yield from blocks_of_rows(cast("Iterator[Row]", run), layout, keep_ragged)
            continue
        for block in cast("Iterator[Block]", run):
            beyond = any(len(joined_bytes(trimmed(cells))) for cells in block.columns[width:])
            if layout.fits([""] * len(block.columns)) and not beyond:
                yield replace(block, columns=block.columns[:width])
            else:
                yield from blocks_of_rows(rows_of(block), layout, keep_ragged)


def blocks_of_rows(rows: Iterator[Row], layout: Layout, keep_ragged: bool) -> Iterator[Block]:
    """Turn rows into blocks of columns, and refuse or mark the ragged ones."""
    width, size = len(layout.names), 0
    check_shape(0, width)
    while True:
        lines, ragged, flat = [], [], []
        for line, cells in islice(rows, BATCH_CELLS // width):
            fits = layout.fits(cells)
            if not fits and not keep_ragged:
                raise InputError("ragged_row", describe_ragged(line, len(cells), width), "file")
            lines.append(line)
            ragged.append(0 if fits else len(cells))
            flat += cells if len(cells) == width else (cells + [""] * width)[:width]
        if not lines:
            return
        # A workbook can show one long text in every cell, and here each gets its own copy.
        size += sum(map(len, flat))
        check_unpacked(size)
        columns = [pa.array(flat[at::width], pa.large_string()) for at in range(width)]
        yield Block(np.array(lines), np.array(ragged), columns)


def describe_ragged(line: int, cells: int, width: int) -> str:
    """Return what is wrong with a row that has `cells` cells in a table of `width` columns."""
    if cells > width:
        fault = f"has a cell past the last column, in column {width + 1}"
        remedy = "Remove it, or put quotes around a cell that holds the separator."
    else:
        fault = f"ends before column {cells + 1}"
        remedy = "Give it a cell for each column, remove it, or export a cut file again."
    return f"Line {line} {fault}: it has {cells} cells, and the table has {width}. {remedy}"


def cell_at(line: int, name: str) -> Message:
    return say("{line}, column {name}", line=on_line(line, "Line {}"), name=quoted(name))


def unreadable(kind: str) -> InputError:
    """Return the refusal of a file that its library cannot open."""
    message = f"The file starts like {kind}, but is cut short or damaged. Export it again."
    return InputError("unreadable_file", message, "file")


@contextmanager
def refusing_damage(kind: str) -> Iterator[None]:
    """The libraries raise errors of any type for a damaged file, and some quote its cells."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception:
        raise unreadable(kind) from None


def text_of(cell: object) -> str:
    """Return a typed format's cell as it is stored."""
    if cell is None or cell != cell:
        return ""
    return spelling(cell) if isinstance(cell, float) else str(cell)
