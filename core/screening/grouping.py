"""The parts of a table that `report_by` names: its levels, or runs of its dates."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.people import LEAST_PATIENTS
from refclass.core.notices import InputError, option, say

LEAST_GROUP = LEAST_PATIENTS  # a smaller group's name, on a card, could point at a patient
SMALL_GROUPS = f"(groups of under {LEAST_GROUP} rows)"
MISSING_GROUP = "(missing)"
ISO_DAY = r"\d{4}-\d\d-\d\d"
MOST_PERIODS, LEAST_PERIOD = 24, 20  # the latter in rows, so that a period has a steady median


@dataclass(frozen=True)
class Part:
    """One group, or one run of dates."""

    rows: Bools
    name: str
    title: str
    """Such as "site D"."""
    opening: str
    """Of a sentence, such as "At site D"."""
    others: str
    """Such as "the other sites"."""


@dataclass(frozen=True)
class Grouping:
    """Levels, such as sites."""

    codes: Ints
    """(n_rows,): each row's place in `names`."""
    names: tuple[str, ...]
    noun: str

    @property
    def comparisons(self) -> int:
        """How many parts a search may choose from, which a test must allow for."""
        return len(self.names)

    @property
    def scope(self) -> str:
        return f"at each {self.noun}"

    def best(self, evidence: Floats) -> Part:
        """Return the part whose rows' evidence, (n_rows,), has the largest sum."""
        return self.around(int(np.bincount(self.codes, evidence).argmax()), evidence)

    def around(self, code: int, evidence: Floats) -> Part:
        """Return the part that a suspect group points to."""
        title = f"{self.noun} {self.names[code]}"
        regular = self.noun.isalpha() and not self.noun.endswith(("s", "x", "y"))
        others = f"the other {self.noun if regular else 'group'}s"
        return Part(self.codes == code, self.names[code], title, f"At {title}", others)


@dataclass(frozen=True)
class Timeline(Grouping):
    """Dates. Its groups are periods of about equal size, but a part may start on any day."""

    days: np.ndarray
    """The distinct dates, in order."""
    places: Ints
    """(n_rows,): each row's place in `days`, or one past the last if it has no date."""

    @property
    def comparisons(self) -> int:
        return len(self.days)

    @property
    def scope(self) -> str:
        return "over any run of dates"

    def best(self, evidence: Floats) -> Part:
        daily = np.bincount(self.places, evidence)[: len(self.days)]
        totals = np.append(0, daily.cumsum())
        last = int((totals[1:] - np.minimum.accumulate(totals[:-1])).argmax())
        first = last - int(totals[last::-1].argmin())
        name = _period(self.days[first], self.days[last])
        opening = f"On {name}" if first == last else f"From {name}"
        rows = (first <= self.places) & (self.places <= last)
        return Part(rows, name, name, opening, "the other dates")

    def around(self, code: int, evidence: Floats) -> Part:
        return self.best(evidence)


def read_grouping(report_by: ArrayLike, n_rows: int, patients: Ints | None = None) -> Grouping:
    """report_by: (n_rows,), levels or dates. A Series' name is what its levels are called.

    patients: (n_rows,), if some have several rows. Groups of too few patients are pooled.
    """
    if np.shape(report_by) != (n_rows,):
        message = say("{groups} must have one value a row.", groups=option("report_by"))
        raise InputError("invalid_groups", message, "report_by")
    values = pd.Series(report_by)
    noun = values.name if isinstance(values.name, str) else "group"
    if (dates := _dates(values)) is not None:
        return _timeline(dates, noun, patients)
    codes, levels = pd.factorize(values)
    return Grouping(*_pooled(codes, [*map(str, levels), MISSING_GROUP], patients), noun)


def _dates(values: pd.Series) -> np.ndarray | None:
    """Return each row's day, or NaT, if the values are dates or ISO 8601 text that starts so."""
    if not len(given := values.dropna()):
        return None
    if values.dtype.kind == "M":
        return values.dt.tz_localize(None).to_numpy("datetime64[D]")
    if not re.match(ISO_DAY, str(given.iloc[0])):
        return None
    days = pd.to_datetime(values.astype(str).str[:10], format="%Y-%m-%d", errors="coerce")
    return days.to_numpy("datetime64[D]") if days.count() > len(given) / 2 else None


def _timeline(dates: np.ndarray, noun: str, patients: Ints | None) -> Timeline:
    known = ~np.isnat(dates)
    days, counts = np.unique(dates[known], return_counts=True)
    size = max(LEAST_PERIOD, counts.sum() / MOST_PERIODS)
    _, starts, periods = np.unique(
        (counts.cumsum() - counts) // size, return_index=True, return_inverse=True
    )
    ends = np.append(starts[1:], len(days)) - 1
    places = np.where(known, days.searchsorted(dates), len(days))
    names = [*map(_period, days[starts], days[ends]), MISSING_GROUP]
    return Timeline(*_pooled(np.append(periods, -1)[places], names, patients), noun, days, places)


def _pooled(codes: Ints, names: list[str], patients: Ints | None) -> tuple[Ints, tuple[str, ...]]:
    """codes: places in `names`, where −1 is the last."""
    codes = codes % len(names)
    once = codes if patients is None else np.unique(patients * len(names) + codes) % len(names)
    small = np.bincount(once, minlength=len(names)) < LEAST_GROUP
    shown = np.where(small, SMALL_GROUPS, np.array(names, dtype=object))
    codes, kept = pd.factorize(shown[codes])
    return codes, tuple(kept)


def _period(first: np.datetime64, last: np.datetime64) -> str:
    return str(first) if first == last else f"{first} to {last}"
