"""Scattered cells in another unit: on a log scale, a small copy of the column, set apart from it.

An honest column may have any tail whose logarithms thin out at least exponentially.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import gammainc, gammainccinv

from refclass.core.arrays import Floats
from refclass.core.screening.accidents.shifts import Shift
from refclass.core.screening.accidents.table import FALSE_ALARMS, NORMAL_IQR, Table

LEAST_VALUES = 30
LEAST_RATIO = 2
VALLEYS = np.linspace(0.2, 0.8, 7)  # where one is sought, on the way from the bulk to a cluster
DEPTH = 3  # a cluster is this many times as dense as its valley, or it is a shoulder
LIKENESS = 2.5  # the most by which a copy's spread differs from the bulk's
FEW, TAIL, LEAST_GAP = 8, 50, 3  # lone cells; the cells that show the tail; a ratio
COUNTING = 5  # so few whole numbers apart, as 1 is from 4, is a gap only in the logarithms


def scattered_shifts(table: Table) -> Iterator[Shift]:
    columns = table.measurements()
    level = FALSE_ALARMS / (4 * max(len(columns), 1))  # two tests, two sides
    for column in columns:
        ordered = table.ordered(column)
        sign = 1 if ordered[len(ordered) // 2] >= 0 else -1
        sizes = (sign * ordered)[::sign]
        positive = sizes[sizes.searchsorted(0, "right") :]
        # Where both signs are usual, sizes near zero are no sign of a unit.
        signed = sizes.searchsorted(0) > 0.01 * len(sizes)
        if len(positive) < LEAST_VALUES:
            continue
        logs = np.log(positive)
        for side in (1,) if signed else (1, -1):
            outwards = (side * logs)[::side]
            if not (size := _cluster(outwards, level) or _lone_cells(outwards, level)):
                continue
            values, edge = sign * table.cells[:, column], positive[::side][-size]
            inner = positive[::side][-size - 1]
            if side < 0 and not edge % 1 and inner - edge <= COUNTING:
                continue
            sized = np.abs(values) if signed else values
            rows = (side * sized > side * math.sqrt(edge) * math.sqrt(inner)) & (sized > 0)
            if not table.outcomes_differ(rows):
                offset = np.median(outwards[-size:]) - np.median(outwards[:-size])
                yield Shift(column, rows, table.home_of(rows), math.exp(side * min(offset, 700)))


def _cluster(logs: Floats, level: float) -> int:
    """Return how many of the largest `logs`, which are in order, lie beyond a valley."""
    half = len(logs) // 2
    widths = logs[half:] - logs[:-half]
    start = int(widths.argmin())
    bulk, spread = logs[start + half // 2], widths[start] / NORMAL_IQR
    centres = logs[-np.unique((1.5 ** np.arange(2, math.log(half, 1.5))).astype(int))]
    centres = centres[centres - bulk > max(math.log(LEAST_RATIO), 4 * spread)]
    if not spread or not len(centres):
        return 0

    def near(places: Floats) -> Floats:
        return logs.searchsorted(places + spread, "right") - logs.searchsorted(places - spread)

    valleys = bulk + np.outer(centres - bulk, VALLEYS)
    between, beyond = near(valleys), near(centres)[:, None]
    deep = beyond >= DEPTH * np.maximum(between, 1)
    if not deep.any():
        return 0
    # The tail may go on falling as it fell from the bulk to the most that the valley could hold.
    level /= 2 * valleys.size
    most = gammainccinv(between + 1, level)
    expected = most * np.minimum(most / near(bulk), 1) ** (1 / VALLEYS - 1)
    chances = np.where(deep, gammainc(beyond - 1, expected), 1)
    if chances.min() > level:
        return 0
    centre = chances.min(axis=1).argmin()
    emptiest = valleys[centre, between[centre].argmin()]
    first, last = logs.searchsorted([emptiest - spread, emptiest + spread])
    cut = first + int(np.diff(logs[first - 1 : last + 1]).argmax())
    return len(logs) - cut if cut > half and _is_copy(logs[cut:], logs[:cut]) else 0


def _is_copy(cluster: Floats, bulk: Floats) -> bool:
    """A limit of detection, or a planted cluster, is far narrower than the column."""

    def width(logs: Floats) -> float:
        return float(logs[3 * len(logs) // 4] - logs[len(logs) // 4])

    return len(cluster) <= FEW or LIKENESS * width(cluster) > width(bulk)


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
