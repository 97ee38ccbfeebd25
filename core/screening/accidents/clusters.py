"""Scattered cells in another unit: on a log scale, a small copy of the column, set apart from it.

An honest column may have any tail whose logarithms thin out at least exponentially.
"""

import math
import re
from collections.abc import Iterator

import numpy as np
from scipy.special import bdtrc, chdtri, ndtri

from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.kinds import heading_words
from refclass.core.screening.accidents.related import Relatives, log_sizes
from refclass.core.screening.accidents.shifts import Shift
from refclass.core.screening.accidents.shoulders import find_shoulder
from refclass.core.screening.accidents.table import FALSE_ALARMS, NORMAL_IQR, Table

LEAST_VALUES = 30
LEAST_RATIO = 2
# Widths, in the bulk's standard deviations: of a cluster, and of the valleys tried before it.
CLUSTER, VALLEYS = 3, np.array([1, 2, 4, 8, 16])
DEPTH = 2  # a cluster is this many times as dense as its valley, or it is a shoulder
REAL_RATIO = 10  # real subgroups lie less far apart, so a nearer cluster needs a deeper valley
LIKENESS = 2.5  # the most by which a copy's spread differs from the bulk's
TOO_NARROW = (
    0.1  # the chance with which a true copy of a few cells is taken for a limit of detection
)
FEW, TAIL, LEAST_GAP = 8, 50, 3  # lone cells; the cells that show the tail; a ratio
COUNTING = 5  # so few whole numbers apart, as 1 is from 4, is a gap only in the logarithms
_SEX_HEADING = re.compile(r"\b(sexe?|sexo|gender|geschlecht|(fe)?male|pregnan\w+|menopaus\w+)\b")


def scattered_shifts(table: Table) -> Iterator[Shift]:
    columns = table.measurements()
    relatives = Relatives(table, columns)
    level = FALSE_ALARMS / (6 * max(len(columns), 1))  # three tests, two sides
    for column in columns:
        for side in (1, -1):
            found = _alone(table, column, side, level)
            found = found or _beside_its_relatives(relatives, column, side, level)
            if not found:
                continue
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


def _alone(table: Table, column: int, side: int, level: float) -> tuple[Bools, float] | None:
    """Return the rows that lie apart on one side, and by how much in the logarithms."""
    ordered = table.ordered(column)
    sign = 1 if ordered[len(ordered) // 2] >= 0 else -1
    sizes = (sign * ordered)[::sign]
    positive = sizes[sizes.searchsorted(0, "right") :][::side]
    # Where both signs are usual, sizes near zero are no sign of a unit.
    signed = sizes.searchsorted(0) > 0.01 * len(sizes)
    if len(positive) < LEAST_VALUES or (signed and side < 0):
        return None
    logs = side * np.log(positive)
    size = _cluster(logs, level) or _lone_cells(logs, level)
    if not size or not _is_copy(logs[-size:], logs[:-size]):
        return None
    inner, edge = positive[-size - 1], positive[-size]
    if side < 0 and _is_rounding(edge, positive[:-size]):
        return None
    offset = float(np.median(logs[-size:]) - np.median(logs[:-size]))
    if offset < math.log(REAL_RATIO) and _is_coarse(ordered):
        return None
    values = sign * table.cells[:, column]
    sized = np.abs(values) if signed else values
    rows = (side * sized > side * math.sqrt(edge) * math.sqrt(inner)) & (sized > 0)
    return rows, offset


def _is_rounding(edge: float, larger: Floats) -> bool:
    """Small counts, and small rounded values, have gaps in their logarithms alone."""
    values, counts = np.unique(larger, return_counts=True)
    gap, step = values[0] - edge, np.ptp(values[:2])
    return bool((not edge % 1 and gap <= COUNTING) or (counts[0] > 1 and gap < 1.5 * step))


def _beside_its_relatives(
    relatives: Relatives, column: int, side: int, level: float
) -> tuple[Bools, float] | None:
    """The same for cells that are hidden in their column's tail, but not beside the others."""
    table, some = relatives.table, relatives.residuals(column, sampled=True)
    if some is None or _is_coarse(table.ordered(column)):
        return None
    logs = np.sort(side * some[~np.isnan(some)])
    if len(logs) < LEAST_VALUES:
        return None
    if size := relatives.narrows(column) and _cluster(logs, level):
        edge = logs[-size - 1 :][:2].mean()
        offset = float(np.median(logs[-size:]) - np.median(logs[:-size]))
    elif shoulder := find_shoulder(logs, side, 6 * level):
        edge, offset = shoulder.edge, shoulder.offset
    else:
        return None
    residuals = relatives.residuals(column)
    assert residuals is not None
    rows, own = side * residuals >= edge, side * log_sizes(table.cells[:, column])
    rest = np.sort(own[~rows & ~np.isnan(own)])
    # Otherwise it is a relative that is wrong, or these are patients of another kind.
    moved = abs(np.median(own[rows]) - np.median(rest) - offset) < offset / 3
    if not size and (_unlike(relatives, column, rows) or table.outcomes_differ(rows, 2)):
        return None
    return (rows, offset) if moved and _is_copy(np.sort(own[rows]), rest) else None


def _unlike(relatives: Relatives, column: int, rows: Bools) -> bool:
    """A slip falls on any patient, but those with a truly extreme value differ in others too."""
    scores, some = relatives.sampled_scores, rows[relatives.some]
    gaps = np.abs(scores[some].mean(axis=0) - scores.mean(axis=0)) / scores.std(axis=0)
    gaps[relatives.columns.index(column)] = 0
    by_chance = -ndtri(FALSE_ALARMS / len(gaps)) / math.sqrt(some.sum())
    return bool(gaps.max() > max(by_chance, 0.5))


def _is_coarse(ordered: Floats) -> bool:
    """Small counts, and values of one digit, lie in lumps on a log scale."""
    middle = np.unique(ordered[len(ordered) // 4 : 3 * len(ordered) // 4])
    return len(middle) < 2 or bool(np.median(np.diff(middle)) > 0.15 * abs(np.median(middle)))


def _cluster(given: Floats, level: float) -> int:
    """Return how many of the largest logarithms, which are in order, lie beyond a valley.

    Of the cells in a valley and the stretch after it, a falling tail puts few in the stretch.
    """
    logs = _without_a_heap(given)
    if len(logs) < LEAST_VALUES:
        return 0
    half = len(logs) // 2
    widths = logs[half:] - logs[:-half]
    start = int(widths.argmin())
    bulk, spread = logs[start + half // 2], widths[start] / NORMAL_IQR
    edges = np.unique(logs[-(1.2 ** np.arange(8, math.log(half, 1.2))).astype(int)])
    edges = edges[edges - bulk > max(math.log(LEAST_RATIO), 3 * spread), None]
    if not spread or not len(edges):
        return 0
    firsts = logs.searchsorted(edges)
    beyond = logs.searchsorted(edges + CLUSTER * spread) - firsts
    between = firsts - logs.searchsorted(edges - VALLEYS * spread)
    nearness = REAL_RATIO * np.exp(bulk - edges - CLUSTER / 2 * spread)
    deep = beyond / CLUSTER >= DEPTH * np.maximum(nearness, 1) * np.maximum(between, 1) / VALLEYS
    # The tail may go on falling as it fell from the bulk to the most that the valley could hold.
    most = (between + 2 * np.sqrt(between) + 3) / VALLEYS
    distances = np.maximum((edges - bulk) / spread - VALLEYS / 2, 1)
    falls = np.maximum(np.log(half / NORMAL_IQR / most), 1e-6) / distances
    shares = np.expm1(-falls * CLUSTER) / np.expm1(-falls * (CLUSTER + VALLEYS))
    shares *= np.exp(-falls * VALLEYS)
    # The edge is itself a cell, so that one is no evidence.
    chances = np.where(deep, bdtrc(beyond - 2, beyond + between - 1, shares), 1)
    edge, valley = np.unravel_index(chances.argmin(), chances.shape)
    if chances[edge, valley] > level / chances.size:
        return 0
    last = int(firsts[edge, 0])
    first = max(last - int(between[edge, valley]), half + 1)
    cut = first + int(np.diff(logs[first - 1 : max(last, first) + 1]).argmax())
    return len(given) - int(given.searchsorted(logs[cut]))


def _without_a_heap(logs: Floats) -> Floats:
    """A value that was filled in for blanks would make the bulk look narrow."""
    values, counts = np.unique(logs, return_counts=True)
    return np.repeat(values, np.minimum(counts, np.sort(counts)[-2:].min(initial=len(logs))))


def _is_copy(cluster: Floats, bulk: Floats) -> bool:
    """A limit of detection, or a planted cluster, is far narrower than the column."""
    if len(cluster) < 2:
        return True
    if cluster[len(cluster) // 4] == cluster[3 * len(cluster) // 4]:
        return False
    spread = (bulk[3 * len(bulk) // 4] - bulk[len(bulk) // 4]) / NORMAL_IQR
    strays, freedom = len(cluster) // 20, len(cluster) - 1
    by_chance = math.sqrt(chdtri(freedom, 1 - TOO_NARROW) / freedom)
    seen = cluster[strays : len(cluster) - strays].std(ddof=1)
    return bool(seen > min(by_chance, 1 / LIKENESS) * spread)


def _lone_cells(logs: Floats, level: float) -> int:
    """In an exponential tail, the k-th gap from the end times k has one distribution for all k."""
    tail = min(TAIL, len(logs) // 2 - FEW)
    gaps = np.diff(logs[-FEW - tail - 1 :])[::-1]
    scaled = gaps * np.arange(1, len(gaps) + 1)
    for place in np.flatnonzero(gaps[:FEW] > math.log(LEAST_GAP))[::-1].tolist():
        inner = scaled[place + 1 : place + 1 + tail]
        rounded = np.count_nonzero(inner) < FEW
        if not rounded and (1 + scaled[place] / inner.sum()) ** -tail < level / FEW:
            return int(place) + 1
    return 0
