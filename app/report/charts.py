"""Where things go in the report's SVG pictures. The templates draw them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from refclass.core.present.figures import number

TICKS = 5  # at most


@dataclass(frozen=True)
class Scale:
    """From values to a picture's coordinates. Values beyond its ends are drawn at them."""

    low: float
    high: float
    start: float
    end: float
    in_percent: bool = False

    def __call__(self, value: float) -> float:
        share = (value / 2 - self.low / 2) / (self.high / 2 - self.low / 2 or 1)
        return round(self.start + min(max(share, 0), 1) * (self.end - self.start), 1)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """Each round value's place, and its label."""
        least = self.high / TICKS - self.low / TICKS
        if least < 1e-300:
            return [(self(self.low), number(self.low))]
        power = 10.0 ** math.floor(math.log10(least))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least * 0.999)
        steps = range(math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9) + 1)
        return [(self(at * step), self._label(at * step)) for at in steps]

    def _label(self, value: float) -> str:
        return f"{number(100 * value)}%" if self.in_percent else number(value, 6)


def path(x: Scale, y: Scale, across: Iterable[float], up: Iterable[float]) -> str:
    """Return the `points` of a polyline."""
    return " ".join(f"{x(one)},{y(other)}" for one, other in zip(across, up, strict=True))
