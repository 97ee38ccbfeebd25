"""A dataset's rows as one model's patients, for the jobs that score or evaluate."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from refclass.app.tables.select.rows import Cell, RowChunk
from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.columns import UNSEEN, Column
from refclass.core.data.ranges import clearly_outside
from refclass.core.explain.model import Model
from refclass.core.notices import InputError, on_line, say


@dataclass(frozen=True)
class Row:
    position: int
    """In the upload, from 0."""
    line: int
    given: dict[str, Cell]
    cells: Floats | None
    """None for a row that the model cannot take."""
    problem: str | None


def read_chunk(model: Model, chunk: RowChunk, chosen: Ints | None = None) -> Iterator[Row]:
    """Read each row, or the chosen ones, as `/predict` would read it."""
    chosen = np.arange(len(chunk.lines)) if chosen is None else chosen
    for at, given in zip(chosen.tolist(), chunk.rows(chosen), strict=True):
        line, problem, cells = chunk.lines[at], chunk.problems[at], None
        if problem is None:
            try:
                cells = model.features.read_patient(given, ignored=given)
            except InputError as error:
                problem = say("{line}{fault}", line=on_line(line, "Line {}: "), fault=error.message)
        yield Row(chunk.start + at, line, given, cells, problem)


def read_at_once(model: Model, chunk: RowChunk) -> tuple[Floats, Ints]:
    """Read a chunk a column at a time, which is quick but gives no messages.

    Return the cells, (n_rows, n_columns), and the rows that may earn a refusal or a warning.
    """
    read = [_read_column(one, chunk.columns[one.name]) for one in model.features.columns]
    cells = np.column_stack([values for values, _ in read])
    doubtful = np.any([rows for _, rows in read], axis=0) | np.isnan(cells).all(axis=1)
    doubtful |= model.features.implausible(cells).any(axis=1)
    return cells, np.flatnonzero(doubtful | [problem is not None for problem in chunk.problems])


def _read_column(column: Column, given: np.ndarray) -> tuple[Floats, Bools]:
    if given.dtype == object:
        codes, distinct = pd.factorize(given)
        read = np.array([_read_cell(column, cell) for cell in (*distinct, None)])
        values, doubtful = read[codes, 0], read[codes, 1] > 0
    else:
        values, doubtful = column.read_all(pd.Series(given)), np.zeros(len(given), bool)
    if column.type == "category":
        doubtful |= values == UNSEEN
    elif column.low is not None and column.high is not None:
        doubtful |= clearly_outside(values, column.low, column.high)
    if column.required:
        doubtful |= np.isnan(values)
    if column.min is not None:
        doubtful |= values < column.min
    if column.max is not None:
        doubtful |= values > column.max
    return values, doubtful


def _read_cell(column: Column, cell: Cell) -> tuple[float, bool]:
    """Return the value, and whether there is anything to say of how it is written."""
    try:
        return column.read(cell), column.reading_notice(cell) is not None
    except InputError:
        return np.nan, True
