"""Conditions, such as `nodes ≥ 4`: the plain tests that rules, classes and charts are made of."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np

from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.columns import SELDOM_MISSING, Column
from refclass.core.data.features import FeatureMap
from refclass.core.data.outcome import Outcome
from refclass.core.data.people import LEAST_PATIENTS
from refclass.core.linear.halfspace import Coefficient, Term
from refclass.core.present.figures import number

PERCENTILES = np.array([0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95])
LEEWAY = 0.04  # of the rows; a cut may lie this far from its percentile, to be a round number
FEW_VALUES = 8  # a column with no more is cut between each two
MOST_LEVELS = 3  # on the shorter side of a category's cut
MOST_ROWS = 8192  # they place a percentile well within the leeway


@dataclass(frozen=True)
class Condition:
    """Met by a number with low ≤ value < high, or by one of some levels. A blank meets none."""

    column: int
    low: float | None = None
    high: float | None = None
    levels: tuple[int, ...] = ()
    """A category's codes, in rising order."""
    others: tuple[int, ...] = ()
    """Its other codes. A level of under five patients is in neither, and so is never named."""
    whole: bool = False
    """Whether the column held only whole numbers, so that "< 1" can read "is 0"."""

    def met_by(self, cells: Floats) -> Bools:
        """Return which rows of cells, (..., n_columns), meet it."""
        values = cells[..., self.column]
        if self.low is not None:
            return values >= self.low
        return np.isin(values, self.levels) if self.high is None else values < self.high

    def admits(self, value: float) -> bool:
        """Return whether one cell of its column meets it."""
        if self.low is not None:
            return value >= self.low
        return value in self.levels if self.high is None else value < self.high

    def opposite(self) -> "Condition":
        """Return the condition that the column's other values meet."""
        return Condition(self.column, self.high, self.low, self.others, self.levels, self.whole)

    def widened(self, features: FeatureMap) -> "Condition":
        """Return it with the rare levels too, if its words then name only its other levels."""
        column = features.columns[self.column]
        rest = tuple(code for code in range(len(column.levels)) if code not in self.others)
        wider = replace(self, levels=rest)
        return wider if self.levels and wider._named(column)[1] else self

    def text(self, features: FeatureMap, in_class: bool = False) -> str:
        """Return "stage ≥ 3" or "histology is unfavourable", or words to follow "Patients with"."""
        column = features.columns[self.column]
        words = self._words(column)
        if not self.levels and self._only_value(column) is None:
            return f"{column.title} {words}"
        if in_class and self.levels:
            named, excluded = self._named(column)
            verb = "other than" if excluded else "among" if len(named) > 1 else "="
            return f"{column.title} {verb} {_listed(named)}"
        return f"{column.title} {'=' if in_class else 'is'} {words}"

    def coefficient(self, features: FeatureMap) -> Coefficient:
        """Return it as a term of a halfspace, worth 1 when it is met."""
        column = features.columns[self.column]
        levels = tuple(column.levels[code] for code in self.levels) or None
        words = self._words(column)
        return Coefficient(
            column.name, "level", words, 1.0, 0.0, low=self.low, high=self.high, levels=levels
        )

    def term(self, features: FeatureMap, met: bool) -> Term:
        """Return it beside a patient."""
        own, value = vars(self.coefficient(features)), float(met)
        return Term(**own, value=value, imputed=False, contribution=value)

    def _words(self, column: Column) -> str:
        if self.levels:
            named, excluded = self._named(column)
            verbs = ("", "not ") if len(named) == 1 else ("one of ", "none of ")
            return verbs[excluded] + _listed(named)
        unit = "%" if column.unit == "%" else f" {column.unit}" if column.unit else ""
        if (only := self._only_value(column)) is not None:
            return f"{number(only, 15)}{unit}"
        sign, end = ("<", self.high) if self.low is None else ("≥", self.low)
        return f"{sign} {number(end or 0, 15)}{unit}"

    def _only_value(self, column: Column) -> float | None:
        """The value of a two-valued code such as 0 or 1, or the 0 of a count."""
        if not self.whole or column.low is None or column.high is None:
            return None
        if column.high - column.low == 1:
            return column.low if self.low is None else column.high
        return 0 if column.low == 0 and self.high == 1 else None

    def _named(self, column: Column) -> tuple[list[str], bool]:
        """Return the shorter list of levels, and whether it is of those that do not meet it.

        A reader would take "is not coma" to hold of a blank, so common blanks are listed too.
        """
        levels, others = ([column.levels[at] for at in side] for side in (self.levels, self.others))
        others += ["blank"] * (column.missing_share >= SELDOM_MISSING)
        return (others, True) if len(levels) > len(others) else (levels, False)


def _listed(levels: list[str]) -> str:
    return levels[0] if len(levels) == 1 else f"({', '.join(levels)})"


def learn_conditions(
    features: FeatureMap, cells: Floats, points: Floats, outcome: Outcome
) -> tuple[Condition, ...]:
    """Return the risky side of each cut: the side whose rows have more points on average.

    cells, points: (n_rows, n_columns); `MOST_ROWS` rows are enough. The columns come in the order
    of their names. Each side of a cut has five patients or more.
    """
    found: list[Condition] = []
    for index in features.by_name.tolist():
        rows = np.flatnonzero((outcome.weights > 0) & ~np.isnan(cells[:, index]))
        column = features.columns[index]
        if column.type == "category":
            rows = rows[_of_common_levels(cells[rows, index], outcome.patient_codes[rows])]
        values, codes = np.unique(cells[rows, index], return_inverse=True)
        if len(values) < 2:
            continue
        weights = np.bincount(codes, outcome.weights[rows]).astype(float)
        earned = np.bincount(codes, outcome.weights[rows] * points[rows, index]).astype(float)
        if column.type == "category":
            order = np.argsort(earned / weights, kind="stable")
            values, weights, earned = values[order], weights[order], earned[order]
            codes = np.argsort(order)[codes]
        patients = None if outcome.patients is None else outcome.patients[rows]
        gaps = _allowed_gaps(codes, patients)
        if column.type == "category":
            found += _level_cuts(index, values.astype(int).tolist(), gaps)
        else:
            found += _number_cuts(index, values, weights, earned, gaps)
    return tuple(found)


def _of_common_levels(codes: Floats, patients: Ints) -> Bools:
    """Return which rows have a level that training saw in five patients or more."""
    base = int(patients.max(initial=0)) + 1
    seen = np.unique((codes.astype(int) + 1) * base + patients) // base
    return (np.bincount(seen) >= LEAST_PATIENTS)[codes.astype(int) + 1] & (codes >= 0)


def _allowed_gaps(codes: Ints, patients: Ints | None) -> range:
    """Return the gaps with five patients on each side. Gap k lies between codes k and k + 1."""
    lowest, highest = codes, codes
    if patients is not None:
        patients = np.unique(patients, return_inverse=True)[1]
        lowest, highest = (
            np.full(patients.max() + 1, codes.max()),
            np.zeros(patients.max() + 1, int),
        )
        np.minimum.at(lowest, patients, codes)
        np.maximum.at(highest, patients, codes)
    if len(lowest) < LEAST_PATIENTS:
        return range(0)
    return range(np.sort(lowest)[LEAST_PATIENTS - 1], np.sort(highest)[-LEAST_PATIENTS])


def _level_cuts(column: int, ranked: list[int], gaps: range) -> Iterator[Condition]:
    """ranked: the levels that occur, from the fewest points to the most."""
    for gap in gaps:
        safe, risky = (tuple(sorted(side)) for side in (ranked[: gap + 1], ranked[gap + 1 :]))
        if min(len(safe), len(risky)) <= MOST_LEVELS:
            yield Condition(column, levels=risky, others=safe)


def _number_cuts(
    column: int, values: Floats, weights: Floats, earned: Floats, gaps: range
) -> Iterator[Condition]:
    """values: distinct and rising, each with its rows' weight and their weighted points."""
    if not gaps:
        return
    shares, whole = weights.cumsum() / weights.sum(), bool((values == np.floor(values)).all())
    if len(values) <= FEW_VALUES:
        spans = [(gap, gap, gap) for gap in gaps]
    else:
        allowed = shares[gaps.start : gaps.stop]
        nearest = np.abs(allowed - PERCENTILES[:, None]).argmin(axis=1)
        leeway = np.minimum(LEEWAY, np.minimum(PERCENTILES, 1 - PERCENTILES) / 2)
        first = np.minimum(allowed.searchsorted(PERCENTILES - leeway), nearest)
        last = np.maximum(allowed.searchsorted(PERCENTILES + leeway, "right") - 1, nearest)
        spans = (np.column_stack([first, nearest, last]) + gaps.start).tolist()
    cuts = (_roundest(*values[[start, near + 1, end + 1]].tolist()) for start, near, end in spans)
    surplus = (earned - weights * earned.sum() / weights.sum()).cumsum()
    for gap, cut in sorted({int(values.searchsorted(cut)) - 1: cut for cut in cuts}.items()):
        low, high = (cut, None) if surplus[gap] <= 0 else (None, cut)
        yield Condition(column, low, high, whole=whole)


def _roundest(above: float, near: float, at_most: float) -> float:
    """Return the roundest number in (above, at_most]: a multiple of the largest step that fits.

    The steps are 1 and 5 times a power of ten. Of several multiples, the nearest to `near` wins.
    """
    if above < 0 <= at_most:
        return 0.0
    start, aim, end = (Decimal(repr(value)) for value in (above, near, at_most))
    step = Decimal(10) ** max(start.adjusted(), end.adjusted())
    while True:
        for size in (5 * step, step):
            first, last = math.floor(start / size) + 1, math.floor(end / size)
            if first <= last:
                return float(min(max(round(aim / size), first), last) * size)
        step /= 10
