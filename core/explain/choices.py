"""What a patient's rule and class may be made of: the conditions on their main drivers."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np

from refclass.core.data.arrays import Floats, Ints
from refclass.core.explain.candidates import RULES_A_SET, CandidateList
from refclass.core.explain.conditions import Condition

RULE_DRIVERS, CLASS_DRIVERS = 4, 6  # with more, answers change more on retraining, and gain little
IMPORTANCE = 2  # of a column's mean size of points, beside the patient's own; it steadies the order
LEAST_DRIVER = 0.25  # of that part of the first driver's size; a column with less hardly matters
CLEAR_POINTS = 0.15  # in log odds; a condition may not point against so many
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
        owned: dict[int, list[int]] = {}
        for place, condition in listed.numbered.items():
            owned.setdefault(condition.column, []).append(place)
        self._columns, self._importances = np.array([*owned]), IMPORTANCE * importances[[*owned]]
        self._cuts: list[list[float] | None] = []
        self._views: list[dict[float, int]] = []
        views: list[list[int]] = [[]]
        for places in owned.values():
            cuts, values = _telling_values([listed.numbered[place] for place in places])
            self._cuts.append(cuts)
            self._views.append({})
            for index, value in enumerate(values):
                self._views[-1][index if cuts else value] = len(views)
                views.append([at for at in places if listed.numbered[at].admits(value)])
        self._options = np.zeros((len(views), OPTIONS), np.intp)
        width = max(map(len, views))
        self._met = np.array([met + [0] * (width - len(met)) for met in views])
        for options, met in zip(self._options, views, strict=True):
            usable = [at for at in met if CLASS_SHARES[0] <= shares[at] <= CLASS_SHARES[1]]
            narrowest = sorted(usable, key=shares.__getitem__)[: OPTIONS - 1]
            options[1 : len(narrowest) + 1] = narrowest
        places = {column: place for place, column in enumerate(owned)}
        self._owners = np.array([0, *(places[one.column] for one in listed.numbered.values())])
        self._terms, self._needed = listed.flat_terms, listed.needed.ravel()
        firsts = self._owners[self._terms[:, :-RULES_A_SET:RULES_A_SET]].T.tolist()
        self._sets = {sum(1 << at for at in {*own}): place for place, own in enumerate(firsts)}
        self._sizes, self._slots = range(1, len(self._terms) + 1), np.arange(RULES_A_SET)
        self._masks = np.repeat(self._subsets([*range(RULE_DRIVERS)]), RULES_A_SET)

    def choices(self, cells: Floats, points: Floats, positive: bool) -> Choices:
        """cells, points: (n_patients, n_columns), of patients who all have one prediction."""
        values, points = cells.take(self._columns, axis=1), points.take(self._columns, axis=1)
        sizes = self._importances + np.abs(points)
        ranked, sets, views = (-sizes).argsort(kind="stable"), [], []
        for row in zip(*(part.tolist() for part in (ranked, sizes, values, points)), strict=True):
            drivers, spare = self._drivers(*row, positive), [len(self._views)] * RULE_DRIVERS
            subsets = self._subsets([*drivers, *spare][:RULE_DRIVERS])
            sets.append([self._sets.get(own, -1) for own in subsets])
            views.append([*drivers.values(), *[0] * (CLASS_DRIVERS - len(drivers))])
        rules = (np.array(sets)[..., None] * RULES_A_SET + self._slots).reshape(len(sets), -1)
        met, seen = np.zeros((len(sets), len(self._owners)), np.intp), np.array(views)
        starts = np.arange(0, met.size, met.shape[1])[:, None]
        met.put(self._met.take(seen, axis=0) + starts[..., None], 1)
        against = points.take(self._owners, axis=1) * (1 - 2 * met) > CLEAR_POINTS
        met += against * (-AGAINST if positive else AGAINST)
        counts = np.add.reduce(met.take(self._terms.take(rules, axis=1) + starts))
        needed = self._needed.take(rules)
        allowed = ((counts >= needed) == positive) & (needed > 0)
        options = self._options.take(seen, axis=0).reshape(len(sets), -1)
        return Choices(rules, self._masks * allowed, options)

    def _subsets(self, drivers: list[int]) -> list[int]:
        bits = [1 << driver for driver in drivers]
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
        given = [at for at in ranked if values[at] == values[at]]
        least, drivers = LEAST_DRIVER * self._importances.item(given[0]) if given else 0, {}
        given = [at for at in given if sizes[at] >= least]
        main = sorted(given, key=lambda at: -abs(points[at]))[:1]
        agreeing = islice((at for at in given if (points[at] > 0) == positive), 1)
        for at in *main, *agreeing, *given[:CLASS_DRIVERS]:
            cuts = self._cuts[at]
            if view := self._views[at].get(bisect_right(cuts, values[at]) if cuts else values[at]):
                drivers[at] = view
        return dict(islice(drivers.items(), CLASS_DRIVERS))


def _telling_values(conditions: list[Condition]) -> tuple[list[float] | None, list[float]]:
    """Return a number's cuts, and a value for each view. conditions: both sides of each cut."""
    if cuts := sorted(one.low for one in conditions if one.low is not None):
        return cuts, [-math.inf, *cuts]
    return None, [*conditions[0].levels, *conditions[0].others]
