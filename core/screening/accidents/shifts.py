"""A group whose values of one column lie apart from the others', beyond honest differences."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from refclass.core.arrays import Bools, Floats, Ints
from refclass.core.screening.accidents.table import FALSE_ALARMS, NORMAL_IQR, Table
from refclass.core.screening.grouping import LEAST_GROUP, Grouping, Part

# Honest groups' medians scatter. The scatter is estimated from the groups, starting from this
# many standard deviations of a patient, as if two groups had shown it.
USUAL_SCATTER = 0.4
HONEST_REACH = 2.5  # times that scatter
LEAST_RATIO = 1.5  # the closest units in use, such as haemoglobin's, differ by 1.6
SAMPLE = 1000  # rows of a group, to find a suspect; the test that convicts reads all
FAR_APART = 4  # standard deviations: so far off, a smaller ratio is another scale all the same


@dataclass(frozen=True)
class Shift:
    """Cells that lie apart from the rest of their column."""

    column: int
    rows: Bools
    part: Part | None
    ratio: float | None
    """Of the medians, if that is large enough for another unit."""
    deviations: float = 0.0
    """How far the median is from the rest's, in the standard deviations of a patient."""


def group_shifts(table: Table, grouping: Grouping) -> Iterator[Shift]:
    """Yield each group and column whose median is beyond an honest one's reach."""
    columns = table.measurements()
    if not columns:
        return
    level = FALSE_ALARMS / (4 * len(columns) * grouping.comparisons)  # two scales, two sides
    counts, quartiles = _quartiles(table, columns, grouping.codes)
    for place, column in enumerate(columns):
        found = np.zeros(len(table.cells), dtype=bool)
        for scale, logarithmic in enumerate((True, False)):
            sizes, summary = counts[scale, :, place], quartiles[scale, :, :, place]
            for shift in _shifts(table, grouping, column, logarithmic, sizes, summary, level):
                if not (found & shift.rows).any():
                    found |= shift.rows
                    yield shift


def log_sizes(values: Floats) -> Floats:
    """Zero is zero in any unit, so it counts as a blank."""
    return np.log(np.abs(np.where(values == 0, np.nan, values)))


def _shifts(
    table: Table,
    grouping: Grouping,
    column: int,
    logarithmic: bool,
    sizes: Ints,
    quartiles: Floats,
    level: float,
) -> Iterator[Shift]:
    """sizes: (n_groups,), the values in each group. quartiles: (n_groups, 3)."""
    groups = np.flatnonzero(sizes >= LEAST_GROUP)
    if len(groups) < 2:
        return
    sizes, (lows, medians, highs) = sizes[groups], quartiles[groups].T
    centre = _weighted_median(medians, sizes)
    spread = _weighted_median(highs - lows, sizes) / NORMAL_IQR
    offsets = medians - centre
    seen = 2 / NORMAL_IQR * np.sort(np.abs(offsets))[(len(groups) - 1) // 2]
    scatter = math.hypot(math.sqrt(len(groups)) * seen, math.sqrt(2) * USUAL_SCATTER * spread)
    reach = HONEST_REACH * scatter / math.sqrt(len(groups) + 2)
    # Within a standard error of that, the exact test could not convict, and it reads every row.
    suspect = np.abs(offsets) > reach + spread / np.sqrt(sizes)
    if not spread or not suspect.any():
        return
    values = log_sizes(table.cells[:, column]) if logarithmic else table.cells[:, column].copy()
    ordinary = ~np.isin(grouping.codes, groups[np.abs(offsets) > reach + FAR_APART * spread])
    for place in sorted(np.flatnonzero(suspect), key=lambda place: -abs(offsets[place])):
        side = np.sign(offsets[place])
        halfway = centre + offsets[place] / 2
        part = grouping.around(groups[place], np.nan_to_num(np.sign(side * (values - halfway))))
        known = ~np.isnan(values)
        inside, rest = values[part.rows & known], values[~part.rows & known & ordinary]
        if min(len(inside), len(rest)) < LEAST_GROUP:
            continue
        if _chance_of_median(side * inside, side * rest + reach) > level:
            continue
        offset = float(np.median(inside) - np.median(rest))
        near = abs(offset) < FAR_APART * spread
        if near and side * _case_mix(table, column, values, part.rows) > abs(offset) / 2:
            continue
        large = logarithmic and abs(offset) >= math.log(LEAST_RATIO)
        if large or not logarithmic:
            rows = part.rows & ~np.isnan(table.cells[:, column])
            ratio = float(np.exp(np.clip(offset, -700, 700))) if large else None
            yield Shift(column, rows, part, ratio, offset / spread)
        values[part.rows] = np.nan


def _case_mix(table: Table, column: int, values: Floats, inside: Bools) -> float:
    """Return the offset that a group's other columns predict: sicker patients differ in many."""
    known = ~np.isnan(values)
    own, rest = (np.flatnonzero(rows & known) for rows in (inside, ~inside))
    own, rest = (rows[:: len(rows) // SAMPLE + 1] for rows in (own, rest))
    others = [index for index in table.numbers if index != column]
    cells = pd.DataFrame(table.cells[np.append(own, rest)][:, others])
    # Ranks are bounded, so a second column in the wrong unit explains little.
    ranks = np.nan_to_num(cells.rank(pct=True).to_numpy() - 0.5)
    theirs = ranks[len(own) :] - (centre := ranks[len(own) :].mean(axis=0))
    targets = np.clip(values[rest], *np.quantile(values[rest], [0.02, 0.98]))
    slopes = np.linalg.solve(theirs.T @ theirs + np.eye(len(others)), theirs.T @ targets)
    return float(np.median((ranks[: len(own)] - centre) @ slopes))


def _chance_of_median(values: Floats, others: Floats) -> float:
    """Return the exact chance of so high a median, were all drawn from one distribution."""
    middle = np.sort(values)[(len(values) - 1) // 2]
    own, theirs = np.count_nonzero(values >= middle), np.count_nonzero(others >= middle)
    if own / len(values) <= theirs / len(others):
        return 1.0
    return float(hypergeom.sf(own - 1, len(values) + len(others), own + theirs, len(values)))


def _quartiles(table: Table, columns: list[int], codes: Ints) -> tuple[Ints, Floats]:
    """Return counts, (2, n_groups, n_columns), and quartiles, (2, n_groups, 3, n_columns).

    The first of each is of the log sizes, and the second of the values themselves.
    """
    members = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    counts = np.empty((2, len(members), len(columns)), dtype=int)
    quartiles = np.empty((2, len(members), 3, len(columns)))
    for group, rows in enumerate(members):
        cells = table.cells.T[np.ix_(np.array(columns), rows[:: len(rows) // SAMPLE + 1])]
        for scale, values in enumerate((log_sizes(cells), cells)):
            values.sort()
            counts[scale, group] = known = np.count_nonzero(~np.isnan(values), axis=1)
            places = np.outer(known - 1, [0.25, 0.5, 0.75]).round().astype(int)
            quartiles[scale, group] = np.take_along_axis(values, places, axis=1).T
    return counts, quartiles


def _weighted_median(values: Floats, weights: Ints) -> float:
    order = np.argsort(values)
    totals = weights[order].cumsum()
    return float(values[order[totals.searchsorted(totals[-1] / 2)]])
