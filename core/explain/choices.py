"""What a patient's rule and class may be made of: the conditions on their main drivers."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.features import FeatureMap
from refclass.core.explain.candidates import RULES_A_SET, CandidateList
from refclass.core.explain.conditions import Condition

RULE_DRIVERS, CLASS_DRIVERS = 4, 6  # with more, answers change more on retraining, and gain nothing
IMPORTANCE = 2  # of a column's mean size of points, beside the patient's own; it steadies the order
CLEAR_POINTS = 0.15  # in log odds; a condition may not point against so many
CLASS_SHARES = (0.12, 0.9)  # of all patients, that a class's condition may admit
OPTIONS = 9  # for a class on one column: no condition, or one of the eight narrowest


@dataclass(frozen=True)
class Choices:
    """For a block of patients. A driver is a bit of a mask, and the main driver is bit 0."""

    met: Bools
    """(n_patients, n_conditions): which risky conditions they meet."""
    rules: Ints
    """(n_patients, n_slots): the listed rules on their drivers, by their place in the list."""
    allowed: Bools
    """The same shape: whether a rule gives their prediction, and agrees with their points."""
    options: Ints
    """(n_patients, CLASS_DRIVERS × OPTIONS): conditions that they meet. The risky ones are
    numbered first, then their opposites, and then no condition at all."""


class Chooser:
    def __init__(
        self, listed: CandidateList, features: FeatureMap, importances: Floats, shares: Floats
    ) -> None:
        """shares: of all patients, that meet each risky condition, and then each opposite."""
        risky, sparsity = listed.conditions, listed.terms.shape[-1]
        owners = [condition.column for condition in risky]
        columns = list(dict.fromkeys(owners))
        self._columns = np.array(columns)
        self._owners = np.array([columns.index(owner) for owner in owners])
        self._starts = np.flatnonzero(np.diff(self._owners, prepend=-1))
        self._importances = IMPORTANCE * importances[columns]
        self._learn_cuts(risky, features)
        self._learn_options(shares)
        self._terms = listed.terms.reshape(-1, sparsity).T.astype(np.intp)
        self._needed = listed.needed.ravel()
        firsts = self._owners[listed.terms[:, 0]].tolist()
        self._sets = {frozenset(own): place * RULES_A_SET for place, own in enumerate(firsts)}
        sizes = range(1, sparsity + 1)
        self._picks = [own for size in sizes for own in combinations(range(RULE_DRIVERS), size)]
        masks = [sum(1 << driver for driver in own) for own in self._picks]
        self.rule_masks = np.repeat(masks, RULES_A_SET)
        """(n_slots,): the drivers of each of `Choices.rules`."""

    def choices(self, cells: Floats, points: Floats, positive: bool) -> Choices:
        """cells, points: (n_patients, n_columns), of patients who all have one prediction."""
        values, points = cells.take(self._columns, axis=1), points.take(self._columns, axis=1)
        if len(self._categories):
            codes = np.fmax(values.take(self._categories, axis=1), -1).astype(np.intp)
            values[:, self._categories] = self._ranks.take(codes + self._first_ranks)
        passed = values.take(self._owners, axis=1) >= self._cuts
        met, bins = passed ^ self._falling, np.add.reduceat(passed, self._starts, axis=1)
        sizes = np.abs(points) + values * 0  # NaN for a blank, which sorts last
        ranked = (-self._importances - sizes).argsort(axis=1, kind="stable").tolist()
        sets, views = [], []
        for row in zip(ranked, sizes.tolist(), points.tolist(), bins.tolist(), strict=True):
            drivers = _drivers(*row[:3], positive)
            named = [*drivers, *[-1] * (CLASS_DRIVERS - len(drivers))]
            sets.append(
                [self._sets.get(frozenset([named[i] for i in own]), -1) for own in self._picks]
            )
            views.append([self._first_views[at] + row[3][at] if at >= 0 else -1 for at in named])
        firsts = np.array(sets).repeat(RULES_A_SET, axis=1)
        rules = firsts + np.resize(np.arange(RULES_A_SET), firsts.shape[1])
        against = np.where(met, -1, 1) * points.take(self._owners, axis=1) > CLEAR_POINTS
        starts = np.arange(0, met.size, met.shape[1])[:, None]
        counts = (met + 4 * against).take(self._terms.take(rules, axis=1) + starts).sum(axis=0)
        needed = self._needed.take(rules) * (firsts >= 0)
        allowed = (needed > 0) & (counts < 4) & ((counts >= needed) == positive)
        return Choices(met, rules, allowed, self._options.take(views, axis=0).reshape(len(met), -1))

    def _learn_cuts(self, risky: tuple[Condition, ...], features: FeatureMap) -> None:
        """A category is read as a number: how many of its nested conditions a level meets."""
        self._cuts = np.array([one.high if one.low is None else one.low for one in risky], float)
        self._falling = np.array([one.high is not None for one in risky])
        categories, first_ranks, ranks = [], [], []
        for place, start in enumerate(self._starts.tolist()):
            own = np.flatnonzero(self._owners == place).tolist()
            if known := {*risky[start].levels, *risky[start].others}:
                self._cuts[own] = np.arange(1, len(own) + 1)
                categories.append(place)
                first_ranks.append(len(ranks) + 1)
                for code in range(-1, len(features.columns[risky[start].column].levels)):
                    rank = sum(code in risky[at].levels for at in own)
                    ranks.append(rank if code in known else np.nan)
        self._categories, self._first_ranks = np.array(categories, int), np.array(first_ranks, int)
        self._ranks = np.array(ranks, float)

    def _learn_options(self, shares: Floats) -> None:
        """A *view* is a column with a value between two of its cuts. The last is of no column."""
        n_risky, options = len(self._owners), []
        self._first_views: list[int] = []
        for place in range(len(self._columns)):
            own = np.flatnonzero(self._owners == place)
            self._first_views.append(len(options))
            for passed in range(len(own) + 1):
                met = own + n_risky * ((np.arange(len(own)) < passed) == self._falling[own])
                met = met[(shares[met] >= CLASS_SHARES[0]) & (shares[met] <= CLASS_SHARES[1])]
                options.append(met[shares[met].argsort(kind="stable")][: OPTIONS - 1])
        self._options = np.full((len(options) + 1, OPTIONS), 2 * n_risky)
        for view, met in zip(self._options, options, strict=False):
            view[1 : len(met) + 1] = met


def _drivers(
    ranked: list[int], sizes: list[float], points: list[float], positive: bool
) -> list[int]:
    """Return the given columns that matter most, after two that must be among them.

    Those are the one with the most points, and the first whose points agree with the prediction.
    """
    given = [column for column in ranked if sizes[column] >= 0]
    if not given:
        return []
    main = max(given, key=sizes.__getitem__)
    agreeing = next((column for column in given if (points[column] > 0) == positive), main)
    return list(dict.fromkeys([main, agreeing, *given[:CLASS_DRIVERS]]))[:CLASS_DRIVERS]
