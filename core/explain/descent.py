"""Algorithms 1 to 3, for a block of patients: a class for each good rule, and the best pair.

A class is a halfspace over the conditions that the patient meets. Its weights w stay at 0 or more,
which keeps the patient inside, and its members are the rows that meet each condition with weight.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from refclass.core.additive.risk import Risk
from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.explain import costs
from refclass.core.explain.candidates import CandidateList, alerted, pack_conditions
from refclass.core.explain.choices import CLASS_DRIVERS, OPTIONS, Choices, Chooser
from refclass.core.explain.costs import PENALTIES, SIZE, Costs
from refclass.core.explain.pairs import Clause, Pair
from refclass.core.explain.strata import Strata, Words, totals

STEPS, STEP_SIZE = 1, 1.0  # a second step measures no better
MOST_CLASS_TERMS = 3
SHORTLIST = 24  # of a patient's rules, the best on the whole table, are tried with each condition
DESCENTS = 4  # the best of those are descended for; eight measure no better
BLOCK = 8  # patients at a time, so that their bits stay in the processor's cache
REACH = 0.8  # of the way from the mean risk to the most that a rule reaches; see `_within_reach`
DRIVER_MASKS = np.repeat(1 << np.arange(CLASS_DRIVERS), OPTIONS)


@dataclass(frozen=True)
class SearchOptions:
    sparsity: int
    class_terms: int | None
    step_sizes: tuple[float, ...]


@dataclass(frozen=True)
class Found:
    """A rule, by its place in the list, and a class, by its conditions' places."""

    rule: int
    met: tuple[bool, ...]
    """Which of the rule's terms the patient meets."""
    conditions: tuple[int, ...] = ()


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
        baseline_risks = risk.additive.rival_risks(risk.locate(cells[strata.rows]))
        self._step_sizes = [min(size, 1e9) for size in options.step_sizes]
        self._conditions = (*listed.conditions, *(one.opposite() for one in listed.conditions))
        everyone = strata.pack(np.ones((1, len(strata.rows)), bool))
        self._bits = np.hstack([pack_conditions(self._conditions, strata, cells), everyone])
        self._terms = listed.terms.reshape(-1, listed.terms.shape[-1]).T.astype(np.intp)
        self._needed, self._everyone = listed.needed.ravel(), len(self._conditions)
        self._tallies = strata.exact(np.array([strata.shares, strata.shares * strata.risks]))
        self._chooser = Chooser(
            listed, risk.features, risk.importances, totals(self._tallies, self._bits)[0]
        )
        alerts = alerted(self._bits, self._terms, self._needed)
        threshold = self._within_reach(threshold, alerts[:, self._needed > 0])
        self._marks = np.array([everyone, strata.pack(baseline_risks[None] >= threshold), everyone])
        self._costs = [Costs(strata, threshold, side, n_patients) for side in (False, True)]
        marked = np.concatenate(self._marks[:2] & self._bits)
        self._singles = [totals(own.of_class, marked) for own in self._costs]
        self._whole = [
            own.shared(totals(own.of_side, side) + singles[:, -1:])
            for own, side, singles in zip(
                self._costs, (everyone & ~alerts, alerts), self._singles, strict=True
            )
        ]
        self._most_terms = min(options.class_terms or MOST_CLASS_TERMS, MOST_CLASS_TERMS)
        self._subsets = np.array([*product((0, 1), repeat=self._most_terms)][1:]).T[:, None, None]

    def find(
        self, cells: Floats, points: Floats, risks: Floats, positive: bool
    ) -> list[list[Found]]:
        """Return each patient's best pair, and then their best rule for everyone.

        The patients all have one prediction. The list is empty if no rule gives it to them.
        """
        found: list[list[Found]] = []
        for start in range(0, len(cells), BLOCK):
            block = slice(start, start + BLOCK)
            choices = self._chooser.choices(cells[block], points[block], positive)
            found += self._best(choices, risks[block, None, None].astype(np.float32), positive)
        return found

    def pair(self, found: Found) -> Pair:
        terms = dict.fromkeys(self._terms[:, found.rule].tolist())
        rule = tuple(self._conditions[term] for term in terms)
        members = Clause(tuple(self._conditions[place] for place in found.conditions))
        return Pair(
            Clause(rule, any=len(rule) > 1 and bool(self._needed[found.rule] == 1)), members
        )

    def mean_risk(self, found: Found, alerts: bool) -> float:
        """Return the model's mean risk among the members on one side of the rule."""
        members = np.bitwise_and.reduce(self._bits[:, [*found.conditions, self._everyone]], axis=1)
        rule = alerted(self._bits, self._terms[:, found.rule], self._needed[found.rule])
        share, risk = totals(self._tallies, members & (rule if alerts else ~rule)).tolist()
        return float(risk / share) if share else np.nan

    def _best(self, choices: Choices, risks: Floats, positive: bool) -> list[list[Found]]:
        own, patients = self._costs[positive], np.arange(len(risks))[:, None]
        whole, means = (values.take(choices.rules) for values in self._whole[positive])
        whole += costs.DISTANCE * np.abs(means - risks[:, 0])
        slots = np.where(choices.allowed, whole, np.inf).argsort(kind="stable")[:, :SHORTLIST]
        rules, allowed = choices.rules[patients, slots], choices.allowed[patients, slots]
        sides = alerted(self._bits, self._terms.take(rules, axis=1), self._needed.take(rules))
        sides = sides if positive else ~sides
        # Each rule starts from the single condition, or none, with which it costs least.
        options, bits = choices.options, self._bits.take(choices.options, axis=1)
        masks = DRIVER_MASKS * (options != self._everyone)
        rule_masks = self._chooser.rule_masks.take(slots)[:, :, None] << CLASS_DRIVERS
        sums = totals(own.of_side, sides[..., None] & bits[:, :, None])
        sums += self._singles[positive].take(options, axis=1)[:, :, None]
        prices = own.of(sums, PENALTIES.take(rule_masks + masks[:, None]), risks)
        least = np.where(allowed, prices.min(axis=2), np.inf)
        kept = least.argsort(kind="stable")[:, :DESCENTS]
        classes = np.zeros((self._most_terms, *kept.shape), np.intp)
        classes[0], least = prices[patients, kept].argmin(axis=2), least[patients, kept]
        if self._step_sizes:
            block = _Block(
                own, risks, bits, masks, sides[:, patients, kept], rule_masks[patients, kept]
            )
            classes, least = self._descend(block, classes, least)
        best = least.argmin(axis=1)[:, None]
        chosen = np.hstack([rules[patients, kept[patients, best]], rules[:, :1]])
        met = choices.met[patients, self._terms.take(chosen, axis=1)].transpose(1, 2, 0).tolist()
        conditions = options[patients, np.sort(classes[:, patients, best][..., 0].T)].tolist()
        return [
            [
                Found(rule[0], tuple(meets[0]), tuple(at for at in places if at != self._everyone)),
                Found(rule[1], tuple(meets[1])),
            ]
            if any_rule
            else []
            for rule, meets, places, any_rule in zip(
                chosen.tolist(), met, conditions, allowed[:, 0].tolist(), strict=True
            )
        ]

    def _descend(self, block: "_Block", classes: Ints, least: Floats) -> tuple[Ints, Floats]:
        """Algorithm 2. Return each rule's best class seen, and its cost (Algorithm 1).

            g = Σ over members of (loss − mean loss) × each condition, scaled to variance 1
            w ← project(w − step size × g / max |g|)

        classes: (most terms, n_patients, n_rules), as places among the options. Place 0 is none.
        """
        n_patients, n_rules = least.shape
        patients, rules = np.arange(n_patients)[:, None], np.arange(n_rules)
        starts, options = patients * block.masks.shape[1], block.bits.reshape(len(block.bits), -1)
        marks = np.empty((3, *block.sides.shape, 1), np.uint64)
        marks[:2], marks[2, ..., 0] = self._marks[:2, :, :, None, None], block.sides
        marks, dead = marks.reshape(-1, *marks.shape[2:]), np.isinf(least)
        usable: Bools = (block.rule_masks >> CLASS_DRIVERS & block.masks[:, None] == 0) & (
            block.masks[:, None] > 0
        )
        weights = np.zeros(usable.shape, np.float32)
        weights[patients, rules, classes[0]] = classes[0] > 0
        members = options.take(classes[0] + starts, axis=1)
        for size in self._step_sizes:
            sums = block.sums(members[..., None] & block.bits[:, :, None], marks)
            losses, inside = block.costs.losses(sums), sums[SIZE] / (sums[SIZE, ..., :1] + 1e-9)
            gradient = (losses - inside * losses[..., :1]) / np.sqrt(inside * (1 - inside) + 1e-3)
            gradient *= usable & (sums[SIZE] >= costs.CLASS_SHARES[0])
            weights -= size * gradient / (np.abs(gradient).max(axis=2, keepdims=True) + 1e-20)
            support = self._project(weights)
            subsets = support[..., None] * self._subsets
            places = subsets + starts[..., None]
            tried = np.bitwise_and.reduce(options.take(places, axis=1), axis=1)
            penalties = PENALTIES.take(block.rule_masks + block.masks.take(places).sum(axis=0))
            prices = block.costs.of(block.sums(tried, marks), penalties, block.risks)
            best = prices.argmin(axis=2)
            members, reached = tried[:, patients, rules, best], prices[patients, rules, best]
            better = (reached < least) & ~dead
            classes = np.where(better, subsets[:, patients, rules, best], classes)
            least = np.where(better, reached, least)
        return classes, least

    def _project(self, weights: Floats) -> Ints:
        """Keep, in place, the largest weights above 0, one a column. Return their places."""
        flat = weights.reshape(-1, CLASS_DRIVERS, OPTIONS)
        every = np.arange(len(flat))[:, None]
        drivers = (-flat.max(axis=2)).argsort(kind="stable")[:, : self._most_terms]
        options = flat[every, drivers].argmax(axis=2)
        kept = np.maximum(flat[every, drivers, options], 0)
        flat[:] = 0
        flat[every, drivers, options] = kept
        return ((drivers * OPTIONS + options) * (kept > 0)).T.reshape(-1, *weights.shape[:2])

    def _within_reach(self, threshold: float, alerts: Words) -> float:
        """Return the threshold at which to judge rules: the model's own, if some rule reaches it.

        Beyond the reach of all, the best rule would be the one that alerts least, on any columns.
        """
        mean = float(totals(self._tallies, self._bits[:, -1])[1])
        shares, risks = totals(self._tallies, alerts).astype(float)
        highest = np.max(risks / np.maximum(shares, costs.LEAST_SIDE / 2), initial=mean)
        lowest = np.min((mean - risks)[shares < 0.95] / (1 - shares[shares < 0.95]), initial=mean)
        low, high = (mean + REACH * (end - mean) for end in (lowest, highest))
        return float(np.clip(np.clip(threshold, low, high), 1e-6, 1 - 1e-6))


@dataclass(frozen=True)
class _Block:
    """The patients and rules of some descents."""

    costs: Costs
    risks: Floats
    """(n_patients, 1, 1)"""
    bits: Words
    """(n_strata, n_patients, n_options): the rows that meet each option."""
    masks: Ints
    """(n_patients, n_options): each one's driver."""
    sides: Words
    """(n_strata, n_patients, n_rules): the rows on the patient's side of each rule."""
    rule_masks: Ints
    """(n_patients, n_rules, 1), shifted to index `PENALTIES`."""

    def sums(self, classes: Words, marks: Words) -> Floats:
        return totals(self.costs.values, np.concatenate([classes] * 3) & marks)
