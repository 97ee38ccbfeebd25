"""What either method learns from a table: a rule, and how far it trusted each row."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Bools, Floats
from core.robust.hinge import second_moments
from core.robust.scale import Scale


@dataclass(frozen=True)
class Findings:
    """What a screen saw in each row. Every array is (n_rows,)."""

    weights: Floats
    suspicion: Floats
    pruned: Bools
    """Too far from all other rows to be believed."""
    crowds: Floats
    """How many near copies share the weight of one row; 1 for a row that is not in a crowd."""
    filtered: Bools
    """Lost weight for stretching the table in one direction."""
    contradicted: Bools
    """Lost weight because the other rows speak against its label."""
    variance_before: float
    variance_after: float


@dataclass(frozen=True)
class Lesson:
    """The log odds are slopes · (values − scale.centres) / scale.spreads + intercept."""

    scale: Scale
    slopes: Floats
    intercept: float
    duality_gap: float
    findings: Findings

    def log_odds(self, values: Floats) -> Floats:
        return self.scale.deviations(values) @ self.slopes + self.intercept


def top_variance(rows: Floats, weights: Floats) -> float:
    """Return the weighted variance of rows, (n_rows, n_features), along their widest direction."""
    shares = weights / weights.sum()
    mean = shares @ rows
    return max(
        float(np.linalg.eigvalsh(second_moments(rows, shares) - np.outer(mean, mean))[-1]), 0
    )
