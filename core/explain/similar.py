"""The members of a class whose own risks are nearest the patient's."""

import math

import numpy as np

from refclass.core.data.arrays import Bools, Floats
from refclass.core.explain.answer import Similar

FEWEST, MOST = 15, 200  # more than 200 only stray further
STRAYING = 0.5  # of the members' own squared distances; at 0, far ones could cancel each other
RESOLUTION = 0.1  # of the range; its ends are rounded outward by less, so they quote no patient


class RankedRows:
    def __init__(self, risks: Floats, outcome: Bools, trusted: Bools) -> None:
        """Each is (n_rows,). A row that the screen did not trust is like no patient."""
        self._order = np.flatnonzero(trusted)[np.argsort(risks[trusted], kind="stable")]
        self._risks, self._outcome = risks[self._order], outcome[self._order]

    def similar(self, inside: Bools, risk: float) -> Similar:
        members = inside.take(self._order).nonzero()[0]
        place = int(members.searchsorted(self._risks.searchsorted(risk)))
        distances = self._risks.take(members[max(place - MOST, 0) : place + MOST]) - risk
        distances = distances.take(np.abs(distances).argsort(kind="stable")[:MOST])
        nearest = distances[: _best_count(distances, risk)].tolist() or [0.0]
        low, high = _outward(risk + min(nearest), risk + max(nearest))
        bounds = self._risks.searchsorted(low), self._risks.searchsorted(high, "right")
        alike = members[slice(*members.searchsorted(bounds))]
        return Similar(len(alike), int(np.count_nonzero(self._outcome.take(alike))), low, high)


def _best_count(distances: Floats, risk: float) -> int:
    """Return how many give a rate that is expected to lie nearest the risk. No outcome is seen."""
    if len(distances) <= FEWEST:
        return len(distances)
    counts = np.arange(1.0, len(distances) + 1)
    errors = distances.cumsum() ** 2 / counts + STRAYING * (distances**2).cumsum()
    return FEWEST + int(((errors + risk * (1 - risk)) / counts)[FEWEST - 1 :].argmin())


def _outward(low: float, high: float) -> tuple[float, float]:
    digits = max(2, -math.floor(math.log10(max(RESOLUTION * (high - low), 1e-4))))
    scale = 10**digits
    below, above = math.ceil(low * scale - 1e-6) - 1, math.floor(high * scale + 1e-6) + 1
    return max(below, 0) / scale, min(above, scale) / scale
