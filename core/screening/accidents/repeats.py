"""An export that was repeated: rows that equal an earlier one, and are too distinctive to."""

import numpy as np
import pandas as pd
from scipy.special import gammainc

from refclass.core.data.arrays import Floats, Ints
from refclass.core.notices import counted, say
from refclass.core.screening.accidents.table import FALSE_ALARMS, Accident, Table, paired_bars
from refclass.core.screening.findings import ROWS_LEFT_OUT, Finding

INDEPENDENT = 2 / 3  # the share of a row's information that is left, given that columns are related
UNLIKELY = 0.01  # a row that chance would repeat more often is never taken for a copy


def find_originals(table: Table) -> Ints:
    """Return the row that each row is a copy of, or its own number, (n_rows,)."""
    everyone, outcome = np.arange(len(table.cells)), table.cohort.outcome.positive
    keys = outcome.astype(np.uint64)
    # A copy may come under another site's code.
    columns = [column for column in table.cells.T if not table.names_groups(column)]
    if follow_up := table.cohort.outcome.follow_up:
        columns.append(follow_up.times)
    for column in columns:
        keys = keys * np.uint64(1_000_003) ^ pd.util.hash_array(column + 0.0)
    codes, distinct = pd.factorize(keys)
    if len(distinct) == len(keys) or not columns:
        return everyone
    firsts = np.unique(codes, return_index=True)[1]
    information = sum(_information(column[firsts]) for column in columns)
    by_chance = (len(keys) * np.exp(-INDEPENDENT * information))[codes]
    distinctive = by_chance < UNLIKELY
    copies = distinctive & (firsts[codes] != everyone)
    if not copies.any() or gammainc(copies.sum(), by_chance[distinctive].sum()) > FALSE_ALARMS:
        return everyone
    return np.where(copies, firsts[codes], everyone)


def repeated_rows(table: Table, originals: Ints) -> list[Accident]:
    copies = originals != np.arange(len(originals))
    if not copies.any():
        return []
    part = table.home_of(copies)
    inside = part.rows if part else np.ones(len(copies), dtype=bool)
    shares = [
        np.bincount(copies[rows], minlength=2) / max(rows.sum(), 1)
        for rows in (inside, ~inside if part else ~copies)
    ]
    picture = paired_bars("Share of rows", "Kind of row", ("first", "repeat"), part, *shares)
    opening, size = f"{part.opening}, some" if part else "Some", int(copies.sum())
    message = say(
        "{opening} rows equal an earlier row in all of the patient's values ({rows}). "
        "An export may have been repeated.",
        opening=opening,
        rows=counted(size, "row"),
    )
    group = part.name if part else None
    finding = Finding("rows_repeated", None, group, size, message, picture, ROWS_LEFT_OUT)
    return [Accident(finding, copies, None)]


def _information(values: Floats) -> Floats:
    """Return −log of each value's share. Blanks come in panels, so they tell nothing."""
    codes, _ = pd.factorize(values)
    return np.where(codes < 0, 0, -np.log(np.bincount(codes + 1)[codes + 1] / len(values)))
