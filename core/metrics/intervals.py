"""95% intervals for shares."""

import math
from dataclasses import dataclass

from refclass.core.arrays import Bools

Z = 1.959963984540054  # a 95% interval reaches this many standard errors to each side


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval."""

    estimate: float
    """The figure itself."""
    low: float
    """The interval's lower end."""
    high: float
    """The interval's upper end."""


def wilson(share: float, rows: float) -> Estimate:
    """Return a share of `rows` trials with its Wilson interval. `rows` may be fractional."""
    shrink = Z * Z / rows
    centre = (share + shrink / 2) / (1 + shrink)
    reach = Z * math.sqrt(share * (1 - share) / rows + shrink / (4 * rows)) / (1 + shrink)
    low, high = max(0.0, min(centre - reach, share)), min(1.0, max(centre + reach, share))
    return Estimate(float(share), float(low), float(high))


def share_of(hits: Bools) -> Estimate:
    """Return the share of one or more trials that are true."""
    return wilson(float(hits.mean()), len(hits))


def share_if_any(hits: Bools) -> Estimate | None:
    return share_of(hits) if len(hits) else None
