"""Values that were not measured: a code in their place, or a group that never fills a column."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from refclass.core.data.arrays import Floats, Ints
from refclass.core.data.cells import spelling
from refclass.core.data.kinds import is_age
from refclass.core.notices import counted, say
from refclass.core.screening.accidents.table import (
    FALSE_ALARMS,
    MANY_VALUES,
    MOST_NOISE,
    Accident,
    Table,
    paired_bars,
)
from refclass.core.screening.findings import CELLS_BLANKED, NO_REMEDY, Finding
from refclass.core.screening.grouping import LEAST_GROUP, Grouping

NINES = np.array([sign * (10.0**digits - 1) for digits in range(1, 10) for sign in (1, -1)])
MOST_CODES = 3  # side by side, such as 997, 998 and 999
HEAPING = 3  # an honest value may be this many times as common as its commonest neighbour
ZERO_STEPS, ZERO_SHARE = 4, 0.1  # the least gap above a false zero: in steps, and of the median
TELLING_ZERO = 2  # an odds ratio of the outcome
USUAL_ZERO = 0.25  # of the rows: so common a zero may mean "none", and a curve can learn it
RARE_ZERO = 0.05  # of the other groups' values; where more are 0, a whole ward's may truly be
STRAY_SHARE, FLOOR_SHARE = 0.01, 0.2  # of the rows; and the least true value, of the median
OLD_AGE, OLDEST_AGE, MASKED_AGE = 60, 120, 150  # years; ages in months leave no such gap
SPARING = 3  # an honest group may order a test this many times less often than the others
RELATED, LOW_END = 0.5, 0.2  # a rank correlation, and a share of the related column's values


def missing_codes(table: Table) -> Iterator[Accident]:
    for column in table.numbers:
        while codes := _codes(table, column):
            yield from (_coded(table, column, code) for code in codes)


def hidden_zeros(table: Table, mended: Collection[int | None]) -> Iterator[Accident]:
    """Cells in a smaller unit fill the gap above a false zero. mended: columns now rid of some."""
    for column in table.numbers:
        if column in mended and _codes(table, column) == [0]:
            yield _coded(table, column, 0.0)


def _coded(table: Table, column: int, code: float) -> Accident:
    rows = table.cells[:, column] == code
    # So few rows could be patients with one true value.
    shown = rows.sum() >= LEAST_GROUP or code in NINES or code == 0
    claim = f"is {spelling(code) if shown else 'one value'}, unlike its other values"
    cause = "That may be a code for missing."
    remedy = NO_REMEDY if code == 0 and rows.mean() >= USUAL_ZERO else CELLS_BLANKED
    home = table.home_of(rows)
    accident = table.bad_cells("missing_code", column, rows, home, claim, cause, remedy)
    return replace(accident, code=code if shown else None)


def stray_negatives(table: Table) -> Iterator[Accident]:
    """One negative glucose would make a model take every new patient's for true."""
    for column in table.measurements():
        ordered, rows = table.ordered(column), table.cells[:, column] < 0
        negative, rest = np.split(ordered, [ordered.searchsorted(0)])
        if not 0 < len(negative) <= max(1, STRAY_SHARE * len(rest)):
            continue
        # A bell that merely reaches below zero has values just on each side of it.
        apart = -negative[-1] >= rest[0] or not negative[-1] % 1
        if apart and rest[0] >= FLOOR_SHARE * rest[len(rest) // 2] > 0:
            claim, cause = "is negative, unlike its other values", "That may be a code for missing."
            yield table.bad_cells("missing_code", column, rows, None, claim, cause)


def masked_ages(table: Table) -> Iterator[Accident]:
    """De-identified exports move the birth of the very old back, so that they seem about 300."""
    for column in table.numbers:
        if not is_age(table.columns[column].name):
            continue
        values = table.cells[:, column]
        rows, rest = values >= MASKED_AGE, values[values < MASKED_AGE]
        if 0 < rows.sum() < len(rest) and OLD_AGE <= rest.max() <= OLDEST_AGE:
            claim = f"is {MASKED_AGE} or more"
            cause = "The export may mask the ages of the very old."
            accident = table.bad_cells("masked_age", column, rows, None, claim, cause)
            one = np.ptp(values[rows]) == 0 and rows.sum() >= LEAST_GROUP
            yield replace(accident, code=float(values[rows][0]) if one else None)


def zero_filled(table: Table, grouping: Grouping) -> Iterator[Accident]:
    """Find a group that has only 0 for a measurement which is seldom 0 elsewhere."""
    level = FALSE_ALARMS / max(len(table.numbers), 1) / grouping.comparisons
    least = max(LEAST_GROUP, math.log(level, RARE_ZERO))
    for column in table.numbers:
        values = table.cells[:, column]
        if (zeros := values == 0).sum() < least:
            continue
        others = ~zeros & ~np.isnan(values)
        part = grouping.best(zeros - len(values) * others)
        rows, elsewhere = zeros & part.rows, (zeros & ~part.rows).sum()
        if others[part.rows].any() or elsewhere > RARE_ZERO * (elsewhere + others.sum()):
            continue
        varied = len(np.unique(values[others])) > MANY_VALUES and not table.names_groups(values)
        if varied and rows.sum() >= least:
            claim = "is always 0, which it seldom is elsewhere"
            cause = "The export may write 0 for missing."
            yield table.bad_cells("missing_code", column, rows, part, claim, cause)


def never_filled(table: Table, grouping: Grouping) -> Iterator[Accident]:
    """Judge the cells as they were given, since other accidents' cells are blanked by now."""
    needed = math.log(len(table.columns) * grouping.comparisons / FALSE_ALARMS)
    for index in np.flatnonzero([0 < column.missing_share < 1 for column in table.columns]):
        column, blank = table.columns[index], np.isnan(table.cohort.cells[:, index])
        evidence = np.where(blank, 1.0 * table.kept, -len(blank))
        while evidence[(part := grouping.best(evidence)).rows].sum() > 0:
            filled = 1 - blank[~part.rows].mean()
            if evidence[part.rows].sum() * -math.log1p(-filled / SPARING) < needed:
                break
            evidence[part.rows] = -len(blank)
            shares = np.array([0.0, 1.0]), np.array([filled, 1 - filled])
            picture = paired_bars("Share of rows", "Cell", ("filled", "blank"), part, *shares)
            size = int(part.rows.sum())
            message = say(
                "{opening}, {column} is never filled ({rows}), though {filled:.0%} of the other "
                "rows have it. The export may have left it out.",
                opening=part.opening,
                column=column.title,
                rows=counted(size, "row"),
                filled=filled,
            )
            finding = Finding(
                "never_filled", column.name, part.name, size, message, picture, NO_REMEDY
            )
            yield Accident(finding, part.rows, int(index))


def _codes(table: Table, column: int) -> list[float]:
    level = FALSE_ALARMS / len(table.numbers) / (2 * MOST_CODES + 1)
    ordered = table.ordered(column)
    starts = np.flatnonzero(np.diff(ordered, prepend=-np.inf))
    if not 2 < len(starts) < len(ordered):
        return []
    values, counts = ordered[starts], np.diff(starts, append=len(ordered))
    if (
        _false_zero(values, counts, level)
        and not _borne_out(table, column)
        # A pressure of 0 may be a cardiac arrest, which must never be read as a blank.
        and not table.outcomes_differ(table.cells[:, column] == 0, TELLING_ZERO)
    ):
        return [0.0]
    for codes in (
        _beyond_the_end(values[::-1], counts[::-1], level),
        _beyond_the_end(values, counts, level),
    ):
        # An odd value that goes with one label may be poison, which a blank would only hide.
        customary = np.isin(codes, [*NINES, -1]).any()
        if customary or (
            codes and not table.outcomes_differ(np.isin(table.cells[:, column], codes))
        ):
            return codes
    return _heap_of_nines(values, counts, level)


def _beyond_the_end(values: Floats, counts: Ints, level: float) -> list[float]:
    """values: distinct, from the outermost inwards.

    Were the tail falling, each empty step of the gap would be as likely as the value beyond it.
    """
    for size in range(1, min(MOST_CODES, len(values) - 2) + 1):
        codes, rest = values[:size], values[size:]
        nines = np.isin(codes, NINES[4:]).all()  # 999 is a code, be it in one row
        if counts[size - 1] < 2 and not nines:
            break
        gap, span = abs(codes[-1] - rest[0]), abs(rest[0] - rest[-1])
        whole = len(rest) > MANY_VALUES and not (codes % 1).any()
        only_negatives = (
            whole and codes.max() < 0 <= rest[0] and counts[:size].sum() < counts.sum() / 2
        )
        far = gap >= span / 2 if np.isin(codes, NINES).any() else gap >= span and _measured(counts)
        steps = max(float(gap) / _step(rest), 2 if only_negatives else 1)
        unlikely = (counts[:size] - 1).sum() * math.log(steps) > -math.log(level)
        if (far or only_negatives) and (unlikely or nines) and 0 not in codes:
            return list(codes.tolist())
    return []


def _false_zero(values: Floats, counts: Ints, level: float) -> bool:
    """A true zero, as of a count or a dose, has small values next to it, or common ones."""
    if values[0] != 0 or len(values) <= 2 * MANY_VALUES or not _measured(counts):
        return False
    if counts[1] > max(LEAST_GROUP, HEAPING**2 * counts[1:].mean()):
        return False
    steps, totals = float(values[1]) / _step(values[1:]), counts[1:].cumsum()
    median = values[1:][totals.searchsorted(totals[-1] / 2)]
    apart = steps >= ZERO_STEPS and values[1] >= ZERO_SHARE * median
    return bool(apart and counts[0] * math.log(steps) > -math.log(level))


def _borne_out(table: Table, column: int) -> bool:
    """Return whether a related column puts the rows with a zero at its own matching end."""
    zeros = table.cells[:, column] == 0
    rows = np.append(np.flatnonzero(zeros)[:200], np.flatnonzero(~zeros)[:500])
    cells = table.cells[rows][:, table.numbers]
    ranks = pd.DataFrame(np.where(cells == 0, np.nan, cells)).rank(pct=True).to_numpy() - 0.5
    known, ranks = ~np.isnan(ranks), np.nan_to_num(ranks)
    own = ranks[:, table.numbers.index(column)]
    correlations = own @ ranks / np.sqrt((own @ own) * np.square(ranks).sum(axis=0) + 1e-12)
    places = ranks[zeros[rows]].sum(axis=0) / np.maximum(known[zeros[rows]].sum(axis=0), 1)
    at_the_end = -np.sign(correlations) * places > 0.5 - LOW_END
    return bool((at_the_end & (np.abs(correlations) > RELATED)).any())


def _heap_of_nines(values: Floats, counts: Ints, level: float) -> list[float]:
    """99 or 999 may lie among real values, but is then far commoner than those beside it."""
    if len(values) <= 2 * MANY_VALUES:
        return []
    places = values.searchsorted(NINES[2:]).clip(max=len(values) - 1)
    for place in places[values[places] == NINES[2:]].tolist():
        beside = np.append(counts[max(place - 5, 0) : place], counts[place + 1 : place + 6]).max()
        if bdtrc(counts[place] - 1, counts[place] + beside, HEAPING / (HEAPING + 1)) < level:
            return [float(values[place])]
    return []


def _measured(counts: Ints) -> bool:
    """A flag or a grade is none, even if some rows of poison give it many values."""
    return bool(np.sort(counts)[:-MANY_VALUES].sum() > MOST_NOISE * counts.sum())


def _step(values: Floats) -> float:
    """Return the usual distance between the first few of some distinct values."""
    steps = np.sort(np.abs(np.diff(values[: MANY_VALUES + 1])))
    return float(steps[len(steps) // 2])
