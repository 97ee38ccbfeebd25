"""The table under audit, and what a test returns about it."""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.cohort import Cohort
from refclass.core.data.columns import Column
from refclass.core.data.outcome import Outcome
from refclass.core.data.sampling import some_rows
from refclass.core.notices import counted, say
from refclass.core.screening.findings import CELLS_BLANKED, ROWS_LEFT_OUT, Finding, FindingPicture
from refclass.core.screening.grouping import LEAST_GROUP, Grouping, Part

MOST_NOISE = 0.25  # the robust paper removes twice this share, and must keep a majority
FALSE_ALARMS = 0.01  # a table, for each test of cells or rows
MANY_VALUES = 10  # a column with no more distinct values is a flag or a grade, and has no unit
NORMAL_IQR = 1.349  # standard deviations
NEARLY_ALL = 0.9
FILL_SHARE = 0.05  # of a column; a smaller heap hardly moves its quartiles
SAMPLE = 10_000  # rows
REAL_ODDS = 3  # rows whose odds of the outcome differ by clearly more are real patients


@dataclass(frozen=True)
class Accident:
    finding: Finding
    rows: Bools
    column: int | None
    """The column whose cells are bad in those rows. None if the rows themselves are."""
    code: float | None = None
    """The value that stands for missing, if that is the accident."""


class Table:
    """A copy of a cohort's cells. What one test finds is blanked, so the next is not misled."""

    def __init__(self, cohort: Cohort, grouping: Grouping | None) -> None:
        self.cohort, self.grouping = cohort, grouping
        self.cells = np.array(cohort.cells, order="F")
        self.kept = cohort.outcome.weights > 0
        self.cells[~self.kept] = np.nan
        self.columns = cohort.features.columns
        self.cases, self.controls = _cases_and_controls(cohort.outcome)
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

    def overlook_fills(self) -> None:
        """Blank each heap in the middle of a column, as a mean that stands in for blanks is.

        It would make the column seem narrow, and its honest tails seem to lie apart.
        """
        for column in self.numbers:
            values, counts = np.unique(ordered := self.ordered(column), return_counts=True)
            if len(values) <= MANY_VALUES or not 0 < (top := counts.argmax()) < len(values) - 1:
                continue
            if counts[top] > max(FILL_SHARE * len(ordered), 2 * np.sort(counts)[-2]):
                self.cells[self.cells[:, column] == values[top], column] = np.nan
                del self._ordered[column]

    def ordered(self, column: int) -> Floats:
        """Return a column's values in rising order, without its blanks.

        Sorting is most of the audit's cost, so a large table gives a sample, if that shows all.
        """
        if column not in self._ordered:
            values = self.cells[:, column]
            some = _sorted(values[self._sample])
            self._ordered[column] = some if _stands_for(some, values) else _sorted(values)
        return self._ordered[column]

    def measurements(self) -> list[int]:
        """Return the columns that could have a unit."""
        return [column for column in self.numbers if _has_a_unit(self.ordered(column))]

    def names_groups(self, values: Floats) -> bool:
        """Return whether a column has at most one value in each group."""
        if self.grouping is None:
            return False
        codes, values = self.grouping.codes[known := ~np.isnan(values)], values[known]
        of_group = np.zeros(len(self.grouping.names))
        of_group[codes] = values
        return bool((of_group[codes] == values).all())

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

    def outcomes_differ(self, rows: Bools, odds: float = REAL_ODDS) -> bool:
        """Test by Fisher's exact test, since the rows that matter most all have one outcome."""
        counts = np.array(
            [np.bincount(rows, one * self.kept, 2) for one in (self.cases, self.controls)]
        ).round()
        if abs(np.diff(np.log((counts[0] + 0.5) / (counts[1] + 0.5)))[0]) <= math.log(odds):
            return False
        return bool(scipy.stats.fisher_exact(counts).pvalue < FALSE_ALARMS)

    def level_of(self, rows: Bools, column: int) -> tuple[Column, Part] | None:
        """Return the category and its level, if these cells of a column are that level's own."""
        filled = ~np.isnan(self.cells[:, column])
        for category, cells in zip(self.columns, self.cells.T, strict=True):
            if rows.sum() < LEAST_GROUP or not (category.levels or category.spans_0_to_1):
                continue
            value = np.sort(cells[rows])[rows.sum() // 2]
            level = cells == value
            least = max(NEARLY_ALL * rows.sum(), 0.7 * level[filled].sum())
            if value >= 0 and level[rows].sum() >= least:
                name = category.levels[int(value)] if category.levels else f"{value:g}"
                title = f"{category.title} {name}"
                return category, Part(level, name, title, f"With {title}", "the other rows")
        return None

    def bad_cells(
        self,
        code: str,
        column: int,
        rows: Bools,
        part: Part | None,
        claim: str,
        cause: str,
        remedy: str = CELLS_BLANKED,
    ) -> Accident:
        """claim: what is odd, as it would follow the column's name. cause: a sentence."""
        values, named, size = self.cells[:, column], self.columns[column], int(rows.sum())
        picture = _beside_the_rest(values[rows], values[~rows & ~np.isnan(values)], part)
        message = say(
            "{opening}, {column} {claim} ({rows}). {cause}",
            opening=part.opening if part else "In some rows",
            column=named.title,
            claim=claim,
            rows=counted(size, "row"),
            cause=cause,
        )
        group = part.name if part else None
        finding = Finding(code, named.name, group, size, message, picture, remedy)
        return Accident(finding, rows, column)


def _cases_and_controls(outcome: Outcome) -> tuple[Floats, Floats]:
    """Return how much of a case and of a control each row is, (n_rows,), whose ratio is the odds.

    A row whose follow-up ended at t with no event is O(t) / O(horizon) of a control, where
    O = exp(H) − 1 is the odds of an event by then, and H is Nelson and Aalen's cumulative hazard.
    So a site that was followed only briefly expects few events. Sample weights count relative to
    their own outcome's, and add up to its effective size, (Σw)² / Σw² (Kish, 1965).
    """
    positive, followed = outcome.positive, 1.0
    if outcome.follow_up is not None:
        times = outcome.follow_up.times
        moments = np.sort(times[positive])
        at_risk = len(times) - np.sort(times).searchsorted(moments)
        odds = np.expm1(np.append(0, np.cumsum(1 / at_risk)))
        followed = odds[moments.searchsorted(times, "right")] / (odds[-1] or 1)
    cases, controls = (
        outcome.weights / outcome.weights.max() * one for one in (positive, ~positive)
    )
    cases, controls = (one * one.sum() / (one @ one or 1) for one in (cases, controls))
    return cases, controls * followed


def quartile_spread(ordered: Floats) -> float:
    """Return the standard deviation of a normal variable with these values' quartiles."""
    return float(ordered[3 * len(ordered) // 4] - ordered[len(ordered) // 4]) / NORMAL_IQR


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


def _beside_the_rest(values: Floats, rest: Floats, part: Part | None) -> FindingPicture:
    """The bins are the rest's own quarters, so that no edge is anyone's value."""
    edges = np.quantile(rest, [0, 0.25, 0.5, 0.75, 1], method="lower")

    def shares(some: Floats) -> Floats:
        places = edges[:-1].searchsorted(some, "right") + (some > edges[-1])
        return np.bincount(places, minlength=6) / len(some)

    bins = ("below all", "1st quarter", "2nd quarter", "3rd quarter", "4th quarter", "above all")
    axis = "Place among the other values"
    return paired_bars("Share of values", axis, bins, part, shares(values), shares(rest))
