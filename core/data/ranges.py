"""The range of values that training saw: what lies clearly outside it, and how it is shown."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

from refclass.core.data.arrays import Bools, Floats

SLACK = 0.1  # of the range's width; new patients often pass its ends by less
# A long tail makes the range wide, so toward zero the slack is also held to this share of the end.
SLACK_TOWARD_ZERO = 0.25
LEAST_STEPS = 4  # across a rounded range: coarse, yet still a guide to the unit


def clearly_outside(values: Floats | float, low: float, high: float) -> Bools | bool:
    """Return which values are well past an end of the range, or have a sign that it lacks."""
    slack = SLACK * high - SLACK * low
    below = min(slack, SLACK_TOWARD_ZERO * low) if low >= 0 else slack
    above = min(slack, SLACK_TOWARD_ZERO * -high) if high <= 0 else slack
    return (values < low - below) | (values > high + above)


def round_outward(low: float, high: float) -> tuple[float, float]:
    """Return a range that holds this one, in steps of 1, 2 or 5 times a power of 10."""
    least, most = Decimal(str(low)), Decimal(str(high))
    widest = ((most - least) or abs(most) or Decimal(1)) / LEAST_STEPS
    power = Decimal(10) ** widest.adjusted()
    step = next(factor * power for factor in (5, 2, 1) if factor * power <= widest)
    down = float((least / step).to_integral_value(ROUND_FLOOR) * step)
    up = float((most / step).to_integral_value(ROUND_CEILING) * step)
    return down if math.isfinite(down) else low, up if math.isfinite(up) else high
