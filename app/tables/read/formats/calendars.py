"""The dates and durations of SPSS, Stata and SAS, which are numbers with a display format.

pyreadstat would read a duration as a time of day, and refuse a whole file for one impossible date.
"""

import re
from dataclasses import dataclass

import numpy as np

from refclass.core.data.arrays import Floats

_FIRST, _LAST = np.datetime64("1700-01-01"), np.datetime64("2300-01-01")
_DAY = 86_400


@dataclass(frozen=True)
class Calendar:
    """Dates that are counted from an origin."""

    origin: str
    step: str
    """numpy's unit: `s`, `D` or `M`."""
    steps: float = 1
    """How many of those a stored 1 is."""
    shown: str = "D"

    def texts(self, numbers: Floats) -> list[str]:
        """Return each date as ISO 8601 writes it, or nothing for a blank or an impossible one."""
        origin = np.datetime64(self.origin, self.step)  # type: ignore[call-overload]
        first, last = ((end.astype(origin.dtype) - origin).astype(int) for end in (_FIRST, _LAST))
        steps = np.floor(numbers.clip(-1e18, 1e18) * self.steps + 1e-6)
        possible = (steps >= first) & (steps < last)
        dates = origin + np.where(possible, steps, 0).astype(np.int64)
        written = np.datetime_as_string(dates.astype(f"datetime64[{self.shown}]"))
        return [text.replace("T", " ") for text in np.where(possible, written, "").tolist()]


@dataclass(frozen=True)
class Duration:
    unit: str
    seconds: int


_HOURS, _MINUTES = Duration("hours", 3_600), Duration("minutes", 60)
_FORMATS: dict[str, dict[str, Calendar | Duration]] = {
    "spss": {
        "DATETIME|YMDHMS": Calendar("1582-10-14", "s", shown="s"),
        "[AEJS]?DATE|QYR|MOYR|WKYR": Calendar("1582-10-14", "s"),
        "DTIME": Duration("days", _DAY),
        "TIME": _HOURS,
        "MTIME": _MINUTES,
    },
    "stata": {
        "%-?TC.*": Calendar("1960", "s", 1e-3, "s"),
        "%-?T?D.*": Calendar("1960", "D"),
        "%-?TW.*": Calendar("1960", "D", 365.25 / 52),
        "%-?TM.*": Calendar("1960", "M"),
        "%-?TQ.*": Calendar("1960", "M", 3),
        "%-?TH.*": Calendar("1960", "M", 6),
    },
    "sas": {
        "DATETIME|DATEAMPM|MDYAMPM|DT[A-Z]+|(E|B|IS)8601D[TNZX]|NLDATM": Calendar(
            "1960", "s", shown="s"
        ),
        "DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQ)[BCDNPS]?|MONYY|YYMON|(WEEK|WORD)DAT[EX]"
        "|(E|B|IS)8601DA|NLDATE|JULIAN": Calendar("1960", "D"),
        "TIME|HHMM|HOUR|TOD|TIMEAMPM|(E|B|IS)8601TM": _HOURS,
        "MMSS": _MINUTES,
    },
}


def meaning_of(package: str, display: str | None) -> Calendar | Duration | None:
    """Return what numbers with a format such as `DTIME12` or `%td` stand for, if it is time."""
    name = (display or "").upper().rstrip("0123456789.")
    return next(
        (kind for form, kind in _FORMATS[package].items() if re.fullmatch(form, name)), None
    )
