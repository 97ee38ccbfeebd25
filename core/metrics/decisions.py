"""Thresholds: what acting on the risks is worth at each, and which catches enough cases."""

import numpy as np

from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.outcome import Outcome
from refclass.core.metrics.card import DecisionPoint

THRESHOLDS = np.arange(1, 100) / 100
FINE_THRESHOLDS = np.arange(1, 10) / 1000
SUREST_THRESHOLD = 1e-9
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


def threshold_for(risks: Floats, sensitivity: float, weights: Floats) -> float:
    """Return the highest threshold that a new case reaches with at least this chance.

    risks: held-out cases'. A new one is equally likely to fall in each gap between them, so it
    lies under the k-th lowest of n with chance k / (n + 1), as in conformal prediction.
    """
    order = np.argsort(risks)
    ranked = np.append(0.0, risks[order])
    allowed = (1 - sensitivity) * len(ranked) + 1e-9
    missed = int(np.searchsorted(np.cumsum(weights[order] / weights.mean()), allowed))
    missed = min(max(missed, 1), len(risks))
    below = ranked[ranked < ranked[missed] * (1 - 1e-6)].max(initial=0.0)
    # A little under the case itself, so that no row ties with the threshold.
    threshold = ranked[missed] - 0.01 * (ranked[missed] - below)
    return float(np.clip(threshold, SUREST_THRESHOLD, 1 - SUREST_THRESHOLD))
