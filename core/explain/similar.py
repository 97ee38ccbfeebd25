"""The members of a class whose own risks are nearest the patient's."""

import math

import numpy as np

from refclass.core.data.arrays import Floats
from refclass.core.explain.answer import Similar
from refclass.core.explain.record import Records
from refclass.core.explain.strata import WORD, Words

FEWEST, MOST = 15, 200  # patients, and rows; more than 200 only stray further
NEAR_WORDS = 32  # of bits, on each side; they hold 200 members of most classes
COUNTS = np.arange(1.0, MOST + 1)
STRAYING = 0.5  # of the members' own squared distances; at 0, far ones could cancel each other
RESOLUTION = 0.1  # of the range; its ends are rounded outward by less, so they quote no patient


class RankedRows:
    """A row that the screen did not trust is like no patient."""

    def __init__(self, records: Records, risks: Floats, weights: Floats) -> None:
        """risks, weights: (n_rows,). The records hold the rows in rising order of risk."""
        self._records = records
        self._risks, self._weights = risks[records.order], weights[records.order]
        self._fewest = min(round(FEWEST * len(risks) / records.outcome.n_patients), MOST)

    def similar(self, members: Words, risk: float) -> Similar | None:
        """None if they would be under five patients."""
        records, members = self._records, members & self._records.trusted
        distances = self._nearest(members, risk)
        chosen = distances[: self._best_count(distances, risk)].tolist() or [0.0]
        low, high = _outward(risk + min(chosen), risk + max(chosen))
        start, stop = self._risks.searchsorted((low, math.nextafter(high, 2))).tolist()
        rows = records.rows(members, start // WORD, stop // WORD + 1)
        rows = rows[slice(*rows.searchsorted((start, stop)).tolist())]
        if not records.has_enough(rows):
            return None
        return Similar(lowest_risk=low, highest_risk=high, **records.record(rows))

    def mean_risk(self, members: Words) -> float:
        rows = self._records.rows(members)
        return float(np.average(self._risks[rows], weights=self._weights[rows]))

    def _nearest(self, members: Words, risk: float) -> Floats:
        """Return the nearest members' risks less the patient's, the nearest first.

        Only the rows about the patient's place are read, unless they hold too few members.
        """
        word = int(self._risks.searchsorted(risk)) // WORD
        rows = self._records.rows(members, max(word - NEAR_WORDS, 0), word + NEAR_WORDS)
        if len(rows) < MOST and len(members) > NEAR_WORDS:
            rows = self._records.rows(members)
        distances = self._risks.take(rows) - risk
        place = int(distances.searchsorted(0))
        distances = distances[max(place - MOST, 0) : place + MOST]
        return distances.take(np.abs(distances).argsort(kind="stable")[:MOST])

    def _best_count(self, distances: Floats, risk: float) -> int:
        """Return the n whose rate is expected to lie nearest the risk. No outcome is seen.

        Its squared error is (mean distance)² + risk × (1 − risk) / n, with a cost for straying.
        """
        if len(distances) <= self._fewest:
            return len(distances)
        counts = COUNTS[: len(distances)]
        errors = distances.cumsum() ** 2 / counts + STRAYING * (distances**2).cumsum()
        errors = (errors + risk * (1 - risk)) / counts
        return self._fewest + int(errors[self._fewest - 1 :].argmin())


def _outward(low: float, high: float) -> tuple[float, float]:
    digits = max(2, -math.floor(math.log10(max(RESOLUTION * (high - low), 1e-4))))
    scale = 10**digits
    below, above = math.ceil(low * scale - 1e-6) - 1, math.floor(high * scale + 1e-6) + 1
    return max(below, 0) / scale, min(above, scale) / scale
