"""A group whose values of one column lie apart from the others', beyond honest differences."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import bdtrc, ndtr, ndtri

from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.screening.accidents.related import Relatives, log_sizes
from refclass.core.screening.accidents.table import FALSE_ALARMS, NORMAL_IQR, SAMPLE, Table
from refclass.core.screening.accidents.units import FAR_APART, Shift
from refclass.core.screening.grouping import LEAST_GROUP, Grouping

# The standard deviation between honest groups, in those of a patient, before the groups are seen.
BETWEEN_GROUPS = 0.4
HONEST_REACH = 2.5  # times that standard deviation
LEAST_RATIO = 1.5  # the closest units in use, such as haemoglobin's, differ by 1.6
GROUP_SAMPLE = 1000  # rows of a group, to find a suspect; the test that convicts reads all
QUANTILES = np.array([0.1, 0.3, 0.5, 0.7, 0.9, 0.98])  # of the rest, at which to count


def group_shifts(table: Table, grouping: Grouping) -> Iterator[Shift]:
    """Yield each group and column whose values are beyond an honest group's reach."""
    relatives, codes = Relatives(table), grouping.codes
    members = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    for column in relatives.measurements:
        found = np.zeros(len(codes), dtype=bool)
        for logarithmic in (True, False):
            for shift in _shifts(relatives, grouping, members, column, logarithmic):
                if not (found & shift.rows).any():
                    found |= shift.rows
                    yield shift


def _shifts(
    relatives: Relatives,
    grouping: Grouping,
    members: Sequence[Ints],
    column: int,
    logarithmic: bool,
) -> Iterator[Shift]:
    """members: each group's rows. The group of the median patient is the one believed."""
    cells, scale = relatives.table.cells[:, column], log_sizes if logarithmic else np.array
    groups, sizes, quartiles = [], [], []
    for group, rows in enumerate(members):
        stride = len(rows) // GROUP_SAMPLE + 1
        some = np.sort(scale(cells[rows[::stride]]))
        if (known := np.count_nonzero(~np.isnan(some))) >= LEAST_GROUP:
            groups.append(group)
            sizes.append(int(known) * stride)
            quartiles.append(some[np.rint((known - 1) * np.array([0.25, 0.5, 0.75])).astype(int)])
    if len(groups) < 2:
        return
    middles = np.mean(quartiles, axis=1)  # a median jumps between the modes of a column with two
    centre = _weighted_median(middles, sizes)
    spread = _weighted_median(np.ptp(quartiles, axis=1), sizes) / NORMAL_IQR
    distances = np.abs(middles - centre)
    # Nearer than this, the test could not convict, and it reads every row.
    suspect = distances > spread * (HONEST_REACH * BETWEEN_GROUPS / 2 + 2 / np.sqrt(sizes))
    suspect &= distances > (math.log(LEAST_RATIO) / 2 if logarithmic else spread)
    # Where groups differ by more than patients do, the groups set the scale.
    seen = 2 / NORMAL_IQR * np.sort(distances)[(len(groups) - 1) // 2]
    suspect &= distances > FAR_APART * seen * (seen > spread)
    if not spread or not suspect.any():
        return
    values, related = scale(cells), logarithmic and column in relatives.columns
    views = [values, relatives.residuals(column)] if related else [values]
    ordinary = np.isin(grouping.codes, np.array(groups)[distances <= FAR_APART * max(spread, seen)])
    level = FALSE_ALARMS / (6 * len(relatives.measurements) * grouping.comparisons)  # 3 views
    for place in sorted(np.flatnonzero(suspect), key=lambda place: -distances[place]):
        side, halfway = np.sign(middles[place] - centre), (middles[place] + centre) / 2
        part = grouping.around(groups[place], np.nan_to_num(np.sign(side * (values - halfway))))
        inside, rest = (rows & ~np.isnan(values) for rows in (part.rows, ~part.rows & ordinary))
        if min(inside.sum(), rest.sum()) < LEAST_GROUP:
            continue
        offset, unexplained = (_offset(view[inside], view[rest]) for view in (values, views[-1]))
        # Sicker patients differ in many columns, so the others explain their offset.
        case_mix = abs(offset) < FAR_APART * spread and abs(unexplained) < abs(offset) / 2
        if case_mix or (logarithmic and side * offset < math.log(LEAST_RATIO)):
            continue
        if min(_chance(side * view, inside, rest, grouping.codes) for view in views) <= level:
            ratio = float(np.exp(np.clip(offset, -700, 700))) if logarithmic else None
            yield Shift(column, part.rows & ~np.isnan(cells), part, ratio, offset / spread)
            values[part.rows] = np.nan


def _offset(values: Floats, others: Floats) -> float:
    """Return the median of the differences between two samples' deciles."""
    deciles = np.linspace(0.1, 0.9, 9)
    return float(np.median(np.quantile(values, deciles) - np.quantile(others, deciles)))


def _chance(values: Floats, inside: Bools, rest: Bools, codes: Ints) -> float:
    """Return the chance of so many high values in an honest group, by binomial tests.

    An honest group's normal scores are shifted by at most r, so a share Φ(r − Φ⁻¹(q)) of its values
    may pass the rest's quantile q. Another unit also moves the ends of the range, which the outer
    quantiles show.
    """
    own, rows = values[inside], np.flatnonzero(rest)[:: rest.sum() // SAMPLE + 1]
    others = np.sort(values[rows])
    ranks = others.searchsorted(values[rows]) + others.searchsorted(values[rows], "right")
    reach = HONEST_REACH * _between_groups(ndtri(ranks / (2 * len(rows))), codes[rows])
    places = (QUANTILES * len(rows)).astype(int)
    # Each quantile may lie a standard error lower than it seems to.
    below = (places + 1) / (len(rows) + 1)
    below = np.maximum(below - np.sqrt(below * (1 - below) / len(rows)), 0)
    # Ranks cannot say how far beyond the range a few values are, so the last count is a reach out.
    _, _, median, _, high, highest = limits = others[places]
    limits = np.append(limits, high + reach * (highest - median) / ndtri(QUANTILES[-1]))
    shares = np.append(ndtr(reach - ndtri(below)), 1 - below[-2])
    above = (own[:, None] > limits).sum(axis=0)
    return len(limits) * float(bdtrc(above - 1, len(own), shares).min())


def _between_groups(scores: Floats, codes: Ints) -> float:
    """Return the standard deviation τ between the groups' mean scores, by the method of moments.

    τ² is the mean of (group's mean² − 1 / size), as if two more groups had shown `BETWEEN_GROUPS`.
    """
    sizes = np.bincount(codes)
    sums, sizes = np.bincount(codes, scores)[sizes > 0], sizes[sizes > 0]
    squares = np.square(sums / sizes)
    # A second group with the same accident must not excuse the first.
    usual = squares <= HONEST_REACH**2 * max(BETWEEN_GROUPS**2, 2 * np.median(squares)) + 9 / sizes
    seen = max(float((squares - 1 / sizes)[usual].sum()), 0)
    return math.sqrt((seen + 2 * BETWEEN_GROUPS**2) / (usual.sum() + 1))


def _weighted_median(values: Floats, weights: list[int]) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
