"""A stored dataset's rows as patients, a chunk at a time, for scoring and evaluation."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from refclass.app.schemas.summary import TableSummary
from refclass.app.tables.read.source import describe_ragged
from refclass.app.tables.stored import StoredTable
from refclass.core.data.cells import DecimalMark, Reading, spelling
from refclass.core.data.columns import Column
from refclass.core.data.quantities import read_quantity
from refclass.core.data.values import read_values

Cell = float | str | None


@dataclass(frozen=True)
class RowChunk:
    """Consecutive rows of a dataset."""

    start: int
    """The first row's position in the upload, from 0."""
    lines: list[int]
    cells: list[dict[str, Cell]]
    """For each row and column: None if missing, a float if a number, or else the text."""
    problems: list[str | None]
    """For each row, why its cells cannot be trusted, if they cannot."""


def read_rows(
    path: Path,
    summary: TableSummary,
    columns: Sequence[str],
    size: int,
    as_text: Collection[str] = (),
    inputs: Sequence[Column] = (),
) -> Iterator[RowChunk]:
    """Yield the named columns of up to `size` rows at a time.

    Numbers are read here, because this file's decimal mark may not be the model's.
    as_text: the columns, such as identifiers, whose cells stay as written, or None if blank.
    inputs: the model's columns, some of which tell a code's spellings apart.
    """
    readers = {column.name: column for column in inputs if column.reading_version > 1}
    positions = [summary.position(name) for name in columns]
    start, width = 0, len(summary.columns)
    with StoredTable(path) as table:
        for block in table.blocks(positions, size):
            cells: list[dict[str, Cell]] = [{} for _ in block.lines]
            for name, texts in zip(columns, block.columns, strict=True):
                if name in as_text:
                    column = _texts(texts)
                else:
                    column = _cells(texts, summary.reading(name), readers.get(name))
                for row, cell in zip(cells, column, strict=True):
                    row[name] = cell
            problems = [
                None if found is None else describe_ragged(line, found, width)
                for line, found in zip(block.lines, block.ragged, strict=True)
            ]
            yield RowChunk(start, list(block.lines), cells, problems)
            start += len(cells)


def _texts(texts: pa.Array) -> list[Cell]:
    return [text or None for text in texts.to_pylist()]


def _cells(texts: pa.Array, reading: Reading, reader: Column | None) -> list[Cell]:
    values = read_values(texts, reading)
    cells = values.numbers.astype(object)
    as_text = ~values.is_number | values.is_long_code
    if reader and reader.type == "category":
        as_text |= reader.exact or values.has_leading_zeros
    written = values.texts.filter(as_text).to_pylist()
    if reader and reader.type == "number" and reader.decimal != reading.decimal:
        written = [_respelt(text, reading.decimal, reader.decimal) for text in written]
    cells[as_text] = written
    cells[~values.present] = None
    return np.take(cells, values.codes).tolist()


def _respelt(text: str, decimal: DecimalMark, wanted: DecimalMark) -> str:
    """Return a number that has a bound or a unit with another decimal mark."""
    if (quantity := read_quantity(text, decimal)) is None:
        return text
    number = spelling(quantity.number).replace(".", wanted)
    return f"{'<' if quantity.is_bound else ''}{number} {quantity.unit}"
