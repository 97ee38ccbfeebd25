"""What either method learns from a table: a rule, and how far it trusted each row."""

from dataclasses import dataclass

from refclass.core.arrays import Floats
from refclass.core.screening.flags import RowFlags
from refclass.core.screening.scale import Scale


@dataclass(frozen=True)
class LinearFit:
    """The log odds are slopes · (values − scale.centres) / scale.spreads + intercept."""

    scale: Scale
    slopes: Floats
    intercept: float
    duality_gap: float
    flags: RowFlags

    def log_odds(self, values: Floats) -> Floats:
        return self.scale.deviations(values) @ self.slopes + self.intercept
