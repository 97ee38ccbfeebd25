"""The tables that Python users hold, as pandas frames."""

from typing import Any

import narwhals.stable.v2 as narwhals
import numpy as np
import pandas as pd

from refclass.core.notices import InputError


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
