"""The tables that Python users hold, as pandas frames and as cells."""

from collections.abc import Iterator
from itertools import compress, islice
from typing import Any

import narwhals.stable.v2 as narwhals
import numpy as np
import pandas as pd

from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.columns import UNSEEN, Column
from refclass.core.data.declarations import about
from refclass.core.data.features import FeatureMap
from refclass.core.data.ranges import clearly_outside
from refclass.core.notices import InputError, Notice, counted


def to_pandas(table: Any) -> Any:
    """Return another library's data frame, such as polars', in pandas. Leave anything else."""
    if isinstance(table, pd.DataFrame | pd.Series | np.ndarray | dict | list):
        return table
    frame = narwhals.from_native(table, pass_through=True)
    if isinstance(frame, narwhals.LazyFrame):
        raise InputError("lazy_frame", "This data frame is lazy. Collect it first.")
    return frame.to_pandas() if isinstance(frame, narwhals.DataFrame) else table


def text_cells(table: Any) -> np.ndarray | None:
    """Return an array or a list of rows as objects, or None if floats can hold all its cells."""
    if isinstance(table, np.ndarray) and table.dtype.kind in "SUT":
        return (table.astype(str) if table.dtype.kind == "S" else table).astype(object)
    if isinstance(table, list | tuple) or getattr(table, "dtype", None) == np.dtype(object):
        cells = np.asarray(table, dtype=object)
        if any(isinstance(cell, str) or cell is pd.NA for cell in cells.flat):
            return cells
    return None


def read_patients(features: FeatureMap, table: pd.DataFrame) -> tuple[Floats, list[Notice]]:
    """Return the cells and the warnings of a table that has the model's columns.

    An implausible cell is blank, with a warning: a refusal would void a whole fold of a search.
    Reading a column at a time costs a good part of the model's own time. So plain numbers are taken
    as one block, and only a column whose extremes give cause is read by itself.
    """
    columns = features.columns
    if [column.name for column in columns] != table.columns.tolist():
        table = pd.DataFrame({column.name: column.cells_of(table) for column in columns})
    kinds = zip(columns, table.dtypes, strict=True)
    plain = np.array([one.takes_any_number and dtype.kind in "fiu" for one, dtype in kinds])
    if plain.all():
        cells = np.ascontiguousarray(table.to_numpy(float))
    else:
        cells = np.zeros(table.shape)
        cells[:, plain] = table.loc[:, plain].to_numpy(float)
    extremes = np.array([np.fmin.reduce(cells), np.fmax.reduce(cells)])
    doubtful = ~plain | features.unusual(extremes).any(axis=0) | [one.required for one in columns]
    if not doubtful.any():
        return cells, []
    cells, faults, notices = cells.copy(), [], list[Notice]()  # It may be the caller's own array.
    for at in np.flatnonzero(doubtful).tolist():
        try:
            cells[:, at] = columns[at].read_all(table.iloc[:, at])
            notices += _notices(columns[at], table.iloc[:, at], cells[:, at])
        except InputError as fault:
            faults.append(fault)
    if faults:
        raise InputError.of_all(faults)
    refused = features.implausible(cells)
    cells[refused] = np.nan
    text = "is implausible, and was read as not measured"
    for column, rows in compress(zip(columns, refused.T, strict=True), doubtful):
        notices += _in_rows(column, "implausible_value", text, rows)
    return cells, notices


def _notices(column: Column, cells: pd.Series, values: Floats) -> Iterator[Notice]:
    """Yield what one patient would be warned of or refused for. values: the cells as read."""
    if column.type == "number" and cells.dtype.kind == "O":
        yield from islice(filter(None, map(column.reading_notice, cells.unique())), 1)
    if column.required:
        yield from _in_rows(column, "required_value", "is required, but missing", np.isnan(values))
    for limit, rows in column.outside(values).items():
        text = "is below its declared min" if limit == "min" else "is above its declared max"
        yield from _in_rows(column, "outside_limits", text, rows)
    if column.type == "category":
        text = "has a level that the model does not know"
        yield from _in_rows(column, "unseen_level", text, values == UNSEEN)
    elif column.low is not None and column.high is not None:
        outside = np.asarray(clearly_outside(values, column.low, column.high))
        yield from _in_rows(
            column, "out_of_range", "is clearly outside the training range", outside
        )


def _in_rows(column: Column, code: str, fault: str, rows: Bools) -> Iterator[Notice]:
    if rows.any():
        text = "{name} {fault}, in {n} of the rows."
        yield Notice(
            code, about(column.name, text, fault=fault, n=counted(rows.sum())), column.name
        )
