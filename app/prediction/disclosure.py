"""What a `predict` key sees of a curve: no knot, since each was one patient's value."""

from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal
from itertools import pairwise

import numpy as np

from refclass.core.additive.curves import Curve, CurvePoint


def _round_step(widest: Decimal) -> Decimal:
    """Return the largest of 1, 2 or 5 times a power of 10 that is at most `widest`."""
    power = Decimal(10) ** widest.adjusted()
    return next(factor * power for factor in (5, 2, 1) if factor * power <= widest)


def with_round_knots(curve: Curve) -> Curve:
    """Return the curve as read at round numbers near its knots, which are training values."""
    if curve.type != "number":
        return curve
    knots = [Decimal(str(point.value)) for point in curve.points]
    gaps = [after - before for before, after in pairwise(knots)] or [abs(knots[0]) or Decimal(1)]
    rounded = set()
    for index, knot in enumerate(knots):
        step = _round_step(max(gaps[max(index - 1, 0) : index + 1]))
        way = {0: ROUND_FLOOR, len(knots) - 1: ROUND_CEILING}.get(index, ROUND_HALF_EVEN)
        rounded.add(float((knot / step).to_integral_value(way) * step))
    values = sorted(rounded)
    heights = (
        _read(curve, values, [getattr(point, part) for point in curve.points])
        for part in ("points", "low", "high")
    )
    return replace(curve, points=tuple(map(CurvePoint, values, *heights)))


def _read(curve: Curve, values: list[float], heights: list[float]) -> list[float]:
    knots = np.array([point.value for point in curve.points], dtype=float)
    found = np.interp(values, knots, heights)
    if not curve.flat_beyond and len(knots) > 1:
        slopes = np.diff(heights) / np.diff(knots)
        found += slopes[0] * np.minimum(values - knots[0], 0)
        found += slopes[-1] * np.maximum(values - knots[-1], 0)
    return list(found.tolist())
