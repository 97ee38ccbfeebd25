"""The reply that gives a version's points chart."""

from refclass.app.schemas.base import ModelVersion, Reply
from refclass.core.explain.chart import ChartLine, ChartTotal
from refclass.core.metrics.card import Performance


class PointsChart(Reply):
    """Add the points of the lines that a patient meets, and look the total up."""

    model: ModelVersion
    population: str | None
    """The patients that it is meant for, as the model's owners stated."""
    lines: tuple[ChartLine, ...]
    """A blank meets no line."""
    totals: tuple[ChartTotal, ...]
    """One for every possible sum."""
    performance: Performance | None
    """Out of fold. Null if it could not be measured, or would stand for under five patients."""
