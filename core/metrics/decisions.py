"""Decision curves, after Vickers and Elkin: what acting on the risks is worth at each threshold."""

import numpy as np

from refclass.core.data.arrays import Bools, Floats
from refclass.core.metrics.card import DecisionPoint

THRESHOLDS = np.arange(1, 100) / 100
FINE_THRESHOLDS = np.arange(1, 10) / 1000
RARE = 0.05  # a rarer outcome is also decided at risks under 1%


def decision_curve(outcome: Bools, risks: Floats, threshold: float) -> tuple[DecisionPoint, ...]:
    """Return a point at each whole percent, and one at the decision threshold."""
    cases, controls, rows = np.sort(risks[outcome]), np.sort(risks[~outcome]), len(outcome)
    fine = FINE_THRESHOLDS if len(cases) < RARE * rows else ()
    thresholds = np.unique([*fine, *THRESHOLDS, threshold])
    thresholds = thresholds[thresholds < 1]
    caught, false = (len(own) - own.searchsorted(thresholds) for own in (cases, controls))
    harm = thresholds / (1 - thresholds)  # of a false positive, in true positives
    benefit, treat_all = (caught - harm * false) / rows, (len(cases) - harm * len(controls)) / rows
    columns = thresholds, benefit, treat_all, caught, false
    return tuple(map(DecisionPoint, *(column.tolist() for column in columns)))
