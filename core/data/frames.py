"""The tables that Python users hold, as pandas frames and as cells."""

import math
from typing import Any

import narwhals.stable.v2 as narwhals
import numpy as np
import pandas as pd

from refclass.core.data.arrays import Floats
from refclass.core.data.cautions import implausible_cells, table_notices
from refclass.core.data.columns import Column
from refclass.core.data.features import FeatureMap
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


def read_patients(features: FeatureMap, table: pd.DataFrame) -> tuple[Floats, list[Notice]]:
    """Return the cells and the warnings of a table that has the model's columns.

    An implausible cell is blank, with a warning: a refusal would void a whole fold of a search.
    Reading a column at a time costs a good part of the model's own time. So plain numbers are taken
    as one block, and only a column whose extremes give cause is read by itself.
    """
    features = features if isinstance(features, FeatureMap) else FeatureMap(features, ())
    columns = features.columns
    if [column.name for column in columns] != table.columns.tolist():
        table = pd.DataFrame({column.name: column.cells_of(table) for column in columns})
    plain = np.array(
        [
            column.type == "number"
            and dtype.kind in "fiu"
            and not (column.missing_values or column.missing_ranges)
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
    suspect = features.implausible(np.array([lowest, highest])).any() or not plain.all()
    if suspect and (refused := features.implausible(cells)).any():
        cells = np.where(refused, np.nan, cells)
        pairs = zip(columns, refused.sum(axis=0).tolist(), strict=True)
        notices += (implausible_cells(column, count) for column, count in pairs if count)
    return cells, notices


def _unremarkable(column: Column, *extremes: float) -> bool:
    try:
        for value in extremes:
            column.check(value)
    except InputError:
        return False
    return not any(math.isinf(value) or column.notice(value) for value in extremes)
