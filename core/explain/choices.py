"""What a patient's rule and class may be made of: the conditions on their main drivers."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np

from refclass.core.data.arrays import Floats, Ints
from refclass.core.explain.candidates import RULES_A_SET, CandidateList
from refclass.core.explain.conditions import Condition

RULE_DRIVERS, CLASS_DRIVERS = 4, 6  # with more, answers change more on retraining, and gain little
IMPORTANCE = 2  # of a column's mean size of points, beside the patient's own; it steadies the order
LEAST_DRIVER = 0.25  # of that part of the first driver's size; a column with less hardly matters
CLEAR_POINTS = (-0.15, 0.15)  # in log odds; a condition may not point against so many
CLASS_SHARES = (0.12, 0.9)  # of all patients, that a class's condition may admit
OPTIONS = 7  # for a class on one column: no condition, or one of the six narrowest
AGAINST = 4  # more than a rule has terms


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


class Chooser:
    """A *view* is a column with one level, or with a value between two cuts. View 0 is of none."""

    def __init__(self, listed: CandidateList, importances: Floats, shares: Floats) -> None:
        """shares: of all patients, that meet each of the list's `numbered` conditions."""
        owned: dict[int, dict[int, Condition]] = {}
        for number, condition in listed.numbered.items():
            owned.setdefault(condition.column, {})[number] = condition
        self._importances, self._width = IMPORTANCE * importances, 1 + len(listed.numbered)
        self._views: dict[int, tuple[list[float], dict[float, int]]] = {}
        views: list[dict[int, bool]] = [{}]
        for column, own in owned.items():
            cuts, values = _telling_values([*own.values()])
            keys = range(len(values)) if cuts else values
            self._views[column] = cuts, {key: view for view, key in enumerate(keys, len(views))}
            views += [{at: one.admits(value) for at, one in own.items()} for value in values]
        self._options = _padded([_options(view, shares) for view in views], OPTIONS)
        self._numbers = _padded([[*view] for view in views], 1 + max(map(len, views)))
        met = _padded([[*view.values()] for view in views], self._numbers.shape[1])
        # By a driver's points: clearly below 0, near 0, or clearly above. Number 0 bars a rule.
        against = np.array([met, np.zeros_like(met), 1 - met]) | (self._numbers == 0)
        self._counts = [(met + by * against).astype(np.int8) for by in (AGAINST, -AGAINST)]
        self._terms, self._needed = listed.flat_terms, listed.needed.ravel()
        firsts = enumerate(listed.terms[:-1, 0].tolist())
        self._sets = {sum({1 << listed.numbered[n].column for n in own}): at for at, own in firsts}
        self._sizes, self._slots = range(1, len(self._terms) + 1), np.arange(RULES_A_SET)
        self._masks = np.repeat(self._subsets([*range(RULE_DRIVERS)]), RULES_A_SET)

    def choices(self, cells: Floats, points: Floats, positive: bool) -> Choices:
        """cells, points: (n_patients, n_columns), of patients who all have one prediction."""
        sizes, spare = self._importances + np.abs(points), [cells.shape[1]] * RULE_DRIVERS
        table, sets, views, signs = (
            ((-sizes).argsort(kind="stable"), sizes, cells, points),
            [],
            [],
            [],
        )
        for ranked, size, values, earned in zip(*map(np.ndarray.tolist, table), strict=True):
            drivers = self._drivers(ranked, size, values, earned, positive)
            none = [0] * (CLASS_DRIVERS - len(drivers))
            sets += [self._sets.get(own, -1) for own in self._subsets([*drivers, *spare])]
            views += [*drivers.values(), *none]
            signs += [*(bisect_right(CLEAR_POINTS, earned[at]) for at in drivers), *none]
        shape, seen = (len(cells), -1), np.array(views)
        rules = np.add.outer(np.array(sets) * RULES_A_SET, self._slots).reshape(shape)
        counts = np.zeros((len(cells), self._width), np.int8)
        numbers = flat(self._numbers.take(seen, axis=0).reshape(shape), counts)
        counts.put(numbers, self._counts[positive][signs, seen])
        met = np.add.reduce(counts.take(flat(self._terms.take(rules, axis=1), counts)))
        masks = self._masks * ((met >= self._needed.take(rules)) == positive)
        return Choices(rules, masks, self._options.take(seen, axis=0).reshape(shape))

    def _subsets(self, drivers: list[int]) -> list[int]:
        bits = [1 << driver for driver in drivers[:RULE_DRIVERS]]
        return [sum(own) for size in self._sizes for own in combinations(bits, size)]

    def _drivers(
        self,
        ranked: list[int],
        sizes: list[float],
        values: list[float],
        points: list[float],
        positive: bool,
    ) -> dict[int, int]:
        """Return the given columns that matter most, each with its view.

        Two come first: the one with the most points, and the first that agrees with the prediction.
        """
        given = [at for at in ranked if values[at] == values[at] and at in self._views]
        least, drivers = LEAST_DRIVER * self._importances.item(given[0]) if given else 0, {}
        given = given[: bisect_right(given, -least, key=lambda at: -sizes[at])]
        main = sorted(given, key=[*map(abs, points)].__getitem__, reverse=True)[:1]
        agreeing = islice((at for at in given if (points[at] > 0) == positive), 1)
        for at in dict.fromkeys([*main, *agreeing, *given[:CLASS_DRIVERS]]):
            cuts, views = self._views[at]
            view = views.get(bisect_right(cuts, values[at]) if cuts else values[at])
            if view and len(drivers) < CLASS_DRIVERS:
                drivers[at] = view
        return drivers


def flat(places: Ints, table: np.ndarray) -> Ints:
    """Return places within each row of a table as places in all of it, for a quick `take`."""
    if len(table) == 1:
        return places
    return places + np.arange(0, table.size, table.shape[1])[:, None]


def _options(view: dict[int, bool], shares: Floats) -> list[int]:
    usable = [at for at in view if view[at] and CLASS_SHARES[0] <= shares[at] <= CLASS_SHARES[1]]
    return [0, *sorted(usable, key=shares.__getitem__)][:OPTIONS]


def _padded(rows: Sequence[Sequence[int]], width: int) -> Ints:
    return np.array([[*row, *[0] * (width - len(row))] for row in rows])


def _telling_values(conditions: list[Condition]) -> tuple[list[float], list[float]]:
    """Return a number's cuts, and a value for each view. conditions: both sides of each cut."""
    if cuts := sorted(one.low for one in conditions if one.low is not None):
        return cuts, [-math.inf, *cuts]
    return [], [*conditions[0].levels, *conditions[0].others]
