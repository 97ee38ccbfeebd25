"""A cohort's columns by outcome: the first table of any clinical paper."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.columns import Column

LEAST_VALUES = 10  # among fewer, the quartiles come close to listing the patients

ByOutcome = tuple[int, int]
"""Rows with the negative outcome, and with the positive one."""
Quartiles = tuple[float, float, float]


@dataclass(frozen=True)
class Characteristic:
    name: str
    missing: ByOutcome
    levels: dict[str, ByOutcome]
    """Empty for a number, unless it is only ever 0 or 1."""
    quartiles: tuple[Quartiles | None, ...]
    """Of all rows, the negative and the positive ones. Empty if there are `levels`."""


@dataclass(frozen=True)
class Characteristics:
    rows: ByOutcome
    complete: int
    """How many rows have no blank."""
    columns: tuple[Characteristic, ...]


def characterise(columns: Sequence[Column], cells: Floats, outcome: Bools) -> Characteristics:
    """cells: (n_rows, n_columns), as the columns read them."""
    described = (_column(one, cells[:, at].copy(), outcome) for at, one in enumerate(columns))
    complete = int((~np.isnan(cells).any(axis=1)).sum())
    return Characteristics(_by_outcome(outcome), complete, tuple(described))


def _column(column: Column, values: Floats, outcome: Bools) -> Characteristic:
    known = ~np.isnan(values)
    missing = _by_outcome(outcome[~known])
    if column.type == "category" or np.isin(values[known], (0, 1)).all():
        names = column.levels if column.type == "category" else ("0", "1")
        levels = {name: _by_outcome(outcome[values == code]) for code, name in enumerate(names)}
        return Characteristic(column.name, missing, levels, ())
    parts = (values[rows] for rows in (known, known & ~outcome, known & outcome))
    return Characteristic(column.name, missing, {}, tuple(map(_quartiles, parts)))


def _by_outcome(outcome: Bools) -> ByOutcome:
    return int((~outcome).sum()), int(outcome.sum())


def _quartiles(values: Floats) -> Quartiles | None:
    if len(values) < LEAST_VALUES:
        return None
    low, middle, high = (2 * np.quantile(values / 2, (0.25, 0.5, 0.75))).tolist()  # no overflow
    return low, middle, high
