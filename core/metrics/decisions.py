"""Decision curves: what acting on the risks is worth at each threshold."""

import numpy as np

from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.outcome import Outcome
from refclass.core.metrics.card import DecisionPoint

THRESHOLDS = np.arange(1, 100) / 100
FINE_THRESHOLDS = np.arange(1, 10) / 1000
RARE = 0.05  # a rarer outcome is also decided at risks under 1%


def decision_curve(judged: Outcome, risks: Floats, *also: float) -> tuple[DecisionPoint, ...]:
    """Return a point at each whole percent, and `also` at these thresholds.

    The net benefit at t is (true positives − false positives × t / (1 − t)) / all, each a sum of
    weights (Vickers and Elkin, 2006). judged: as `censoring.uncensored` returns it.
    """
    positive, total = judged.positive, judged.weights.sum()
    rate = judged.weights[positive].sum() / total
    thresholds = np.unique([*(FINE_THRESHOLDS if rate < RARE else ()), *THRESHOLDS, *also])
    thresholds = thresholds[thresholds < 1]
    reached = np.searchsorted(thresholds, risks, "right")

    def reaching(weights: Floats | Bools) -> Floats:
        from_top = np.bincount(reached, weights, len(thresholds) + 1)[:0:-1]
        return np.cumsum(from_top, dtype=float)[::-1]

    counts = [reaching(rows).astype(int) for rows in (positive, ~positive & (judged.weights > 0))]
    caught, false = (reaching(judged.weights * rows) / total for rows in (positive, ~positive))
    harm = thresholds / (1 - thresholds)
    columns = thresholds, caught - harm * false, rate - harm * (1 - rate), *counts, caught, false
    return tuple(map(DecisionPoint, *(column.tolist() for column in columns)))
