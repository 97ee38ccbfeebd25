"""A trained personalized model, and how it words one patient's answer."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from refclass.core.answer import Answer, ReferenceClass, SameSide
from refclass.core.arrays import Bools, Floats
from refclass.core.format1.notices import value_notices
from refclass.core.linear.baseline import LogisticBaseline
from refclass.core.linear.halfspace import describe, excesses
from refclass.core.model import Model
from refclass.core.notices import Notice
from refclass.core.personalized.cautions import Cautions
from refclass.core.personalized.census import Census
from refclass.core.personalized.optimism import Optimism
from refclass.core.personalized.paper import PaperSearch
from refclass.core.personalized.profile import Profiler
from refclass.core.personalized.search import Verdict
from refclass.core.personalized.tuned import TunedSearch

REMEMBERED_RULES = 192  # more than the tuned list shows
CONTRASTS = 3  # as many as a reader keeps in mind


@dataclass(frozen=True)
class PersonalizedModel(Model):
    cells: Floats
    """(n_rows, n_columns): every training row, screened out or not. Classes are counted on them."""
    outcome: Bools
    """(n_rows,)"""
    trusted: Bools
    """(n_rows,): false for rows that were screened out, which new patients will not resemble."""
    search: TunedSearch | PaperSearch
    optimism: Optimism
    cautions: Cautions
    logistic: LogisticBaseline
    contrasts: int = CONTRASTS
    """How many columns a class's profile names."""

    def explain(self, cells: Floats) -> Answer:
        search, values = self.search, self.features.values(cells)
        finding = search.explore(values)
        verdict = search.choose(values, self.features.assumed(cells), finding)
        weights, threshold = search.shown.dense(verdict.rule, len(values))
        rule = describe(self.features, weights, threshold, cells, f"{self.positive_label} if ")
        group, class_warnings = self._reference_class(verdict, cells, values)
        warnings = (
            *value_notices(self.features, cells, [term.feature for term in rule.terms]),
            *self.cautions.of_missing_cells(
                self.features, search, cells, finding, verdict.positive
            ),
            *self.cautions.of_verdict(verdict),
            *class_warnings,
        )
        return Answer(
            prediction=self.positive_label if verdict.positive else self.negative_label,
            positive_label=self.positive_label,
            risk=search.risk(finding.scores),
            decision_threshold=self.decision_threshold,
            rule=rule,
            reference_class=group,
            warnings=warnings,
        )

    def risks(self, cells: Floats) -> Floats:
        findings = (self.search.explore(self.features.values(row)) for row in cells)
        return np.array([self.search.risk(finding.scores) for finding in findings])

    def baseline_risks(self, cells: Floats) -> dict[str, Floats]:
        values = self.features.values(cells)
        return {
            "logistic_regression": self.logistic.risks(values),
            "best_sparse_rule": self.search.single_rule_risks(values),
        }

    def _reference_class(
        self, verdict: Verdict, cells: Floats, values: Floats
    ) -> tuple[ReferenceClass, list[Notice]]:
        members = self._census.members(verdict.normal, values, self.search.least_share)
        inside, says_yes = members.inside, self._says_yes(verdict.rule)
        alike = inside & (says_yes == verdict.positive)
        wrong, believed = says_yes != self.outcome, inside & self.trusted
        expected = self.optimism.expected_error(_count(believed & wrong), max(_count(believed), 1))
        halfspace = describe(self.features, members.weights, members.threshold, cells)
        group = ReferenceClass(
            halfspace.text,
            halfspace.terms,
            halfspace.threshold,
            size=_count(inside),
            training_errors=_count(inside & wrong),
            expected_error=expected,
            same_side=SameSide(_count(alike), _count(alike & self.outcome)),
            profile=self._profiler.profile(verdict.normal, inside),
        )
        return group, self.cautions.of_class(group, _count(inside & self.outcome))

    def _says_yes(self, rule: int) -> Bools:
        """Return a rule's output on every training row."""
        if (known := self._outputs.get(rule)) is not None:
            return known
        shown = self.search.shown
        columns = [self.features.values_of(feature, self.cells) for feature in shown.supports[rule]]
        outputs = excesses(shown.weights[rule], -shown.offsets[rule], np.array(columns).T) >= 0
        if len(self._outputs) < REMEMBERED_RULES:
            self._outputs[rule] = outputs
        return outputs

    @cached_property
    def _outputs(self) -> dict[int, Bools]:
        return {}

    @cached_property
    def _census(self) -> Census:
        return Census(self.features, self.cells, self.search.scaling)

    @cached_property
    def _profiler(self) -> Profiler:
        return Profiler(self.features, self.cells, self.search.sample, self.contrasts)


def _count(rows: Bools) -> int:
    return int(np.count_nonzero(rows))
