"""Algorithms 1 to 3, for a block of patients: a class for each good rule, and the best pair.

A class is a halfspace over the conditions that the patient meets. Its weights w stay at 0 or more,
which keeps the patient inside, and its members are the rows that meet each condition with weight.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from refclass.core.additive.risk import Risk
from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.explain.candidates import CandidateList, alerted, pack_conditions
from refclass.core.explain.choices import (
    CLASS_DRIVERS,
    CLASS_SHARES,
    OPTIONS,
    Choices,
    Chooser,
    flat,
)
from refclass.core.explain.costs import BARRED, DISTANCE, PENALTIES, Costs
from refclass.core.explain.pairs import Clause, Pair
from refclass.core.explain.strata import Strata, Words, totals

STEPS, STEP_SIZE = 1, 1.0  # a second step measures no better
MOST_CLASS_TERMS = 3
SHORTLIST = 20  # of a patient's rules, the best on the whole table, are tried with each condition
DESCENTS = 6  # the best of those are descended for
BLOCK_WORDS = 320  # patients × strata at a time, so that their bits stay in the processor's cache
REACH = 0.8  # of the way from the mean risk to the most that a rule reaches; see `_within_reach`
LEAST_ALERTED = 0.04  # of all patients; a rule's mean risk among fewer is luck
DRIVER_MASKS = np.repeat(1 << np.arange(CLASS_DRIVERS), OPTIONS)

Iterates = Iterable[tuple[float, int, list[int]]]
"""Each patient's least cost, with its rule and the conditions of its class."""


@dataclass(frozen=True)
class SearchOptions:
    sparsity: int
    class_terms: int | None
    step_sizes: tuple[float, ...]


@dataclass(slots=True)
class _Descents:
    """Each is of one rule for one patient. A patient's are side by side."""

    rules: Ints
    sides: Words
    """(n_strata, n_descents): the rows on the patient's side of the rule."""
    options: Ints
    """(n_descents, n_options): the conditions that the class may use."""
    masks: Ints
    """The same shape: the drivers of the rule with each, as an index of `PENALTIES`."""
    firsts: Ints
    """(n_descents, 1): the option to start from."""


class PairSearch:
    """Its arrays are small, so its time goes by the number of numpy calls, which a block shares."""

    def __init__(
        self,
        listed: CandidateList,
        options: SearchOptions,
        risk: Risk,
        cells: Floats,
        strata: Strata,
        threshold: float,
        n_patients: int,
    ) -> None:
        """cells: (n_rows, n_columns), of which the strata are a sample."""
        self._listed, self._step_sizes = listed, options.step_sizes
        self._bits = pack_conditions(listed.numbered.values(), strata, cells)
        tallies = strata.exact(np.array([strata.shares, strata.shares * strata.risks]))
        self._chooser = Chooser(listed, risk.importances, totals(tallies, self._bits)[0])
        everyone, alerts = self._bits[:, :1], self._alerted(np.arange(listed.needed.size))
        threshold = _within_reach(threshold, *totals(tallies, np.hstack([everyone, alerts])))
        baseline = risk.additive.rival_risks(risk.locate(cells[strata.rows])) >= threshold
        self._marks = np.array([everyone, strata.pack(baseline[None]), everyone])
        self._costs = [Costs(strata, threshold, side, n_patients) for side in (False, True)]
        marked = np.concatenate(self._marks[:2] & self._bits)
        self._singles = [totals(own.of_class, marked) for own in self._costs]
        sides = zip(self._costs, (everyone & ~alerts, alerts), self._singles, strict=True)
        self._whole = np.array(
            [own.shared(totals(own.of_side, side) + sums[:, :1]) for own, side, sums in sides]
        )
        most_terms = min(options.class_terms or MOST_CLASS_TERMS, MOST_CLASS_TERMS)
        self._subsets = np.array([*product((0, 1), repeat=most_terms)][1:]).T

    def find(
        self, cells: Floats, points: Floats, risks: Floats, positive: bool
    ) -> Iterator[list[Pair]]:
        """Yield each patient's best pair, and then their best rule for everyone.

        The patients all have one prediction. The list is empty if no rule gives it to them.
        """
        scaled = (DISTANCE * risks).astype(np.float32)[:, None]
        size = BLOCK_WORDS // len(self._bits)
        for start in range(0, len(cells), size):
            block, own = slice(start, start + size), scaled[start : start + size]
            choices = self._chooser.choices(cells[block], points[block], positive)
            shortlist = self._shortlist(choices, own, positive)
            descents, starts = self._start(shortlist, own, positive)
            iterates = starts, *self._descend(descents, own, self._costs[positive])
            for rule, *found in zip(shortlist.rules[:, 0].tolist(), *iterates, strict=True):
                cost, best, numbers = min(found)
                yield [self._pair(best, *numbers), self._pair(rule)] if cost < BARRED / 2 else []

    def _shortlist(self, choices: Choices, risks: Floats, positive: bool) -> Choices:
        prices, means = self._whole[int(positive)].take(choices.rules, axis=1)
        prices = np.where(choices.masks, prices + np.abs(means - risks), np.inf)
        slots = flat(prices.argsort(kind="stable")[:, :SHORTLIST], prices)
        return Choices(choices.rules.take(slots), choices.masks.take(slots), choices.options)

    def _start(self, choices: Choices, risks: Floats, positive: bool) -> tuple[_Descents, Iterates]:
        """Start each rule from the single condition, or none, with which it costs least."""
        costs, rules, options = self._costs[positive], choices.rules, choices.options
        sides = self._alerted(rules) if positive else ~self._alerted(rules)
        sums = totals(costs.of_side, sides[..., None] & self._bits.take(options[:, None], axis=1))
        sums += self._singles[positive].take(options[:, None], axis=1)
        masks = (choices.masks << CLASS_DRIVERS)[..., None] + DRIVER_MASKS * (options[:, None] > 0)
        masks = masks.reshape(rules.size, -1)
        prices = costs.of(sums, masks, risks).reshape(masks.shape)
        firsts = prices.argmin(axis=1, keepdims=True)
        least = prices.take(flat(firsts, prices)).reshape(rules.shape)
        kept = flat(least.argsort(kind="stable")[:, :DESCENTS], least)
        every, best = kept.ravel(), kept[:, 0]
        descents = _Descents(
            rules.take(every),
            sides.reshape(len(sides), -1).take(every, axis=1),
            options.repeat(kept.shape[1], axis=0),
            masks.take(every, axis=0),
            firsts.take(every, axis=0),
        )
        classes = options.take(flat(firsts.take(best, axis=0), options))
        return descents, _iterates(least.take(best), rules.take(best), classes)

    def _descend(self, descents: _Descents, risks: Floats, costs: Costs) -> Iterator[Iterates]:
        """Algorithm 2: w ← project(w − step size × g / max |g|). Yield the best after each step.

        The subsets of the conditions that have weight are priced too, as shorter classes.
        """
        options, masks = descents.options, descents.masks
        marks = self._marks.repeat(len(options), axis=2)[..., None]
        marks[2, ..., 0] = descents.sides
        bits, support = self._bits.take(options, axis=1), flat(descents.firsts, options)
        usable, first = PENALTIES.take(masks) < BARRED, options.take(support)
        weights, members = (first > 0).astype(np.float32), self._bits.take(first, axis=1)
        rule_masks = masks[:, :1]
        for step, size in enumerate(self._step_sizes, 1):
            moved = size * _downhill(costs, (members & marks) & bits, usable)
            moved.put(support, moved.take(support) + weights)
            support = _project(moved, len(self._subsets))
            tried = options.take(support)[..., None] * self._subsets
            inside = np.bitwise_and.reduce(self._bits.take(tried, axis=1), axis=2)
            named = (masks.take(support) - rule_masks) @ self._subsets + rule_masks
            sums = totals(costs.values, (inside & marks).reshape(-1, *named.shape))
            prices = costs.of(sums, named, risks)
            best = flat(prices.argmin(axis=1, keepdims=True), prices).ravel()
            rows, subsets = np.divmod(best, named.shape[1])
            yield _iterates(prices.take(best), descents.rules.take(rows), tried[rows, :, subsets])
            if step < len(self._step_sizes):
                weights, members = moved.take(support), inside[..., -1:]

    def _alerted(self, rules: Ints) -> Words:
        listed = self._listed
        return alerted(self._bits, listed.flat_terms.take(rules, axis=1), listed.needed.take(rules))

    def _pair(self, rule: int, *numbers: int) -> Pair:
        members = (self._listed.numbered[number] for number in sorted(numbers) if number)
        return Pair(self._listed.rule(rule), Clause(tuple(members)))


def _iterates(costs: Floats, rules: Ints, classes: Ints) -> Iterates:
    return zip(costs.tolist(), rules.tolist(), classes.tolist(), strict=True)


def _downhill(costs: Costs, sets: Words, usable: Bools) -> Floats:
    """Return −g / max |g|: g = Σ over members of (loss − mean loss) × each standardised condition.

    sets: (3, n_strata, n_descents, n_options), the marked members who meet each condition.
    """
    sizes, losses = totals(costs.of_gradient, sets.reshape(-1, *usable.shape))
    inside = sizes / (sizes[:, :1] + 1e-9)
    slopes = (inside * losses[:, :1] - losses) / np.sqrt(inside * (1 - inside) + 1e-3)
    slopes *= usable & (sizes >= CLASS_SHARES[0])
    return np.asarray(slopes / (np.maximum.reduce(np.abs(slopes), 1, keepdims=True) + 1e-20))


def _project(weights: Floats, most: int) -> Ints:
    """Return the flat places of each row's largest weights above 0, one a column.

    A column's first option is no condition, with a weight of 0, so it wins where none is above.
    """
    columns = weights.reshape(-1, OPTIONS)
    places = flat(columns.argmax(axis=1, keepdims=True), columns).reshape(len(weights), -1)
    return places.take(flat((-weights.take(places)).argsort(kind="stable")[:, :most], places))


def _within_reach(threshold: float, shares: Floats, risks: Floats) -> float:
    """Return the threshold at which to judge rules: the model's own, if some rule reaches it.

    Beyond the reach of all, the best rule would be the one that alerts least, on any columns.
    shares, risks: the sums over everyone, and then over those on whom each rule alerts.
    """
    mean = float(risks[0])
    highest = float(np.max(risks / np.maximum(shares, LEAST_ALERTED)))
    calm = np.maximum(1 - shares, LEAST_ALERTED)
    lowest = float(np.min(1 - (1 - shares - mean + risks) / calm, initial=mean))
    low, high = (mean + REACH * (end - mean) for end in (lowest, highest))
    return min(max(min(max(threshold, low), high), 1e-6), 1 - 1e-6)
