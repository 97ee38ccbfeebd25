"""Algorithms 1 and 3 as the paper gives them: every rule of Algorithm 4, and plain descent."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np
from scipy.special import expit

from refclass.core.arrays import Bools, Floats
from refclass.core.options import PersonalizedOptions
from refclass.core.personalized.descent import Cone, descend, direction_of, membership
from refclass.core.personalized.lines import best_on_whole_table, blocks_of, sparse_list
from refclass.core.personalized.rules import Rules
from refclass.core.personalized.sample import Sample
from refclass.core.personalized.scaling import Scaling
from refclass.core.personalized.search import LEAST_CLASS_SHARE, Finding, Search, Verdict

STEPS = 32
STEP_SIZE = 1.0  # the authors take thousands of steps of 0.01 to 0.02, on four GPUs
DESCENT_SHARE = 0.67  # the authors' inner split; the other rows validate
RIVALS = 16  # the best pairs, whose disagreement earns a warning


@dataclass(frozen=True)
class PaperSearch(Search):
    descent_rows: int
    """How many of the sample's first rows the descent uses. The rest choose among its results."""
    rivals: int = RIVALS
    prior_rows: float = 0.5
    """Added to each outcome's count, so that no risk is 0 or 1."""
    method: Literal["paper"] = "paper"

    @cached_property
    def shown(self) -> Rules:
        return self.rules.in_units(self.scaling)

    def explore(self, values: Floats) -> Finding:
        patient = direction_of(self.scaling.standardise(values))
        places, normals, errors, start = [], [], [], 0
        for block in blocks_of(self.rules, self.sample):
            found, rates = self._reference_classes(block, patient)
            kept = np.argsort(rates, kind="stable")[: self.rivals]
            places.append(start + kept)
            normals.append(found[kept])
            errors.append(rates[kept])
            start += len(block)
        best = np.argsort(np.concatenate(errors), kind="stable")[: self.rivals]
        rules, classes = np.concatenate(places)[best], np.concatenate(normals)[best]
        log_odds = self._log_odds(int(rules[0]), classes[0], values)
        votes = np.full(len(best), 1 / len(best))
        return Finding(rules, classes, np.zeros(len(best)), votes, np.array([log_odds]))

    def risk(self, scores: Floats) -> float:
        return self._risk(float(scores[0]))

    def choose(self, values: Floats, assumed: Bools, finding: Finding) -> Verdict:
        says = self.shown.take(finding.rules).margins_of(values) >= 0
        dissent = float(finding.votes[says != says[0]].sum())
        return Verdict(int(finding.rules[0]), finding.normals[0], bool(says[0]), dissent)

    def would_be_positive(self, variants: Floats, finding: Finding) -> Bools:
        return self.shown.take(finding.rules[:1]).margins_of(variants)[:, 0] >= 0

    def calibrated(self, scores: Floats, outcome: Bools, weights: Floats) -> Self:
        """The paper's rules give no risk to calibrate."""
        return self

    def single_rule_risks(self, values: Floats) -> Floats:
        best = best_on_whole_table(self.rules, self.sample, self.threshold)
        everyone = np.ones(len(self.sample.rows), dtype=bool)
        no, yes = (self._risk(self._side_log_odds(best, everyone, side)) for side in (False, True))
        return np.where(self.shown.take([best]).margins_of(values)[:, 0] >= 0, yes, no)

    def _risk(self, log_odds: float) -> float:
        """Rounding may not carry a risk across the threshold."""
        if log_odds >= self.cut:
            return max(float(expit(log_odds)), self.threshold)
        return min(float(expit(log_odds)), math.nextafter(self.threshold, 0))

    def _reference_classes(self, rules: Rules, patient: Floats) -> tuple[Floats, Floats]:
        """Algorithm 1: return each rule's best iterate on the validation rows, and its error."""
        training, validation = self._parts
        wrong, wrong_later = (
            ((rules.margins(part.columns) >= 0) != part.outcome) * part.stakes(self.threshold)
            for part in self._parts
        )
        best = np.tile(patient, (len(rules), 1))
        least = np.full(len(rules), np.inf)
        cone = Cone(patient, np.zeros(len(rules), dtype=np.float32), self.class_terms)
        for iterate in descend(training, wrong, best, self.step_sizes, cone, normalised=False):
            inside = membership(iterate.normals, validation)
            members = inside @ validation.weights
            empty = members == 0
            errors = (np.vecdot(inside, wrong_later) + empty) / (members + empty)
            best = np.where((errors < least)[:, None], iterate.normals, best)
            least = np.minimum(errors, least)
        return best, least

    def _log_odds(self, rule: int, normal: Floats, values: Floats) -> float:
        positive = bool(self.shown.take([rule]).margins_of(values)[0] >= 0)
        return self._side_log_odds(rule, normal @ self.sample.columns >= 0, positive)

    def _side_log_odds(self, rule: int, members: Bools, positive: bool) -> float:
        """The outcome's smoothed odds on one side of a rule, held to that side of the threshold."""
        sample = self.sample
        alike = members & ((self.rules.take([rule]).margins(sample.columns)[0] >= 0) == positive)
        no, yes = np.bincount(sample.outcome[alike], sample.weights[alike], minlength=2)
        found = math.log((yes + self.prior_rows) / (no + self.prior_rows))
        return max(found, self.cut) if positive else min(found, math.nextafter(self.cut, -math.inf))

    @cached_property
    def _parts(self) -> tuple[Sample, Sample]:
        """A sample of one row serves as both."""
        validation = slice(min(self.descent_rows, len(self.sample.rows) - 1), None)
        return self.sample.take(slice(self.descent_rows)), self.sample.take(validation)


def learn_paper(
    scaling: Scaling, sample: Sample, options: PersonalizedOptions, list_rows: int
) -> PaperSearch:
    steps = STEPS if options.steps is None else options.steps
    return PaperSearch(
        scaling=scaling,
        sample=sample,
        rules=sparse_list(sample, list_rows, options.sparsity),
        threshold=options.decision_threshold or 0.5,
        class_terms=options.class_terms,
        step_sizes=(options.step_size or STEP_SIZE,) * steps,
        least_share=LEAST_CLASS_SHARE,
        descent_rows=round(DESCENT_SHARE * len(sample.rows)),
    )
