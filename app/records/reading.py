"""What a record says about one column."""

from dataclasses import dataclass

from refclass.app.records.record import Listed
from refclass.app.schemas.base import Cell

MODIFIED = "has a modifier extension, which may change its meaning"


@dataclass(frozen=True)
class Reading:
    value: Cell | None
    origin: str
    """Where the value came from, or why there is none."""
    date: str | None = None
    resource: Listed | None = None
    doubts: tuple[tuple[str, str], ...] = ()
    """Warnings' codes, each with the words that follow the column's name."""


def unusable(code: str, reason: str) -> Reading:
    """Return a missing value, with a warning that gives the reason."""
    return Reading(None, reason, doubts=((code, f"is taken as missing: {reason}."),))
