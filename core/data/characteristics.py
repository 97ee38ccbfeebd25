"""A cohort's columns by outcome: the first table of any clinical paper."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.cohort import Cohort
from refclass.core.data.columns import Column

LEAST_VALUES = 10  # among fewer, the quartiles come close to listing the patients

ByOutcome = tuple[int, int]
"""How many were not seen to have the outcome, and how many were."""
Quartiles = tuple[float, float, float]


@dataclass(frozen=True)
class Characteristic:
    name: str
    missing: ByOutcome
    levels: dict[str, ByOutcome]
    """Empty for a number, unless it is only ever 0 or 1."""
    quartiles: tuple[Quartiles | None, ...]
    """Of all, the negative and the positive ones. Empty if there are `levels`."""
    holders: dict[str, int] | None = None
    """How many patients have each level in any of their rows. None if each has one row."""


@dataclass(frozen=True)
class Characteristics:
    rows: ByOutcome
    complete: int
    """How many have no blank."""
    columns: tuple[Characteristic, ...]


@dataclass(frozen=True)
class TrainingTable:
    """What a version keeps of its table for the report, since the table may be deleted."""

    cohort: Characteristics
    """One row of each patient that has an outcome. Format 2 counted every row."""
    without_outcome: int | None = None
    """The file's other rows. None if that was not recorded."""
    patients: int | None = None
    """How many patients the cohort has, if some have several rows."""
    rows: int | None = None
    """How many rows have an outcome. None in format 2, where the cohort has them all."""


@dataclass(frozen=True)
class Stratum:
    """A column, such as sex or site, by which the card's rows are reported."""

    name: str
    levels: tuple[str, ...]
    codes: tuple[int, ...]
    """Each held-out row's level."""


def describe_table(cohort: Cohort, without_outcome: int | None) -> TrainingTable:
    outcome = cohort.outcome
    found = characterise(cohort.features.columns, cohort.cells, outcome.positive, outcome.patients)
    patients = None if outcome.patients is None else outcome.n_patients
    return TrainingTable(found, without_outcome, patients, len(outcome))


def characterise(
    columns: Sequence[Column], cells: Floats, outcome: Bools, patients: Ints | None = None
) -> Characteristics:
    """cells: (n_rows, n_columns), as the columns read them."""
    rows = np.arange(len(outcome))
    if patients is not None:  # each one's first row with the outcome, or else their first row
        rows = np.argsort(~outcome, kind="stable")
        rows = rows[np.unique(patients[rows], return_index=True)[1]]
    described = (
        _column(one, cells[:, at].copy(), outcome, rows, patients) for at, one in enumerate(columns)
    )
    complete = int((~np.isnan(cells[rows]).any(axis=1)).sum())
    return Characteristics(_by_outcome(outcome[rows]), complete, tuple(described))


def _column(
    column: Column, every: Floats, outcome: Bools, rows: Ints, patients: Ints | None
) -> Characteristic:
    values, outcome = every[rows], outcome[rows]
    known = ~np.isnan(values)
    missing = _by_outcome(outcome[~known])
    if column.type == "number" and not np.isin(every[~np.isnan(every)], (0, 1)).all():
        parts = (values[some] for some in (known, known & ~outcome, known & outcome))
        return Characteristic(column.name, missing, {}, tuple(map(_quartiles, parts)))
    names = dict(enumerate(column.levels if column.type == "category" else ("0", "1")))
    levels = {name: _by_outcome(outcome[values == code]) for code, name in names.items()}
    if patients is None:
        return Characteristic(column.name, missing, levels, ())
    holders = {name: len(np.unique(patients[every == code])) for code, name in names.items()}
    return Characteristic(column.name, missing, levels, (), holders)


def _by_outcome(outcome: Bools) -> ByOutcome:
    return int((~outcome).sum()), int(outcome.sum())


def _quartiles(values: Floats) -> Quartiles | None:
    if len(values) < LEAST_VALUES:
        return None
    low, middle, high = (2 * np.quantile(values / 2, (0.25, 0.5, 0.75))).tolist()  # no overflow
    return low, middle, high
