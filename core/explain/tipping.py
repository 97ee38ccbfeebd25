"""The values of one column that would change a prediction, with all else as it is."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np

from refclass.core.additive.grid import FARTHEST
from refclass.core.additive.risk import Risk
from refclass.core.data.arrays import Floats
from refclass.core.data.columns import Column
from refclass.core.explain.answer import TippingPoint
from refclass.core.linear.halfspace import LEAST_DIGITS
from refclass.core.present.figures import number

SUBDIVISIONS = 8  # between knots, where a sub-population may bend the risk
REFINEMENT = 64  # further ones, between the two that hold such a tipping point
MOST_DIGITS = 15


class Sweeper:
    """Sweeps a number over its training range. A *margin* is the log odds less the threshold's."""

    def __init__(self, risk: Risk, cut: float) -> None:
        self._risk, self._cut = risk, cut
        grid, points = risk.additive.basis.grid, risk.additive.points
        slots = map(grid.measured, range(len(risk.features.columns)))
        self._curves = [(grid.positions[own].tolist(), points[own].tolist()) for own in slots]

    def windows(
        self, column: int, patient: Floats, points: float, margin: float
    ) -> Iterator[tuple[float | None, float | None]]:
        """Yield the ends of each range that gives the other prediction. None is an open end.

        points, margin: the patient's own, in that column and in all.
        """
        values, earned = self._curves[column]
        if self._risk.subpopulations:  # a local rule goes on where the curve is flat
            outward = self._risk.features.columns[column].rounded()
            knots = np.unique([outward.low or 0, *values, outward.high or 0])
            places = np.arange((len(knots) - 1) * SUBDIVISIONS + 1) / SUBDIVISIONS
            values = np.interp(places, range(len(knots)), knots.clip(-FARTHEST, FARTHEST)).tolist()
            margins = self._margins(column, patient, values)
        elif min(earned) - points + margin < 0 <= max(earned) - points + margin:
            margins = [one - points + margin for one in earned]
        else:
            return
        own = min(max(patient.item(column), -FARTHEST), FARTHEST)
        at = bisect_left(values, own)
        values, margins = [*values[:at], own, *values[at:]], [*margins[:at], margin, *margins[at:]]
        other = [(one >= 0) != (margin >= 0) for one in margins]
        steps = (slice(at, at + 2) for at in range(len(other) - 1) if other[at] != other[at + 1])
        roots = (self._root(column, patient, values[step], margins[step]) for step in steps)
        ends = [*[None] * other[0], *roots, *[None] * other[-1]]
        yield from zip(ends[::2], ends[1::2], strict=True)

    def _root(self, column: int, patient: Floats, ends: list[float], margins: list[float]) -> float:
        """Return where the margin is 0, between two values on either side of that."""
        (low, high), (before, after) = ends, margins
        if self._risk.subpopulations:
            values = np.linspace(low, high, REFINEMENT + 1).tolist()
            finer = [before, *self._margins(column, patient, values[1:-1]), after]
            at = next(at for at, one in enumerate(finer) if (one >= 0) != (before >= 0))
            (low, high), (before, after) = values[at - 1 : at + 1], finer[at - 1 : at + 1]
        return low + (high - low) * (before / (before - after))

    def _margins(self, column: int, patient: Floats, values: list[float]) -> list[float]:
        variants = np.tile(patient, (len(values), 1))
        variants[:, column] = values
        return list((self._risk.log_odds(variants) - self._cut).tolist())


def tipping_point(
    column: Column, low: float | None, high: float | None, whole: bool
) -> TippingPoint | None:
    """Word a range so that each value named is in it. None if it has none of the whole numbers."""
    unit = "%" if column.unit == "%" else f" {column.unit}" if column.unit else ""
    words = _whole(column, low, high, unit) if whole else _fractional(low, high, unit)
    return TippingPoint(column.name, low, high, f"{column.title} {words}") if words else None


def _whole(column: Column, low: float | None, high: float | None, unit: str) -> str | None:
    """A code of two values is named, as in "sex 2", and so is the 0 of a count."""
    least, greatest = int(column.low or 0), int(column.high or 0)
    first = least if low is None else math.ceil(low)
    last = greatest if high is None else math.floor(high)
    if greatest - least != 1:
        if low is None and not least == last == 0:
            return f"{last}{unit} or less"
        if high is None:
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
