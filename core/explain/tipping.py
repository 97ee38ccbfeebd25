"""The values that would change a prediction, in words that are true of each value they name."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

from refclass.core.data.columns import Column
from refclass.core.explain.answer import TippingPoint
from refclass.core.linear.halfspace import LEAST_DIGITS
from refclass.core.present.figures import number

MOST_DIGITS = 15


def tipping_point(
    column: Column, low: float | None, high: float | None, whole: bool
) -> TippingPoint | None:
    """Word a range, of which one end may be open. None if it is of whole numbers, and has none."""
    unit = "%" if column.unit == "%" else f" {column.unit}" if column.unit else ""
    words = _whole(column, low, high, unit) if whole else _fractional(low, high, unit)
    return TippingPoint(column.name, low, high, f"{column.title} {words}") if words else None


def _whole(column: Column, low: float | None, high: float | None, unit: str) -> str | None:
    first = 0 if low is None else math.ceil(low)
    last = 1 if high is None else math.floor(high)
    if low is None and not column.spans_0_to_1:
        return f"{last}{unit} or less"
    if high is None and not column.spans_0_to_1:
        return f"{first}{unit} or more"
    if first == last:
        return f"{first}{unit}"
    return f"{first} to {last}{unit}" if first < last else None


def _fractional(low: float | None, high: float | None, unit: str) -> str:
    """The ends are rounded inward, and never to tens."""
    size = max(abs(low or 0), abs(high or 0), 1)
    least = min(max(LEAST_DIGITS, math.floor(math.log10(size)) + 1), MOST_DIGITS)
    if low is None or high is None:
        side, way = ("below", ROUND_FLOOR) if low is None else ("above", ROUND_CEILING)
        return f"{side} {_rounded(low or high or 0, least, way)}{unit}"
    for digits in range(least, MOST_DIGITS + 1):
        first, last = _rounded(low, digits, ROUND_CEILING), _rounded(high, digits, ROUND_FLOOR)
        if float(first) < float(last):
            break
    return f"between {first} and {last}{unit}"


def _rounded(end: float, digits: int, way: str) -> str:
    return number(float(Context(digits, way).create_decimal(repr(end))), digits)
