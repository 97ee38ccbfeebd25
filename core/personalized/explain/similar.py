"""The members of a class whose own risks are nearest the patient's."""

import math

import numpy as np

from refclass.core.answer import Similar
from refclass.core.arrays import Bools, Floats

FEWEST, MOST = 15, 200  # more than 200 only stray further
STRAYING = 0.5  # of the members' own squared distances; at 0, far ones could cancel each other
RESOLUTION = 0.1  # of the range; its ends are rounded outward by less, so they quote no patient


class RankedRows:
    def __init__(self, risks: Floats, outcome: Bools, trusted: Bools) -> None:
        """Each is (n_rows,). A row that the screen did not trust is like no patient."""
        self._order = np.flatnonzero(trusted)[np.argsort(risks[trusted], kind="stable")]
        self._risks, self._outcome = risks[self._order], outcome[self._order]

    def similar(self, inside: Bools, risk: float) -> Similar:
        members = np.flatnonzero(inside[self._order])
        place = int(np.searchsorted(members, np.searchsorted(self._risks, risk)))
        around = self._risks[members[max(place - MOST, 0) : place + MOST]]
        nearest = around[np.argsort(np.abs(around - risk), kind="stable")[:MOST]]
        nearest = nearest[: _best_count(nearest, risk)].tolist()
        low, high = _outward(min(nearest, default=risk), max(nearest, default=risk))
        bounds = np.searchsorted(self._risks, low), np.searchsorted(self._risks, high, "right")
        alike = members[slice(*np.searchsorted(members, bounds))]
        return Similar(len(alike), int(np.count_nonzero(self._outcome[alike])), low, high)


def _best_count(nearest: Floats, risk: float) -> int:
    """Return how many give a rate that is expected to lie nearest the risk. No outcome is seen."""
    if len(nearest) <= FEWEST:
        return len(nearest)
    counts, distances = np.arange(1, len(nearest) + 1), nearest - risk
    bias, straying = distances.cumsum() / counts, (distances**2).cumsum() / counts
    errors = bias**2 + STRAYING * straying + risk * (1 - risk) / counts
    return FEWEST + int(errors[FEWEST - 1 :].argmin())


def _outward(low: float, high: float) -> tuple[float, float]:
    digits = max(2, -math.floor(math.log10(max(RESOLUTION * (high - low), 1e-4))))
    scale = 10**digits
    return max(math.ceil(low * scale - 1e-6) - 1, 0) / scale, min(
        math.floor(high * scale + 1e-6) + 1, scale
    ) / scale
