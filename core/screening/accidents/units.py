"""The likely cause of cells that lie apart: a swap, a unit, a decimal point or a scale."""

import math
from collections.abc import Iterable

import numpy as np

from refclass.core.notices import joined, option, say
from refclass.core.screening.accidents.shifts import FAR_APART, Shift
from refclass.core.screening.accidents.table import Accident, Table, times
from refclass.core.screening.findings import CELLS_BLANKED, NO_REMEDY, ROWS_LEFT_OUT

SAME_ROWS = 0.7  # of the smaller set
NEARER = 3  # swapped cells are this many times nearer the other column's median than their own
POWER_OF_TEN = 0.1  # in decimal logarithms; a few patients' median is no surer
DOUBTFUL_LABELS = " Their outcomes also differ from the rest's, so check the whole of each row."
MAY_BE_REAL = say(
    " But these may be patients of another kind: if they are a site, name its column in {by}.",
    by=option("report_by"),
)


def name_shifts(table: Table, shifts: Iterable[Shift]) -> list[Accident]:
    shifts = list(shifts)
    medians = [_medians(table, shift) for shift in shifts]
    found = []
    for shift, own in zip(shifts, medians, strict=True):
        partners = (
            other
            for other, theirs in zip(shifts, medians, strict=True)
            if _exchanged(own, theirs) and _same_rows(shift, other)
        )
        if cause := _cause(table, shift, next(partners, None)):
            code, claim, reason = cause
            remedy = CELLS_BLANKED
            if shift.doubtful_labels:
                remedy, reason = ROWS_LEFT_OUT, reason + DOUBTFUL_LABELS
            elif shift.may_be_real:
                remedy, reason = NO_REMEDY, joined([reason, MAY_BE_REAL], "")
            accident = table.bad_cells(code, shift.column, shift.rows, shift.part, claim, reason)
            found.append(accident.with_remedy(remedy))
    return found


def _cause(table: Table, shift: Shift, partner: Shift | None) -> tuple[str, str, str] | None:
    whole = shift.part is not None and shift.deviations
    others = shift.part.others if shift.part and whole else "the other rows"
    if partner is not None:
        claim = f"looks like the {table.columns[partner.column].title} of {others}"
        return "columns_swapped", claim, "The two columns may be swapped."
    if shift.ratio is not None:
        claim, digits = f"is about {times(shift.ratio)} that of {others}", math.log10(shift.ratio)
        slack = POWER_OF_TEN * (2 if shift.rows.sum() < 5 else 1)
        if not whole and abs(digits - round(digits)) < slack:
            return "decimal_slip", claim, "A decimal point may have slipped, or the unit differs."
        return "other_unit", claim, "It may be in another unit."
    if abs(shift.deviations) >= FAR_APART:
        side = "above" if shift.deviations > 0 else "below"
        claim = f"is about {abs(shift.deviations):,.2g} standard deviations {side} that of {others}"
        return "other_scale", claim, "It may be on another scale."
    return None


def _medians(table: Table, shift: Shift) -> tuple[float, float]:
    """Return the shifted cells' median, and the rest's."""
    values = table.cells[:, shift.column]
    return float(np.median(values[shift.rows])), float(np.nanmedian(values[~shift.rows]))


def _exchanged(own: tuple[float, float], theirs: tuple[float, float]) -> bool:
    medians = np.array([*own, *theirs])
    first, first_rest, second, second_rest = np.log(medians) if medians.min() > 0 else medians
    misfit = max(abs(first - second_rest), abs(second - first_rest))
    return bool(misfit < min(abs(first_rest - second_rest) / NEARER, _most_misfit(medians)))


def _most_misfit(medians: np.ndarray) -> float:
    return math.log(1.5) if medians.min() > 0 else math.inf


def _same_rows(one: Shift, other: Shift) -> bool:
    shared = (one.rows & other.rows).sum()
    return bool(shared >= SAME_ROWS * min(one.rows.sum(), other.rows.sum()))
