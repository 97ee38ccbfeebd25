"""A personalized model of format 1, and how it words one patient's answer."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.outcome import Outcome
from refclass.core.explain import cautions
from refclass.core.explain.answer import Answer, Record, ReferenceClass
from refclass.core.explain.model import Model
from refclass.core.explain.optimism import Optimism
from refclass.core.explain.profile import Profiler
from refclass.core.format1.census import Census
from refclass.core.format1.notices import value_notices
from refclass.core.format1.search import TunedSearch
from refclass.core.linear.baseline import LogisticBaseline
from refclass.core.linear.halfspace import describe, excesses
from refclass.core.notices import Notice
from refclass.core.paper.search import PaperSearch, Verdict


@dataclass(frozen=True)
class Cautions:
    plausible: tuple[tuple[float, ...], ...]
    """For each column, the cells that a patient who lacks it might well have."""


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

    def explain(self, cells: Floats) -> Answer:
        search, values = self.search, self.features.values(cells)
        verdict = self._decide(cells)
        weights, threshold = search.shown.dense(verdict.rule, len(values))
        rule = describe(self.features, weights, threshold, cells, f"{self.positive_label} if ")
        group, class_warnings = self._reference_class(verdict, cells, values)
        warnings = (
            *value_notices(self.features, cells, [term.feature for term in rule.terms]),
            *self._of_missing_cells(cells, verdict),
            *cautions.of_dissent(verdict.dissent),
            *class_warnings,
        )
        return Answer(
            prediction=self.positive_label if verdict.positive else self.negative_label,
            positive_label=self.positive_label,
            risk=verdict.risk,
            decision_threshold=self.decision_threshold,
            rule=rule,
            reference_class=group,
            warnings=warnings,
        )

    def risks(self, cells: Floats) -> Floats:
        return np.array([self._decide(row).risk for row in cells])

    def with_threshold(self, threshold: float) -> Self:
        search = replace(self.search, threshold=threshold)
        return replace(self, decision_threshold=threshold, search=search)

    def training_rows(self) -> tuple[Floats, Outcome]:
        return self.cells, Outcome.of(self.outcome)

    def baseline_risks(self, cells: Floats) -> dict[str, Floats]:
        values = self.features.values(cells)
        return {
            "logistic_regression": self.logistic.risks(values),
            "best_sparse_rule": self.search.single_rule_risks(values),
        }

    def _decide(self, cells: Floats) -> Verdict:
        values = self.features.values(cells)
        if isinstance(self.search, PaperSearch):
            return self.search.decide(values)
        return self.search.decide(values, self.features.assumed(cells))

    def _of_missing_cells(self, cells: Floats, verdict: Verdict) -> list[Notice]:
        """Warn of each missing cell for which a plausible value tips the prediction."""
        absent = np.flatnonzero(np.isnan(cells)).tolist()
        guesses = [(column, cell) for column in absent for cell in self.cautions.plausible[column]]
        if not guesses:
            return []
        columns, guessed = map(np.array, zip(*guesses, strict=True))
        variants = np.tile(cells, (len(guesses), 1))
        variants[np.arange(len(guesses)), columns] = guessed
        says = self.search.would_be_positive(self.features.values(variants), verdict)
        tipping = np.unique(columns[says != verdict.positive])
        text = "a plausible value could change the prediction. Obtain it if you can."
        return [
            Notice("missing_value_matters", f"{column.title} is missing, and {text}", column.name)
            for column in (self.features.columns[index] for index in tipping)
        ]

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
            same_side=Record(_count(alike), _count(alike & self.outcome)),
            profile=self._profiler.profile(verdict.normal, 0.0, inside),
        )
        fewer = min(_count(inside & self.outcome), _count(inside & ~self.outcome))
        return group, cautions.of_class(group, fewer, "its rarer outcome")

    def _says_yes(self, rule: int) -> Bools:
        """Return a rule's output on every training row."""
        shown = self.search.shown
        columns = [self.features.values_of(feature, self.cells) for feature in shown.supports[rule]]
        return excesses(shown.weights[rule], -shown.offsets[rule], np.array(columns).T) >= 0

    @cached_property
    def _census(self) -> Census:
        return Census(self.features, self.cells, self.search.scaling)

    @cached_property
    def _profiler(self) -> Profiler:
        return Profiler(self.features, self.cells, self.search.sample)


def _count(rows: Bools) -> int:
    return int(np.count_nonzero(rows))
