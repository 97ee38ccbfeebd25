"""A group whose values of one column lie apart from the others', beyond honest differences."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import bdtrc, ndtr, ndtri

from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.screening.accidents.related import Relatives, log_sizes
from refclass.core.screening.accidents.table import FALSE_ALARMS, NORMAL_IQR, Table
from refclass.core.screening.grouping import LEAST_GROUP, Grouping, Part

# Honest groups' values scatter. The scatter is estimated from the groups, starting from this
# many standard deviations of a patient, as if two groups had shown it.
USUAL_SCATTER = 0.4
HONEST_REACH = 2.5  # times that scatter
LEAST_RATIO = 1.5  # the closest units in use, such as haemoglobin's, differ by 1.6
SAMPLE = 1000  # rows of a group, to find a suspect; the test that convicts reads all
PLACES = np.array([0.1, 0.3, 0.5, 0.7, 0.9, 0.98])  # quantiles of the rest, at which to count
FAR_APART = 4  # standard deviations: so far off, a smaller ratio is another scale all the same


@dataclass(frozen=True)
class Shift:
    """Cells that lie apart from the rest of their column."""

    column: int
    rows: Bools
    part: Part | None
    ratio: float | None
    """Of its values to the rest's, if that is large enough for another unit."""
    deviations: float = 0.0
    """How far its values are from the rest's, in the standard deviations of a patient."""
    doubtful_labels: bool = False
    """Whether the rows with these cells also differ in their outcomes."""
    may_be_real: bool = False
    """Whether the rows are those of one level of a category, which may be a kind of patient."""


def group_shifts(table: Table, grouping: Grouping) -> Iterator[Shift]:
    """Yield each group and column whose values are beyond an honest group's reach."""
    columns = table.measurements()
    if not columns:
        return
    relatives = Relatives(table, columns)
    level = FALSE_ALARMS / (6 * len(columns) * grouping.comparisons)  # three views, two sides
    counts, quartiles = _quartiles(table, columns, grouping.codes)
    for place, column in enumerate(columns):
        found = np.zeros(len(table.cells), dtype=bool)
        for scale, logarithmic in enumerate((True, False)):
            summary = counts[scale, :, place], quartiles[scale, :, :, place]
            for shift in _shifts(relatives, grouping, column, logarithmic, *summary, level):
                if not (found & shift.rows).any():
                    found |= shift.rows
                    yield shift


def _shifts(
    relatives: Relatives,
    grouping: Grouping,
    column: int,
    logarithmic: bool,
    sizes: Ints,
    quartiles: Floats,
    level: float,
) -> Iterator[Shift]:
    """sizes: (n_groups,), the values in each group. quartiles: (n_groups, 3)."""
    table, groups = relatives.table, np.flatnonzero(sizes >= LEAST_GROUP)
    if len(groups) < 2:
        return
    sizes, quartiles = sizes[groups], quartiles[groups]
    middles = quartiles.mean(axis=1)  # a median jumps between the modes of a column with two
    centre = _weighted_median(middles, sizes)
    spread = _weighted_median(quartiles[:, 2] - quartiles[:, 0], sizes) / NORMAL_IQR
    offsets = middles - centre
    # Nearer than this, the test could not convict, and it reads every row.
    suspect = np.abs(offsets) > spread * (HONEST_REACH * USUAL_SCATTER / 2 + 2 / np.sqrt(sizes))
    suspect &= np.abs(offsets) > logarithmic * math.log(LEAST_RATIO) / 2
    # Where groups differ by more than patients do, the groups set the scale.
    seen = 2 / NORMAL_IQR * np.sort(np.abs(offsets))[(len(groups) - 1) // 2]
    suspect &= np.abs(offsets) > FAR_APART * seen * (seen > spread)
    if not spread or not suspect.any():
        return
    values = log_sizes(table.cells[:, column]) if logarithmic else table.cells[:, column].copy()
    residuals = relatives.residuals(column) if logarithmic else None
    ordinary = ~np.isin(grouping.codes, groups[np.abs(offsets) > FAR_APART * max(spread, seen)])
    for place in sorted(np.flatnonzero(suspect), key=lambda place: -abs(offsets[place])):
        side = np.sign(offsets[place])
        halfway = centre + offsets[place] / 2
        part = grouping.around(groups[place], np.nan_to_num(np.sign(side * (values - halfway))))
        known = ~np.isnan(values)
        inside, rest = part.rows & known, ~part.rows & known & ordinary
        if min(inside.sum(), rest.sum()) < LEAST_GROUP:
            continue
        offset = _offset(values[inside], values[rest])
        large = logarithmic and side * offset >= math.log(LEAST_RATIO)
        views = [view for view in (values, residuals) if view is not None]
        if logarithmic != large or all(
            _chance(side * view, inside, rest, grouping.codes) > level for view in views
        ):
            continue
        near = abs(offset) < FAR_APART * spread
        if near and side * _case_mix(table, column, values, part.rows) > abs(offset) / 2:
            continue
        rows = part.rows & ~np.isnan(table.cells[:, column])
        ratio = float(np.exp(np.clip(offset, -700, 700))) if large else None
        yield Shift(column, rows, part, ratio, offset / spread)
        values[part.rows] = np.nan


def _offset(values: Floats, others: Floats) -> float:
    deciles = np.linspace(0.1, 0.9, 9)
    return float(np.median(np.quantile(values, deciles) - np.quantile(others, deciles)))


def _chance(values: Floats, inside: Bools, rest: Bools, codes: Ints) -> float:
    """Return the chance of so many high values in an honest group.

    Other patients fill the same range in other shares, so such a group is shifted in normal scores.
    Another unit also moves the ends of the range, which counts at the outer quantiles show.
    """
    known = ~np.isnan(values)
    own, rows = values[inside & known], np.flatnonzero(rest & known)
    if min(len(own), len(rows)) < LEAST_GROUP:
        return 1.0
    rows = rows[:: len(rows) // (10 * SAMPLE) + 1]
    others = np.sort(values[rows])
    ranks = others.searchsorted(values[rows]) + others.searchsorted(values[rows], "right")
    reach = HONEST_REACH * _scatter(ndtri(ranks / (2 * len(rows))), codes[rows])
    places = (PLACES * len(rows)).astype(int)
    # Each quantile may lie a standard error lower than it seems to.
    below = (places + 1) / (len(rows) + 1)
    below = np.maximum(below - np.sqrt(below * (1 - below) / len(rows)), 0)
    # Ranks cannot say how far beyond the range a few values are, so the last count is a reach out.
    _, _, median, _, high, highest = limits = others[places]
    limits = np.append(limits, high + reach * (highest - median) / ndtri(PLACES[-1]))
    shares = np.append(ndtr(reach - ndtri(below)), 1 - below[-2])
    above = (own[:, None] > limits).sum(axis=0)
    return len(limits) * float(bdtrc(above - 1, len(own), shares).min())


def _scatter(scores: Floats, codes: Ints) -> float:
    """Return the standard deviation of the groups' mean scores, less what sampling explains."""
    sizes = np.bincount(codes)
    sums, sizes = np.bincount(codes, scores)[sizes > 0], sizes[sizes > 0]
    squares = np.square(sums / sizes)
    # A second group with the same accident must not excuse the first.
    usual = squares <= HONEST_REACH**2 * max(USUAL_SCATTER**2, 2 * np.median(squares)) + 9 / sizes
    seen = max(float((squares - 1 / sizes)[usual].sum()), 0)
    return math.sqrt((seen + 2 * USUAL_SCATTER**2) / (usual.sum() + 1))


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


def _quartiles(table: Table, columns: list[int], codes: Ints) -> tuple[Ints, Floats]:
    """Return counts, (2, n_groups, n_columns), and quartiles, (2, n_groups, 3, n_columns).

    The first of each is of the log sizes, and the second of the values themselves.
    """
    members = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    counts = np.empty((2, len(members), len(columns)), dtype=int)
    quartiles = np.empty((2, len(members), 3, len(columns)))
    for group, rows in enumerate(members):
        stride = len(rows) // SAMPLE + 1
        cells = table.cells.T[np.ix_(np.array(columns), rows[::stride])]
        for scale, values in enumerate((log_sizes(cells), cells)):
            values.sort()
            known = np.count_nonzero(~np.isnan(values), axis=1)
            counts[scale, group] = known * stride  # so that the larger group is the one believed
            places = np.outer(known - 1, [0.25, 0.5, 0.75]).round().astype(int)
            quartiles[scale, group] = np.take_along_axis(values, places, axis=1).T
    return counts, quartiles


def _weighted_median(values: Floats, weights: Ints) -> float:
    order = np.argsort(values)
    totals = weights[order].cumsum()
    return float(values[order[totals.searchsorted(totals[-1] / 2)]])
