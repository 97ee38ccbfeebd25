"""FHIR's dates, which may be as coarse as a year."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

CLOCK_SKEW, EASTMOST_ZONE = timedelta(minutes=10), timedelta(hours=14)
_PARTIAL = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?", re.ASCII)
_LEAP_SECOND = re.compile(r"(?<=T\d\d:\d\d):60")


@dataclass(frozen=True, slots=True)
class Span:
    """The first and last instants that a date can mean. Without a zone it is taken as UTC."""

    first: datetime
    last: datetime
    has_zone: bool = False

    def is_future(self, now: datetime) -> bool:
        return self.first > now + (CLOCK_SKEW if self.has_zone else EASTMOST_ZONE)


def read_date(text: str | None) -> Span | None:
    """Return None for what is absent, or no date."""
    try:
        if partial := _PARTIAL.fullmatch(text or ""):
            year = int(partial[1])
            month, day = (int(part) if part else None for part in partial.group(2, 3))
            first = date(year, 1 if month is None else month, 1 if day is None else day)
            last = date(year, month or 12, day or monthrange(year, month or 12)[1])
            return Span(
                datetime.combine(first, time.min, UTC), datetime.combine(last, time.max, UTC)
            )
        written = datetime.fromisoformat(_LEAP_SECOND.sub(":59", text or ""))
        instant = written.replace(tzinfo=written.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        return None
    return Span(instant, instant, written.tzinfo is not None)


def age(born: date, today: date, unit: str) -> int:
    """Return the completed years, months or days."""
    if unit == "days":
        return (today - born).days
    months = 12 * (today.year - born.year) + today.month - born.month - (today.day < born.day)
    return months if unit == "months" else months // 12
