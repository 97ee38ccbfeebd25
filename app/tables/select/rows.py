"""A stored dataset's rows as patients, a chunk at a time, for scoring and evaluation."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from refclass.app.schemas.summary import ColumnSummary, TableSummary
from refclass.app.tables.read.source import describe_ragged
from refclass.app.tables.stored import StoredTable
from refclass.core.data.arrays import Ints
from refclass.core.data.cells import DecimalMark, Reading, spelling
from refclass.core.data.columns import UNSEEN, Column
from refclass.core.data.quantities import read_quantity
from refclass.core.data.values import read_values

Cell = float | str | None


@dataclass(frozen=True)
class RowChunk:
    """Consecutive rows of a dataset."""

    start: int
    """The first row's position in the upload, from 0."""
    lines: list[int]
    columns: dict[str, np.ndarray]
    """Floats, with NaN for missing. A column that has text here holds each `Cell` as an object."""
    problems: list[str | None]
    """For each row, why its cells cannot be trusted, if they cannot."""

    def rows(self, chosen: Ints | slice = slice(None)) -> list[dict[str, Cell]]:
        """Return each row's cells: None if missing, a float if a number, or else the text."""
        columns = (_as_cells(cells[chosen]) for cells in self.columns.values())
        return [dict(zip(self.columns, row, strict=True)) for row in zip(*columns, strict=True)]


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
            cells = {
                name: _texts(texts)
                if name in as_text
                else _cells(texts, summary.reading(name), readers.get(name), summary.column(name))
                for name, texts in zip(columns, block.columns, strict=True)
            }
            lines = block.lines.tolist()
            problems = [
                describe_ragged(line, found, width) if found else None
                for line, found in zip(lines, block.ragged.tolist(), strict=True)
            ]
            yield RowChunk(start, lines, cells, problems)
            start += len(problems)


def _as_cells(cells: np.ndarray) -> list[Cell]:
    objects = cells.astype(object)
    if cells.dtype != object:
        objects[np.isnan(cells)] = None
    return objects.tolist()


def _texts(texts: pa.Array) -> np.ndarray:
    return np.array([text or None for text in texts.to_pylist()], dtype=object)


def _cells(
    texts: pa.Array, reading: Reading, reader: Column | None, own: ColumnSummary
) -> np.ndarray:
    values = read_values(texts, reading, merge_repeats=not reader or reader.type == "category")
    as_text = values.is_word | values.is_long_code
    if reader and reader.type == "category":
        as_text |= values.present if reader.exact else values.has_leading_zeros
    if not as_text.any():
        return values.numbers[values.codes]
    cells = values.numbers.astype(object)
    written = values.texts.filter(as_text).to_pylist()
    if reader and reader.type == "number" and reader.decimal != reading.decimal:
        written = [_respelt(text, reading.decimal, reader.decimal) for text in written]
    if reader and own.codes:  # A model that learnt the codes reads this file's labels as those.
        unknown = (pair for pair in own.codes if not (reader.codes or _knows(reader, pair[1])))
        codes = {level: code for code, level in unknown}
        written = [codes.get(text, text) for text in written]
    cells[as_text] = written
    cells[~values.present] = None
    return cells[values.codes]


def _knows(reader: Column, level: str) -> bool:
    return reader.type == "category" and reader.read(level) != UNSEEN


def _respelt(text: str, decimal: DecimalMark, wanted: DecimalMark) -> str:
    """Return a number that has a bound or a unit with another decimal mark."""
    if (quantity := read_quantity(text, decimal)) is None:
        return text
    number = spelling(quantity.number).replace(".", wanted)
    return f"{'<' if quantity.is_bound else ''}{number} {quantity.unit}"
