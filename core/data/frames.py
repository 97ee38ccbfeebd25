"""The tables that Python users hold, as pandas frames and as cells."""

import math
from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as narwhals
import numpy as np
import pandas as pd

from refclass.core.data.arrays import Floats
from refclass.core.data.cautions import table_notices
from refclass.core.data.columns import Column
from refclass.core.notices import InputError, Notice


def to_pandas(table: Any) -> Any:
    """Return another library's data frame, such as polars', in pandas. Leave anything else."""
    if isinstance(table, pd.DataFrame | np.ndarray):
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


def read_patients(columns: Sequence[Column], table: pd.DataFrame) -> tuple[Floats, list[Notice]]:
    """Return the cells and the warnings of a table that has these columns, in this order.

    Reading a column at a time costs a good part of the model's own time. So plain numbers are taken
    as one block, and only a column whose extremes give cause is read by itself.
    """
    plain = np.array(
        [
            column.type == "number" and dtype.kind in "fiu" and not column.missing_values
            for column, dtype in zip(columns, table.dtypes, strict=True)
        ]
    )
    if plain.all():
        cells = np.ascontiguousarray(table.to_numpy(float))
    else:
        cells = np.zeros(table.shape)
        cells[:, plain] = table.loc[:, plain].to_numpy(float)
    lowest, highest = np.fmin.reduce(cells).tolist(), np.fmax.reduce(cells).tolist()
    notices: list[Notice] = []
    faults = []
    for at, column in enumerate(columns):
        if plain[at] and not column.required and _unremarkable(column, lowest[at], highest[at]):
            continue
        given = table.iloc[:, at]
        try:
            values = column.read_all(given)
        except InputError as fault:
            faults.append(fault)
            continue
        if not plain[at]:  # else the cells may be the caller's own array
            cells[:, at] = values
        notices += table_notices(column, given, values)
    if faults:
        raise InputError.of_all(faults)
    return cells, notices


def _unremarkable(column: Column, *extremes: float) -> bool:
    try:
        for value in extremes:
            column.check(value)
    except InputError:
        return False
    return not any(math.isinf(value) or column.notice(value) for value in extremes)
