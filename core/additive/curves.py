"""What each column adds to the log odds, by its value."""

from dataclasses import dataclass

from refclass.core.data.columns import ColumnType


@dataclass(frozen=True)
class CurvePoint:
    """The points that one value earns, with their 95% band."""

    value: float | str
    """A number in the column's own unit, or a level."""
    points: float
    """In log odds, from the average patient's."""
    low: float
    high: float


@dataclass(frozen=True)
class Curve:
    """One column's share of the risk."""

    feature: str
    """The column's name."""
    type: ColumnType
    points: tuple[CurvePoint, ...]
    """A category's levels, or a number's knots in rising order, joined by straight lines."""
    flat_beyond: bool
    """Whether a number beyond the outer knots earns their points. If not, the line goes on."""
    unmeasured: float
    """The points for a blank cell: 0, unless being unmeasured itself moved the risk."""
    importance: float
    """The mean size of the points among the training rows. The largest comes first."""
