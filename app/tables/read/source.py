"""What the reader of each format hands over, and how rows of text become that."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from refclass.app.limits import check_shape, check_unpacked
from refclass.app.schemas.reading import ReadOptions
from refclass.app.tables.read.asides import without_asides
from refclass.app.tables.read.header import HEAD_ROWS, Layout, Row, find_layout, is_blank
from refclass.app.tables.stored import BLOCK_CELLS, Block
from refclass.core.notices import InputError, Notice

_BATCH_CELLS = 20_000  # held as Python's strings, which take several times the room of Arrow's


@dataclass(frozen=True)
class Source:
    """An upload, open for one pass over its rows."""

    format: str
    options: ReadOptions
    names: list[str]
    """As the file has them: some may be blank, or repeated."""
    blocks: Iterator[Block]
    warnings: list[Notice] = field(default_factory=list)
    """Complete once the blocks have been read."""
    categories: frozenset[int] = frozenset()
    """The positions of the columns that the file itself declares to be categories."""


def source_of_rows(
    format: str, rows: Iterable[Row], options: ReadOptions, warnings: list[Notice]
) -> Source:
    """Return the table in a text file's or a sheet's rows, which may have a title above it."""
    filled = (row for row in rows if not is_blank(row.cells))
    skipped = 0
    head: list[Row] = []
    for row in filled:
        if row.line >= (options.header_row or 0):
            head = [row, *islice(filled, HEAD_ROWS)]
            break
        skipped += 1
    layout = find_layout(head, options.header_row, fixed_length=format == "csv")
    if skipped or head[0].line < layout.header_line:
        message = (
            f"Line {layout.header_line} was read as the column names, and what is above it as a "
            "title. If that is wrong, upload the file with header_row."
        )
        warnings.append(Notice("title_skipped", message))
    below = [row for row in head if row.line > layout.header_line]
    header = next((row for row in head if row.line == layout.header_line), None)
    body = without_asides(header, below, filled, warnings) if header else chain(below, filled)
    options = replace(options, header_row=layout.header_line)
    blocks = blocks_of_rows(body, layout, options.keep_ragged)
    return Source(format, options, layout.names, blocks, warnings)


def blocks_of_rows(rows: Iterator[Row], layout: Layout, keep_ragged: bool) -> Iterator[Block]:
    """Turn rows into blocks of columns, and refuse or mark the ragged ones."""
    check_shape(0, len(layout.names))
    width, size = len(layout.names), 0
    while True:
        lines: list[int] = []
        ragged: list[int | None] = []
        batches: list[pa.Array] = []
        block = _fitted(islice(rows, BLOCK_CELLS // width), layout, keep_ragged, lines, ragged)
        while flat := list(chain.from_iterable(islice(block, _BATCH_CELLS // width))):
            # A workbook can show one long text in every cell, and here each gets its own copy.
            size += sum(map(len, flat))
            check_unpacked(size)
            batches.append(pa.array(flat, pa.large_string()))
        if not lines:
            return
        yield Block(lines, ragged, _columns(batches, width))


def _fitted(
    rows: Iterable[Row],
    layout: Layout,
    keep_ragged: bool,
    lines: list[int],
    ragged: list[int | None],
) -> Iterator[list[str]]:
    """Yield each row's cells at the table's width, and note the row in `lines` and `ragged`."""
    width = len(layout.names)
    for line, cells in rows:
        fits = layout.fits(cells)
        if not fits and not keep_ragged:
            raise InputError("ragged_row", describe_ragged(line, len(cells), width), "file")
        lines.append(line)
        ragged.append(None if fits else len(cells))
        yield cells if len(cells) == width else (cells + [""] * width)[:width]


def _columns(batches: list[pa.Array], width: int) -> list[pa.Array]:
    """Return the columns of cells that are laid out row after row."""
    cells = pa.concat_arrays(batches)
    batches.clear()
    return [cells.take(np.arange(column, len(cells), width)) for column in range(width)]


def describe_ragged(line: int, cells: int, width: int) -> str:
    """Return what is wrong with a row that has `cells` cells in a table of `width` columns."""
    if cells > width:
        fault = f"has a cell past the last column, in column {width + 1}"
        remedy = "Remove it, or put quotes around a cell that holds the separator."
    else:
        fault = f"ends before column {cells + 1}"
        remedy = "Give it a cell for each column, or remove it if it is no patient."
    return f"Line {line} {fault}: it has {cells} cells, and the table has {width}. {remedy}"


def unreadable(kind: str) -> InputError:
    """Return the refusal of a file that its library cannot open."""
    message = f"The file starts like {kind}, but is damaged or something else. Export it again."
    return InputError("unreadable_file", message, "file")
