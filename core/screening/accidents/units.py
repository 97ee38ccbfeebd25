"""The likely cause of cells that lie apart: a swap, a unit, a decimal point or a scale."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress

import numpy as np

from refclass.core.data.arrays import Bools
from refclass.core.data.kinds import is_age
from refclass.core.notices import joined, option, say
from refclass.core.screening.accidents.table import NEARLY_ALL, Accident, Table
from refclass.core.screening.findings import CELLS_BLANKED, NO_REMEDY, ROWS_LEFT_OUT
from refclass.core.screening.grouping import Part

ADULT = 16  # years
FAR_APART = 4  # standard deviations: so far off, a small ratio is another scale all the same
DOUBTFUL_LABELS = "Their outcomes also differ from the rest's, so check the whole of each row."
MAY_BE_REAL = say(
    "But these may be patients of another kind: if they are a site, name its column in {by}.",
    by=option("report_by"),
)


@dataclass(frozen=True)
class Shift:
    """Cells that lie apart from the rest of their column."""

    column: int
    rows: Bools
    part: Part | None
    ratio: float | None
    """Of its values to the rest's, if that is large enough for another unit."""
    deviations: float = 0.0
    """How far a whole group's values are from the rest's, in a patient's standard deviations."""
    doubtful_labels: bool = False
    """Whether the rows with these cells also differ in their outcomes."""
    may_be_real: bool = False
    """Whether the rows are those of one level of a category, which may be a kind of patient."""


def name_shifts(table: Table, shifts: Iterable[Shift]) -> list[Accident]:
    shifts, found = list(shifts), []
    children = _of_children(table, shifts)
    for shift, is_real in zip(shifts, children, strict=True):
        partner = next((other for other in shifts if _swapped(table, shift, other)), None)
        if (partner or not is_real) and (cause := _cause(table, shift, partner)):
            (code, claim, reason), remedy = cause, CELLS_BLANKED
            if shift.doubtful_labels:
                remedy, reason = ROWS_LEFT_OUT, joined([reason, DOUBTFUL_LABELS])
            elif shift.may_be_real:
                remedy, reason = NO_REMEDY, joined([reason, MAY_BE_REAL])
            found.append(
                table.bad_cells(code, shift.column, shift.rows, shift.part, claim, reason, remedy)
            )
    return found


def _of_children(table: Table, shifts: list[Shift]) -> list[bool]:
    """Return which shifts are those of children among adults. Low ages alone may be a slip."""
    ages = [column for column in table.numbers if is_age(table.columns[column].name)]
    young = np.count_nonzero(table.cells[:, ages] < ADULT, axis=1) > 0
    found = [young[one.rows].mean() > NEARLY_ALL and young.mean() < 0.5 for one in shifts]
    borne_out = any(one.column not in ages for one in compress(shifts, found))
    return [bool(is_young and borne_out) for is_young in found]


def _cause(table: Table, shift: Shift, partner: Shift | None) -> tuple[str, str, str] | None:
    others = shift.part.others if shift.part and shift.deviations else "the other rows"
    if partner is not None:
        claim = f"looks like the {table.columns[partner.column].title} of {others}"
        return "columns_swapped", claim, "The two columns may be swapped."
    if shift.ratio is not None:
        size, digits = float(f"{max(shift.ratio, 1 / shift.ratio):.2g}"), math.log10(shift.ratio)
        times = f"{size:,g} times" if shift.ratio > 1 else f"1/{size:,g} of"
        claim = f"is about {times} that of {others}"
        slack = 0.2 if shift.rows.sum() < 5 else 0.1  # a few patients' median is no surer
        if not shift.deviations and abs(digits - round(digits)) < slack:
            return "decimal_slip", claim, "A decimal point may have slipped, or the unit differs."
        return "other_unit", claim, "It may be in another unit."
    if abs(shift.deviations) >= FAR_APART:
        side = "above" if shift.deviations > 0 else "below"
        claim = f"is about {abs(shift.deviations):,.2g} standard deviations {side} that of {others}"
        return "other_scale", claim, "It may be on another scale."
    return None


def _swapped(table: Table, one: Shift, other: Shift) -> bool:
    """In mostly the same rows, each one's median is far nearer the other column's than its own."""
    shared = (one.rows & other.rows).sum() / min(one.rows.sum(), other.rows.sum())
    if one.column == other.column or shared < 0.7:
        return False
    cells = [(table.cells[:, shift.column], shift.rows) for shift in (one, other)]
    medians = np.array([[np.nanmedian(all_[at]) for at in (rows, ~rows)] for all_, rows in cells])
    most = math.log(1.5) if medians.min() > 0 else math.inf
    shifted, usual = (np.log(medians) if medians.min() > 0 else medians).T
    return bool(np.abs(shifted - usual[::-1]).max() < min(np.ptp(usual) / 3, most))
