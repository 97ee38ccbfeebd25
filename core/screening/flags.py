"""What a screen saw in each training row."""

from dataclasses import dataclass

from refclass.core.data.arrays import Bools, Floats
from refclass.core.screening.scale import Scale

WEIGHT_DIGITS = 2  # so that a row that is all but certainly honest, or poison, reads 1 or 0


@dataclass(frozen=True)
class RowFlags:
    """What a screen saw in each row. Its arrays are (n_rows,)."""

    scale: Scale
    """The robust one, on which a reason gives a cell's distance."""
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
