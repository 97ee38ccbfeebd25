"""A stored dataset's rows as patients, a chunk at a time, for scoring and evaluation."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from refclass.app.schemas.summary import TableSummary
from refclass.app.tables.read.source import describe_ragged
from refclass.app.tables.stored import StoredTable
from refclass.app.tables.values import read_values
from refclass.core.data.cells import DecimalMark
from refclass.core.data.columns import Column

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
    """
    positions = [summary.position(name) for name in columns]
    start, width = 0, len(summary.columns)
    with StoredTable(path) as table:
        for block in table.blocks(positions, size):
            cells: list[dict[str, Cell]] = [{} for _ in block.lines]
            for name, texts in zip(columns, block.columns, strict=True):
                column = _texts(texts) if name in as_text else _cells(texts, summary.decimal)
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


def _cells(texts: pa.Array, decimal: DecimalMark) -> list[Cell]:
    values = read_values(texts, decimal)
    cells = values.numbers.astype(object)
    as_text = ~values.is_number | values.is_long_code
    cells[as_text] = values.texts.filter(as_text).to_numpy(zero_copy_only=False)
    cells[~values.present] = None
    return np.take(cells, values.codes).tolist()
