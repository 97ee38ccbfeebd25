"""What either method learns from a table: a rule, and how far it trusted each row."""

from dataclasses import dataclass

from core.arrays import Bools, Floats
from core.robust.scale import Scale

WEIGHT_DIGITS = 2  # so that a row that is all but certainly honest, or poison, reads 1 or 0


@dataclass(frozen=True)
class Findings:
    """What a screen saw in each row. Every array is (n_rows,)."""

    weights: Floats
    suspicion: Floats
    pruned: Bools
    """Too far from all other rows to be believed."""
    crowding: Floats
    """How many times too many near copies the row has; 1 for most."""
    pocketed: Floats
    """The share of its weight lost for lying in a pocket of its label."""
    flipped: Floats
    """The share lost because the rule all but excludes its label."""
    stretching: Floats
    """The share lost for adding to the variance along the table's widest directions."""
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
