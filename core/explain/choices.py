"""What a patient's rule and class may be made of: the conditions on their main drivers."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, groupby

import numpy as np

from refclass.core.data.arrays import Floats, Ints
from refclass.core.explain.candidates import RULES_A_SET, CandidateList

RULE_DRIVERS, CLASS_DRIVERS = 4, 6  # with more, answers change more on retraining, and gain little
IMPORTANCE = 2  # of a column's mean size of points, beside the patient's own; it steadies the order
LEAST_DRIVER = 0.25  # of that part of the first driver's size; a column with less hardly matters
CLEAR_POINTS = (-0.15, 0.15)  # in log odds; a condition may not point against so many
CLASS_SHARES = (0.12, 0.9)  # of all patients, that a class's condition may admit
OPTIONS = 7  # for a class on one column: no condition, or one of the six narrowest
VETO = {True: -4, False: 4}  # among the conditions met, it gives any rule the other prediction


@dataclass(slots=True)
class Choices:
    """For a block of patients. A driver is a bit of a mask, and the main driver is bit 0."""

    rules: Ints
    """(n_patients, n_slots): the listed rules on their drivers, by their place in the list."""
    masks: Ints
    """The same shape: each rule's drivers. 0 if it gives the other prediction, or goes against
    the patient's points."""
    options: Ints
    """(n_patients, CLASS_DRIVERS × OPTIONS): the numbers of conditions that they meet, or 0."""


@dataclass(frozen=True)
class _Value:
    """One level of a column, or all its values between two cuts, which meet the same conditions."""

    column: int
    numbers: slice
    """Of the column's risky conditions."""
    tallies: dict[bool, Ints]
    """By the prediction, and then by whether the column's points are clearly below 0, near 0 or
    clearly above: 1 for each of those that is met, or a veto if it goes against the points."""
    options: list[int]


class Chooser:
    def __init__(self, listed: CandidateList, importances: Floats, shares: Floats) -> None:
        """shares: of all patients, that meet each of the list's `numbered` conditions."""
        self._listed, self._columns, self._values = listed, [], []
        risky = range(1, len(listed.conditions) + 1)
        for column, numbers in groupby(risky, lambda number: listed.numbered[number].column):
            self._columns.append(column)
            self._values.append(_Values(listed, list(numbers), shares))
        self._importances = IMPORTANCE * importances[self._columns]
        self._sets = {
            frozenset(listed.numbered[number].column for number in first_rule): place
            for place, first_rule in enumerate(listed.terms[:-1, 0].tolist())
        }
        masks = map(sum, self._subsets([1 << driver for driver in range(RULE_DRIVERS)]))
        self._masks = np.repeat(list(masks), RULES_A_SET)

    def choices(self, cells: Floats, points: Floats, positive: bool) -> Choices:
        """cells, points: (n_patients, n_columns), of patients who all have one prediction."""
        listed, sets, options = self._listed, [], []
        tallies = np.full((len(cells), 1 + len(listed.conditions)), VETO[positive], np.int8)
        for row, drivers in enumerate(self._drivers(cells, points, positive)):
            for value in drivers[:RULE_DRIVERS]:
                sign = bisect_right(CLEAR_POINTS, points.item(row, value.column))
                tallies[row, value.numbers] = value.tallies[positive][sign]
            columns = [value.column for value in drivers] + [-1] * RULE_DRIVERS
            subsets = self._subsets(columns[:RULE_DRIVERS])
            sets.append([self._sets.get(frozenset(own), -1) for own in subsets])  # −1 is empty
            met = [number for value in drivers for number in value.options]
            options.append(met + [0] * (CLASS_DRIVERS * OPTIONS - len(met)))
        rules = np.add.outer(np.array(sets) * RULES_A_SET, np.arange(RULES_A_SET))
        rules = rules.reshape(len(cells), -1)
        counts = np.add.reduce(tallies.take(flat(listed.flat_terms.take(rules, axis=1), tallies)))
        agree = (counts >= listed.needed.take(rules)) == positive
        return Choices(rules, self._masks * agree, np.array(options))

    def _subsets(self, drivers: list[int]) -> list[tuple[int, ...]]:
        sizes = range(1, len(self._listed.flat_terms) + 1)
        return [own for size in sizes for own in combinations(drivers, size)]

    def _drivers(self, cells: Floats, points: Floats, positive: bool) -> Iterator[list[_Value]]:
        """Yield each patient's values in the given columns that matter most.

        Two come first: the one with the most points, and the first that agrees with the prediction.
        """
        cells, points = cells.take(self._columns, axis=1), points.take(self._columns, axis=1)
        sizes = np.where(np.isnan(cells), -1, self._importances + np.abs(points))
        rows = (-sizes).argsort(kind="stable").tolist(), sizes.tolist(), points.tolist()
        for row, (ranked, size, earned) in enumerate(zip(*rows, strict=True)):
            least = LEAST_DRIVER * self._importances.item(ranked[0])
            given = [at for at in ranked if size[at] >= least]
            main = sorted(given, key=[*map(abs, earned)].__getitem__, reverse=True)[:1]
            agreeing = [at for at in given if (earned[at] > 0) == positive][:1]
            order = dict.fromkeys(main + agreeing + given[:CLASS_DRIVERS])
            found = (self._values[at].of(cells.item(row, at)) for at in order)
            yield [value for value in found if value][:CLASS_DRIVERS]


class _Values:
    """Of one column."""

    def __init__(self, listed: CandidateList, numbers: list[int], shares: Floats) -> None:
        """numbers: of its risky conditions."""
        risky = [listed.numbered[number] for number in numbers]
        either_side = numbers + [number + len(listed.conditions) for number in numbers]
        usable = [at for at in either_side if CLASS_SHARES[0] <= shares[at] <= CLASS_SHARES[1]]
        usable.sort(key=shares.__getitem__)
        self._cuts = sorted(end for one in risky for end in (one.low, one.high) if end is not None)
        self._values: dict[float, _Value] = {}
        for cell in [-math.inf, *self._cuts] if self._cuts else risky[0].levels + risky[0].others:
            met = np.array([one.admits(cell) for one in risky], np.int8)
            against = np.array([met, 0 * met, 1 - met])
            options = [0, *(at for at in usable if listed.numbered[at].admits(cell))]
            self._values[self._key(cell)] = _Value(
                risky[0].column,
                slice(numbers[0], numbers[-1] + 1),
                {positive: met + veto * against for positive, veto in VETO.items()},
                (options + [0] * OPTIONS)[:OPTIONS],
            )

    def of(self, cell: float) -> _Value | None:
        """None for a level that is too rare to be named."""
        return self._values.get(self._key(cell))

    def _key(self, cell: float) -> float:
        return bisect_right(self._cuts, cell) if self._cuts else cell


def flat(places: Ints, table: np.ndarray) -> Ints:
    """Return places within each row of a table as places in all of it, for a quick `take`."""
    if len(table) == 1:
        return places
    return places + np.arange(0, table.size, table.shape[1])[:, None]
