"""The range of values that training saw: what is outside it, and how it is shown."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal

from refclass.core.data.arrays import Bools, Floats

SLACK = 0.1  # of the range's width; new patients often pass its ends by less
# A long tail makes the range wide, so toward zero the slack is also held to this share of the end.
SLACK_TOWARD_ZERO = 0.25
LEAST_STEPS = 4  # across a rounded range: coarse, yet still a guide to the unit

TAIL_POWER = 2.5  # refuses a tenfold weight or pressure, and takes a glucose of six times the most
LEAST_FACTOR, MOST_FACTOR = 2, 100  # °F are over twice °C; a unit with a prefix is 1,000 times off
SIGNED_WIDTHS = 10  # a column with both signs has no ratios, so its reach is in widths of its range
MOST_COUNTED = 5  # a column of 0 and 1 may be a count whose higher values training never met
MEASURED_DIGITS = 4  # instruments and scores seldom give more
NEAR_ZERO = 0.2  # of the range's width
OLDEST = 130
LARGE_VALUES = 20  # a column that starts lower may be a count or a test that runs down to nothing
LEAST_DROP = 10  # a true value may be several times under the lowest, as platelets are


def plausible_range(low: float, median: float, high: float, is_age: bool) -> tuple[float, float]:
    """Return the least and the greatest value that could be true, from those of training.

    The greatest is high × (high / median) ^ 2.5, within 2 to 100 times `high`: a long tail reaches
    far, and a narrow column does not. The least is 0, or up to low / 3 where that is still a
    whole range below `low`, which refuses a height in metres. Both have one
    digit, since the ends of the range are patients' values.
    """
    width = high - low
    if not 0 < width < math.inf:
        return -math.inf, math.inf
    skewed = high - median > 2 * (median - low)
    if low < 0:
        least, most = low - SIGNED_WIDTHS * width, high + SIGNED_WIDTHS * width
        most = max(most, MOST_FACTOR * high) if skewed else most
    elif (low, high) == (0, 1):
        least, most = 0, MOST_COUNTED
    else:
        tail = min(high / median, MOST_FACTOR) ** TAIL_POWER if median > 0 else MOST_FACTOR
        most = high * min(max(tail, LEAST_FACTOR), MOST_FACTOR)
        # A bell of worked-out values, such as logarithms, may cross zero in the next patient.
        may_cross = not skewed and float(f"{high:.{MEASURED_DIGITS}g}") != high
        least = min(low / 3, low - width) if low > width else 0
        least = low - width / 2 if may_cross and low < NEAR_ZERO * width else least
        if is_age:
            return 0, min(_one_digit(most, ROUND_CEILING), max(OLDEST, round(1.5 * high, -1)))
    return _one_digit(least, ROUND_FLOOR), _one_digit(most, ROUND_CEILING)


def smallest_plausible(low: float, median: float) -> float:
    """Return the least true value other than 0, which refuses kilograms among grams.

    It is low / (median / low) ^ 2.5, and at most a tenth of `low`. Zero is zero in any unit.
    """
    if low < LARGE_VALUES or not low < median < MOST_FACTOR * low:
        return 0
    return _one_digit(low / max((median / low) ** TAIL_POWER, LEAST_DROP), ROUND_FLOOR)


def _one_digit(number: float, rounding: str) -> float:
    return float(Context(prec=1, rounding=rounding).create_decimal(str(number)))


def usual_range(low: float, high: float) -> tuple[float, float]:
    """Return the range of training with some slack, but never with a sign that it lacks."""
    slack = SLACK * high - SLACK * low
    below = min(slack, SLACK_TOWARD_ZERO * low) if low >= 0 else slack
    above = min(slack, SLACK_TOWARD_ZERO * -high) if high <= 0 else slack
    return low - below, high + above


def clearly_outside(values: Floats | float, low: float, high: float) -> Bools | bool:
    least, most = usual_range(low, high)
    return (values < least) | (values > most)


def round_outward(low: float, high: float) -> tuple[float, float]:
    """Return a range that holds this one, in steps of 1, 2 or 5 times a power of 10."""
    least, most = Decimal(str(low)), Decimal(str(high))
    widest = ((most - least) or abs(most) or Decimal(1)) / LEAST_STEPS
    power = Decimal(10) ** widest.adjusted()
    step = next(factor * power for factor in (5, 2, 1) if factor * power <= widest)
    down = float((least / step).to_integral_value(ROUND_FLOOR) * step)
    up = float((most / step).to_integral_value(ROUND_CEILING) * step)
    return down if math.isfinite(down) else low, up if math.isfinite(up) else high
