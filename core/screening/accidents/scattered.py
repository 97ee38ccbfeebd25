"""Scattered cells in another unit: on a log scale, a small copy of the column, moved along it."""

import math
import re
from collections.abc import Iterator
from functools import cache
from itertools import product

import numpy as np
import scipy
from scipy.special import chdtri

from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.kinds import heading_words
from refclass.core.screening.accidents.related import Relatives, log_sizes
from refclass.core.screening.accidents.table import FALSE_ALARMS, Table, quartile_spread
from refclass.core.screening.accidents.units import Shift
from refclass.core.screening.grouping import LEAST_GROUP

LEAST_VALUES = 30
BIN, BINS = 0.25, 64  # in standard deviations, from the median outwards
LEAST_RATIO, LEAST_DISTANCE = 1.9, 2.5  # of a copy; the latter in standard deviations
REAL_RATIO = 8.5  # real subgroups lie less far apart, so a nearer copy must pass more checks
SUPPRESSED = 50  # a few true results may be up to so many times under the median
# Honest columns have humps too, such as a slow pulse, or a blocked duct's phosphatase. They are
# common below the median, which logarithms stretch, and where the logarithms' spread is over this.
WIDEST = {1: 0.35, -1: 0.15}
SHARES = np.array([0.01, 0.025, 0.06, 0.15, 0.3, 0.6, 0.8])  # of the cells beyond the median
MISFIT = 0.03  # nats a suspect cell; without it, enough rows would convict any imperfect family
FEW, TAIL, LEAST_GAP = 8, 50, 3  # lone cells; the cells that show the tail; a ratio
_SEX_HEADING = re.compile(r"\b(sexe?|sexo|gender|geschlecht|(fe)?male|pregnan\w+|menopaus\w+)\b")


def scattered_shifts(table: Table) -> Iterator[Shift]:
    relatives = Relatives(table)
    level = FALSE_ALARMS / (2 * max(len(relatives.measurements), 1))
    for column, side in product(relatives.measurements, (1, -1)):
        if found := _find_copy(relatives, column, side, level):
            rows, ratio = found[0], math.exp(side * min(found[1], 700))
            part, differ = table.home_of(rows), table.outcomes_differ(rows)
            # Real patients of another kind would come to more than one site.
            if part:
                yield Shift(column, rows, part, ratio, doubtful_labels=differ)
            elif kind := table.level_of(rows, column):
                if not _SEX_HEADING.search(heading_words(kind[0].name)):
                    yield Shift(column, rows, kind[1], ratio, may_be_real=True)
            elif not differ:
                yield Shift(column, rows, None, ratio)


def _find_copy(
    relatives: Relatives, column: int, side: int, level: float
) -> tuple[Bools, float] | None:
    """Return the rows that lie apart on one side, and by how much in the logarithms.

    Cells that hide in their column's tail may stand out once its relatives are allowed for.
    """
    table = relatives.table
    ordered, cells = table.ordered(column), table.cells[:, column]
    # Where both signs are usual, sizes near zero are no sign of a unit.
    if side < 0 and ordered[len(ordered) // 100] < 0 < ordered[-1 - len(ordered) // 100]:
        return None
    for adjusted in (False, True) if column in relatives.columns else (False,):
        logs = relatives.residuals(column, sampled=True) if adjusted else log_sizes(ordered)
        logs = np.sort(side * logs[~np.isnan(logs)])
        if len(logs) < LEAST_VALUES:
            break
        edge = _mixture_edge(logs, side, level)
        if (edge := _gap_edge(logs, level / 3) if edge is None else edge) is None:
            continue
        own = side * log_sizes(cells)
        rows = (side * relatives.residuals(column) if adjusted else own) >= edge
        copy, rest = np.sort(own[rows]), np.sort(own[~rows & ~np.isnan(own)])
        offset = float(np.median(logs[logs >= edge]) - np.median(logs[logs < edge]))
        # If the cells themselves have not moved so far, it is a relative that is wrong.
        moved = abs(np.median(copy) - np.median(rest) - offset) < offset / 3
        rounded = side < 0 and _is_rounding(np.abs(cells[rows]).max(), np.exp(-rest))
        if not moved or rounded or not _as_wide(copy, rest):
            continue
        if not _may_be_real(relatives, column, rows, side * offset):
            return rows, offset
    return None


def _may_be_real(relatives: Relatives, column: int, rows: Bools, offset: float) -> bool:
    """Return whether cells that lie so far apart in their logarithms may be patients' own."""
    table, few = relatives.table, rows.sum() < LEAST_GROUP
    if offset < 0:  # A suppressed count or hormone runs down to nothing, with no wide gap.
        sizes = np.abs(table.cells[:, column])
        zeros = np.count_nonzero(sizes == 0)
        joined = sizes[~rows & (sizes > 0)].min() < LEAST_GAP * sizes[rows].max()
        near = -offset < math.log(SUPPRESSED)
        if (joined and 0 < zeros <= rows.sum()) or (few and (zeros or near)):
            return True
    if abs(offset) >= math.log(REAL_RATIO):
        return False
    unchecked = few or _is_coarse(table.ordered(column))
    return bool(unchecked or relatives.differ(column, rows) or table.outcomes_differ(rows, 2))


def _mixture_edge(logs: Floats, side: int, level: float) -> float | None:
    """Return where a copy starts to outnumber the column's own tail. logs: in rising order.

    A share π of cells in another unit makes the density (1 − π) f(x) + π f(x − δ). Beyond the
    median, a histogram's likelihood under the best such mixture is set against that under the best
    honest tail f. The ratio must pass 1 / level. In a wide column, a valley of half the copy's
    height must also come before it.
    """
    median, spread = logs[len(logs) // 2], max(_own_spread(logs), 0.1)
    nearest = math.log(LEAST_RATIO if spread <= WIDEST[side] else REAL_RATIO)
    nearest = max(min(nearest, 6 * spread), math.log(LEAST_RATIO), LEAST_DISTANCE * spread)
    if logs[-5] - median < nearest:
        return None
    width = max(BIN * spread, (logs[-5] - median) / (BINS - 8))
    places = np.floor((logs - median) / width).clip(-BINS, BINS - 1).astype(int)
    whole = np.bincount(places + BINS, minlength=2 * BINS)
    counts, first = whole[BINS:], max(int(nearest / width), 1)
    offsets, tails = np.arange(first, min(places[-1], BINS - 8) + 1), _honest_tails()
    density = scipy.ndimage.gaussian_filter1d(whole / len(logs), 1)
    copies = density[BINS - offsets[:, None] + np.arange(BINS)]
    copies = SHARES[:, None, None] * copies / copies.sum(axis=1, keepdims=True)
    # The copy leaves the bins near the median alone, so these say which tails are worth trying.
    fits = np.log(tails[:, :first] / tails[:, :first].sum(axis=1, keepdims=True)) @ counts[:first]
    honest = tails[fits > fits.max() - 12, None, None] * (1 - SHARES[:, None, None])
    likelihoods = np.log(honest[..., counts > 0] + copies[..., counts > 0]) @ counts[counts > 0]
    tail, share, offset = np.unravel_index(likelihoods.argmax(), likelihoods.shape)
    edge = int((copies[share, offset] > honest[tail, share, 0]).argmax())
    ratio, suspects = likelihoods.max() - (np.log(tails) @ counts).max(), counts[edge:].sum()
    smooth = scipy.ndimage.gaussian_filter1d(whole / len(logs), 2)[BINS:]
    valley = smooth[: edge + smooth[edge:].argmax() + 1].min() <= smooth[edge:].max() / 2
    likely = edge and suspects >= 5 and ratio >= MISFIT * suspects - math.log(level)
    if not likely or not (valley or spread <= WIDEST[side]):
        return None
    return float(median + edge * width)


def _own_spread(logs: Floats) -> float:
    """A copy of over a quarter of the cells holds the upper quartile, so look below its gap."""
    middle = len(logs) // 2
    gaps = np.diff(logs[middle : len(logs) * 4 // 5])
    own = logs[: middle + gaps.argmax() + 1]
    parted = gaps.max() > max(quartile_spread(own), math.log(LEAST_RATIO))
    return quartile_spread(own if parted else logs)


@cache
def _honest_tails() -> Floats:
    """Return the share in each bin, (n_tails, BINS), of exponential power and Student's tails."""
    distances = BIN * (np.arange(BINS) + 0.5) / np.geomspace(0.15, 3, 28)[:, None]
    light = [np.exp(-(distances**power) / power) for power in (1, 1.4, 2, 3, 5)]
    heavy = [(1 + distances**2 / freedom) ** (-(freedom + 1) / 2) for freedom in (1, 2, 3, 5, 10)]
    tails = np.vstack([*light, *heavy])
    # A stray cell may be anywhere, and is no evidence for a copy.
    return np.asarray(0.999 * tails / tails.sum(axis=1, keepdims=True) + 0.001 / BINS)


def _gap_edge(logs: Floats, level: float) -> float | None:
    """Return the middle of a gap that parts a few cells, too few for a histogram, from the rest.

    In an exponential tail, k × the k-th gap from the end has one exponential distribution for all
    k (Rényi, 1953). So one of them passes r times the sum of m others with the chance (1 + r)⁻ᵐ.
    """
    tail = min(TAIL, len(logs) // 2 - FEW)
    gaps = np.diff(logs[-FEW - tail - 1 :])[::-1]
    scaled = gaps * np.arange(1, len(gaps) + 1)
    for place in np.flatnonzero(gaps[:FEW] > math.log(LEAST_GAP))[::-1].tolist():
        inner = scaled[place + 1 : place + 1 + tail]
        rounded = np.count_nonzero(inner) < FEW
        if not rounded and (1 + scaled[place] / inner.sum()) ** -tail < level / FEW:
            return float(logs[-place - 1] - gaps[place] / 2)
    return None


def _as_wide(copy: Floats, rest: Floats) -> bool:
    """A limit of detection, or a planted cluster, is far narrower than the column."""
    if len(copy) < 2:
        return True
    strays, freedom = len(copy) // 20, len(copy) - 1
    # A true copy of a few cells is this much narrower one time in ten.
    least = min(math.sqrt(chdtri(freedom, 0.9) / freedom), 0.4) * quartile_spread(rest)
    return bool(quartile_spread(copy) and copy[strays : len(copy) - strays].std(ddof=1) > least)


def _is_rounding(edge: float, larger: Floats) -> bool:
    """Small counts, and small rounded values, have gaps in their logarithms alone."""
    values, counts = np.unique(larger, return_counts=True)
    gap, step = values[0] - edge, np.ptp(values[:2])
    return bool((not edge % 1 and gap <= 5) or (counts[0] > 1 and gap < 1.5 * step))


def _is_coarse(ordered: Floats) -> bool:
    """Small counts, and values of one digit, lie in lumps on a log scale."""
    middle = np.unique(ordered[len(ordered) // 4 : 3 * len(ordered) // 4])
    return len(middle) < 2 or bool(np.median(np.diff(middle)) > 0.15 * abs(np.median(middle)))
