"""Algorithms 1 and 3 as the paper gives them: a plain descent for every rule of the list."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import expit

from refclass.core.additive.sample import Sample
from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.explain.pairs import Sparse
from refclass.core.linear.rules import Rules
from refclass.core.linear.scaling import Scaling
from refclass.core.paper.descent import Cone, descend, direction_of, membership
from refclass.core.paper.lines import best_on_whole_table, blocks_of

RIVALS = 16  # the best pairs, whose disagreement earns a warning
PRIOR_ROWS = 0.5  # added to each outcome's count, so that no risk is 0 or 1


@dataclass(frozen=True)
class Verdict:
    """The pair that a patient is shown."""

    rule: int
    """Its place in the search's `shown`."""
    normal: Floats
    positive: bool
    risk: float
    dissent: float
    """The share of the rival rules that give the other prediction."""


@dataclass(frozen=True)
class ListSearch:
    """A candidate list with the rows that its classes are learned on.

    Its methods take `values`, (..., n_features), in original units.
    """

    scaling: Scaling
    sample: Sample
    rules: Rules
    """On standardised rows."""
    threshold: float
    """The risk from which the prediction is positive."""
    class_terms: int | None
    step_sizes: tuple[float, ...]
    least_share: float
    """Of the training rows, that a class must hold."""

    @property
    def cut(self) -> float:
        """The decision threshold in log odds."""
        return math.log(self.threshold / (1 - self.threshold))

    @cached_property
    def shown(self) -> Rules:
        """The rules that may be shown, in original units."""
        return self.rules.in_units(self.scaling)

    def sparse(self, rule: int) -> Sparse:
        shown = self.shown
        return Sparse(shown.supports[rule].tolist(), shown.weights[rule], -shown.offsets.item(rule))


@dataclass(frozen=True)
class PaperSearch(ListSearch):
    descent_rows: int
    """How many of the sample's first rows the descent uses. The rest choose among its results."""
    method: Literal["paper"] = "paper"

    def decide(self, values: Floats, usable: Bools) -> Verdict:
        """usable: (n_features,), those that the rule and the class may rest on."""
        patient = direction_of(self.scaling.standardise(values) * usable)
        places = np.flatnonzero(
            (usable[self.rules.supports] | (self.rules.weights == 0)).all(axis=1)
        )
        return self._best(values, places, Cone(patient, self.class_terms, usable))

    def _best(self, values: Floats, places: Ints, cone: Cone) -> Verdict:
        """Algorithm 3, among the rules at these places in the list."""
        rivals, start = [], 0
        for block in blocks_of(self.rules.take(places), self.sample):
            found, rates = self._reference_classes(block, cone)
            kept = np.argsort(rates, kind="stable")[:RIVALS]
            rivals.append((places[start + kept], found[kept], rates[kept]))
            start += len(block)
        rules, normals, errors = map(np.concatenate, zip(*rivals, strict=True))
        best = np.argsort(errors, kind="stable")[:RIVALS]
        rule, normal = int(rules[best[0]]), normals[best[0]]
        says = self.shown.take(rules[best]).margins_of(values) >= 0
        risk = self.side_risk(rule, normal @ self.sample.columns >= 0, bool(says[0]))
        return Verdict(rule, normal, bool(says[0]), risk, float(np.mean(says != says[0])))

    def single_rule_risks(self, values: Floats) -> Floats:
        best = best_on_whole_table(self.rules, self.sample, self.threshold)
        return self.rule_risks(best, np.ones(len(self.sample.rows), dtype=bool), values)

    def rule_risks(self, rule: int, members: Bools, values: Floats) -> Floats:
        """Return the `side_risk` of each row of values."""
        no, yes = (self.side_risk(rule, members, side) for side in (False, True))
        return np.where(self.shown.take([rule]).margins_of(values)[:, 0] >= 0, yes, no)

    def side_risk(self, rule: int, members: Bools, positive: bool) -> float:
        """The outcome's smoothed rate on one side of a rule, held to that side of the threshold."""
        no, yes = self.side_counts(rule, members, positive)
        log_odds = math.log(yes / no)
        if positive:
            return max(float(expit(max(log_odds, self.cut))), self.threshold)
        below = min(log_odds, math.nextafter(self.cut, -math.inf))
        return min(float(expit(below)), math.nextafter(self.threshold, 0))

    def side_counts(self, rule: int, members: Bools, positive: bool) -> Floats:
        """Return how many members of the sample on one side had each outcome, smoothed."""
        sample = self.sample
        alike = members & ((self.rules.take([rule]).margins(sample.columns)[0] >= 0) == positive)
        return np.bincount(sample.outcome[alike], sample.weights[alike], minlength=2) + PRIOR_ROWS

    def _reference_classes(self, rules: Rules, cone: Cone) -> tuple[Floats, Floats]:
        """Algorithm 1: return each rule's best iterate on the validation rows, and its error."""
        training, validation = self._parts
        wrong, wrong_later = (
            ((rules.margins(part.columns) >= 0) != part.outcome)
            * part.misclassification_costs(self.threshold)
            for part in self._parts
        )
        best = np.tile(cone.patient, (len(rules), 1))
        least = np.full(len(rules), np.inf)
        for normals in descend(training, wrong, best, self.step_sizes, cone, normalised=False):
            inside = membership(normals, validation)
            members = inside @ validation.weights
            empty = members == 0
            errors = (np.vecdot(inside, wrong_later) + empty) / (members + empty)
            best = np.where((errors < least)[:, None], normals, best)
            least = np.minimum(errors, least)
        return best, least

    @cached_property
    def _parts(self) -> tuple[Sample, Sample]:
        """A sample of one row serves as both."""
        validation = slice(min(self.descent_rows, len(self.sample.rows) - 1), None)
        return self.sample.take(slice(self.descent_rows)), self.sample.take(validation)
