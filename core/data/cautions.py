"""The warnings that a whole table earns from a model's columns."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from refclass.core.data.arrays import Floats
from refclass.core.data.cells import is_missing, spelling
from refclass.core.data.columns import UNSEEN, Column
from refclass.core.data.declarations import about
from refclass.core.data.ranges import clearly_outside
from refclass.core.data.values import values_of
from refclass.core.notices import Notice, counted


def training_notices(column: Column, cells: pd.Series) -> Iterator[Notice]:
    """Yield what to be wary of in how a training column was read."""
    yield from _bounds(column, cells)
    if column.type == "number":
        if cells.dtype.kind == "O" and values_of(cells, column.reading).has_leading_zeros.any():
            text = (
                "{name} has leading zeros, and was read as numbers. "
                "If these are codes, set its {type} to category."
            )
            yield Notice("leading_zeros", about(column.name, text), column.name)
        return
    given = [cell for cell in cells.unique() if not is_missing(cell)]
    if given and not column.levels:
        text = (
            "{name} was left out: it looks like identifiers, dates or free text. "
            "To use it all the same, set its {type}."
        )
        yield Notice("column_left_out", about(column.name, text), column.name)
    elif len({spelling(cell) for cell in given if column.read(cell) >= 0}) > len(column.levels):
        text = (
            "{name} has different spellings that were read as one level. "
            "If they are different codes, keep them apart with {exact}."
        )
        yield Notice("levels_merged", about(column.name, text), column.name)


def implausible_cells(column: Column, count: int) -> Notice:
    text = "{name} is implausible in {rows}, and was read there as not measured. Check its unit."
    message = about(column.name, text, rows=counted(count, "row"))
    return Notice("implausible_value", message, column.name)


def table_notices(column: Column, cells: pd.Series, values: Floats) -> Iterator[Notice]:
    """Yield what one patient would be warned of or refused for. values: the cells as read."""
    yield from _bounds(column, cells)
    faults = []
    if column.required:
        faults.append(("required_value", "is required, but missing", np.isnan(values)))
    if column.min is not None:
        faults.append(("outside_limits", "is below its declared min", values < column.min))
    if column.max is not None:
        faults.append(("outside_limits", "is above its declared max", values > column.max))
    if column.type == "category":
        faults.append(
            ("unseen_level", "has a level that the model does not know", values == UNSEEN)
        )
    elif column.low is not None and column.high is not None:
        outside = np.asarray(clearly_outside(values, column.low, column.high))
        faults.append(("out_of_range", "is clearly outside the training range", outside))
    for code, text, rows in faults:
        if rows.any():
            message = about(
                column.name, "{name} {text}, in {n} of the rows.", text=text, n=counted(rows.sum())
            )
            yield Notice(code, message, column.name)


def _bounds(column: Column, cells: pd.Series) -> Iterator[Notice]:
    if column.type == "number" and cells.dtype.kind == "O":
        found = filter(None, map(column.reading_notice, cells.unique()))
        if first := next(found, None):
            yield first
