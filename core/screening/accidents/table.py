"""The table under audit, and what a test returns about it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import scipy

from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.cohort import Cohort
from refclass.core.data.columns import Column
from refclass.core.data.sampling import some_rows
from refclass.core.notices import Part as Fact
from refclass.core.notices import counted, say
from refclass.core.screening.findings import CELLS_BLANKED, ROWS_LEFT_OUT, Finding, FindingPicture
from refclass.core.screening.grouping import LEAST_GROUP, Grouping, Part

MOST_NOISE = 0.25  # the robust paper removes twice this share, and must keep a majority
FALSE_ALARMS = 0.01  # a table, for each test of cells or rows
MANY_VALUES = 10  # a column with no more distinct values is a flag or a grade, and has no unit
NORMAL_IQR = 1.349  # standard deviations
NEARLY_ALL = 0.9
SAMPLE = 10_000  # rows
KEPT_VALUES = 5_000_000  # sorted ones, 40 MB; past that, a column is sorted when it is wanted
REAL_ODDS = 3  # rows whose odds of the outcome differ by clearly more are real patients


@dataclass(frozen=True)
class Accident:
    finding: Finding
    rows: Bools
    column: int | None
    """The column whose cells are bad in those rows. None if the rows themselves are."""
    code: float | None = None
    """The value that stands for missing, if that is the accident."""

    @property
    def chance_of_truth(self) -> float:
        """Roughly, that a row is sound all the same. It only ranks the rows for review."""
        if self.column is None or self.finding.remedy == ROWS_LEFT_OUT:
            return 0.0
        return 0.1 if self.code == 0 else 0.01

    def with_remedy(self, remedy: str) -> Self:
        return replace(self, finding=replace(self.finding, remedy=remedy))


class Table:
    """A copy of a cohort's cells. What one test finds is blanked, so the next is not misled."""

    def __init__(self, cohort: Cohort, grouping: Grouping | None) -> None:
        self.cohort, self.grouping = cohort, grouping
        self.cells = np.array(cohort.cells, order="F")
        self.kept = cohort.outcome.weights > 0
        self.cells[~self.kept] = np.nan
        self.columns = cohort.features.columns
        by_name = sorted(enumerate(self.columns), key=lambda pair: pair[1].name)
        self.numbers = [index for index, column in by_name if column.type == "number"]
        self._sample = some_rows(np.arange(len(self.cells)), SAMPLE, np.random.default_rng(0))
        self._ordered: dict[int, Floats] = {}

    def set_aside(self, accident: Accident) -> None:
        if accident.column is None or accident.finding.remedy == ROWS_LEFT_OUT:
            self.kept &= ~accident.rows
            self.cells[accident.rows] = np.nan
            self._ordered.clear()
        else:
            self.cells[accident.rows, accident.column] = np.nan
            self._ordered.pop(accident.column, None)

    def ordered(self, column: int) -> Floats:
        """Return a column's values in rising order, without its blanks.

        Sorting is most of the audit's cost, so a large table gives a sample, if that shows all.
        """
        if column not in self._ordered:
            values = self.cells[:, column]
            some = _sorted(values[self._sample])
            if sum(map(len, self._ordered.values())) > KEPT_VALUES:
                self._ordered.popitem()
            self._ordered[column] = some if _stands_for(some, values) else _sorted(values)
        return self._ordered[column]

    def measurements(self) -> list[int]:
        """Return the columns that could have a unit."""
        return [column for column in self.numbers if _has_a_unit(self.ordered(column))]

    def home_of(self, rows: Bools) -> Part | None:
        """Return the part that holds nearly all of these rows, if that is more than chance."""
        if self.grouping is None or rows.sum() < LEAST_GROUP:
            return None
        part = self.grouping.best(rows - rows.mean())
        inside = (rows & part.rows).sum()
        if inside < max(NEARLY_ALL * rows.sum(), LEAST_GROUP) or part.rows.mean() > NEARLY_ALL:
            return None
        chance = inside * math.log(part.rows.mean()) + math.log(self.grouping.comparisons)
        return part if chance < math.log(FALSE_ALARMS) else None

    @cached_property
    def exposures(self) -> Floats:
        """(n_rows,): what a row's events are set against, so that their ratio is odds or a hazard.

        Without follow-up it is 1 for a row with no event. With it, it is the share of the hazard up
        to the horizon that the row was followed through, by Nelson and Aalen's estimate.
        """
        positive, follow_up = self.cohort.outcome.positive, self.cohort.outcome.follow_up
        if follow_up is None:
            return 1.0 - positive
        moments = np.sort(follow_up.times[positive])
        at_risk = len(positive) - np.sort(follow_up.times).searchsorted(moments)
        hazards = np.append(0, np.cumsum(1 / at_risk))
        return hazards[moments.searchsorted(follow_up.times, "right")] / (hazards[-1] or 1)

    def outcomes_differ(self, rows: Bools, odds: float = REAL_ODDS) -> bool:
        """The tests are exact, since the rows that matter most all have one outcome."""
        exposures, events = (
            np.bincount(rows[self.kept], amounts[self.kept], 2)
            for amounts in (self.exposures, self.cohort.outcome.positive)
        )
        if abs(np.diff(np.log((events + 0.5) / (exposures + 0.5)))[0]) <= math.log(odds):
            return False
        if self.cohort.outcome.follow_up is None:
            return bool(scipy.stats.fisher_exact([exposures, events]).pvalue < FALSE_ALARMS)
        chances = scipy.stats.binom(events.sum(), exposures[1] / (exposures.sum() or 1))
        return bool(2 * min(chances.cdf(events[1]), chances.sf(events[1] - 1)) < FALSE_ALARMS)

    def level_of(self, rows: Bools, column: int) -> tuple[Column, Part] | None:
        """Return the category and its level, if these cells of a column are that level's own."""
        filled = ~np.isnan(self.cells[:, column])
        for index, category in enumerate(self.columns):
            cells = self.cells[:, index]
            if rows.sum() < LEAST_GROUP or not (category.levels or category.spans_0_to_1):
                continue
            value = np.sort(cells[rows])[rows.sum() // 2]
            shared = (rows & (cells == value)).sum()
            if value >= 0 and shared >= max(
                NEARLY_ALL * rows.sum(), (cells[filled] == value).sum() * 0.7
            ):
                name = category.levels[int(value)] if category.levels else f"{value:g}"
                title = f"{category.title} {name}"
                return category, Part(
                    cells == value, name, title, f"With {title}", "the other rows"
                )
        return None

    def bad_cells(
        self, code: str, column: int, rows: Bools, part: Part | None, claim: str, cause: str
    ) -> Accident:
        """claim: what is odd, as it would follow the column's name. cause: a sentence."""
        values, named = self.cells[:, column], self.columns[column]
        picture = _beside_the_rest(values[rows], values[~rows & ~np.isnan(values)], part)
        opening = f"{part.opening}," if part else "In some rows,"
        message = say(
            "{opening} {column} {claim} ({rows}). {cause}",
            opening=opening,
            column=named.title,
            claim=claim,
            rows=count(rows),
            cause=cause,
        )
        group = part.name if part else None
        finding = Finding(code, named.name, group, int(rows.sum()), message, picture, CELLS_BLANKED)
        return Accident(finding, rows, column)


def _has_a_unit(ordered: Floats) -> bool:
    """A flag has none, even if some rows of poison give it many values."""
    counts = np.diff(np.flatnonzero(np.diff(ordered, prepend=-np.inf)), append=len(ordered))
    if len(counts) <= MANY_VALUES:
        return False
    third, second, first = np.sort(counts)[-3:]
    return bool(first + second < (1 - MOST_NOISE) * len(ordered) or second < LEAST_GROUP * third)


def _sorted(values: Floats) -> Floats:
    return np.sort(values[~np.isnan(values)])


def _stands_for(some: Floats, values: Floats) -> bool:
    """Return whether no value lies far beyond an ordered sample, or far nearer to 0."""
    if len(values) <= SAMPLE:
        return True
    if len(some) < SAMPLE / 10:
        return False
    slack, least = (some[-1] - some[0]) / 2, np.fmin.reduce(values)
    floor = some[0] / 2 if some[0] > 0 else some[0] - slack * (some[0] < 0)
    return bool(least >= floor and np.fmax.reduce(values) <= some[-1] + slack)


def paired_bars(
    measure: str, axis: str, bins: tuple[str, ...], part: Part | None, group: Floats, rest: Floats
) -> FindingPicture:
    def bars(shares: Floats) -> tuple[float | None, ...]:
        return tuple(None if math.isnan(share) else round(share, 3) for share in shares.tolist())

    labels = (part.title, part.others) if part else ("these rows", "the other rows")
    return FindingPicture(measure, axis, bins, labels[0], bars(group), labels[1], bars(rest))


def count(rows: Bools) -> Fact:
    return counted(int(rows.sum()), "row")


def times(ratio: float) -> str:
    """Return a ratio in words, to two digits: "88 times" or "1/18 of"."""
    size = float(f"{max(ratio, 1 / ratio):.2g}")
    shown = f"{size:,g}" if size < 1e6 else f"{size:.2g}"
    return f"{shown} times" if ratio > 1 else f"1/{shown} of"


def _beside_the_rest(values: Floats, rest: Floats, part: Part | None) -> FindingPicture:
    """The bins are the rest's own quarters, so that no edge is anyone's value."""
    edges = np.quantile(rest, [0, 0.25, 0.5, 0.75, 1], method="lower")

    def shares(some: Floats) -> Floats:
        places = edges[:-1].searchsorted(some, "right") + (some > edges[-1])
        return np.bincount(places, minlength=6) / len(some)

    bins = ("below all", "1st quarter", "2nd quarter", "3rd quarter", "4th quarter", "above all")
    axis = "Place among the other values"
    return paired_bars("Share of values", axis, bins, part, shares(values), shares(rest))
