"""The members of a class whose own risks are nearest the patient's."""

import math

import numpy as np

from refclass.core.answer import Similar
from refclass.core.arrays import Bools, Floats

SHARE = 0.2  # of the class
FEWEST, MOST = 25, 200  # 25 give a rate to within 10 points; more than 200 only stray further
RESOLUTION = 0.1  # of the range; its ends are rounded outward by less, so they quote no patient


class RankedRows:
    def __init__(self, risks: Floats, outcome: Bools, trusted: Bools) -> None:
        """Each is (n_rows,). A row that the screen did not trust is like no patient."""
        self._order = np.flatnonzero(trusted)[np.argsort(risks[trusted], kind="stable")]
        self._risks, self._outcome = risks[self._order], outcome[self._order]

    def similar(self, inside: Bools, risk: float) -> Similar:
        members = np.flatnonzero(inside[self._order])
        count = min(max(round(SHARE * len(members)), FEWEST), MOST)
        place = int(np.searchsorted(members, np.searchsorted(self._risks, risk)))
        around = self._risks[members[max(place - count, 0) : place + count]]
        nearest = around[np.argsort(np.abs(around - risk), kind="stable")[:count]].tolist()
        low, high = _outward(min(nearest, default=risk), max(nearest, default=risk))
        bounds = np.searchsorted(self._risks, low), np.searchsorted(self._risks, high, "right")
        alike = members[slice(*np.searchsorted(members, bounds))]
        return Similar(len(alike), int(np.count_nonzero(self._outcome[alike])), low, high)


def _outward(low: float, high: float) -> tuple[float, float]:
    digits = max(2, -math.floor(math.log10(max(RESOLUTION * (high - low), 1e-4))))
    scale = 10**digits
    return max(math.ceil(low * scale - 1e-6) - 1, 0) / scale, min(
        math.floor(high * scale + 1e-6) + 1, scale
    ) / scale
