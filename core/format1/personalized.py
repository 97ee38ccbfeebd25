"""A personalized model of format 1, and how it words one patient's answer."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.outcome import Outcome
from refclass.core.explain import cautions
from refclass.core.explain.answer import Answer, ReferenceClass
from refclass.core.explain.model import Model
from refclass.core.explain.optimism import Optimism
from refclass.core.explain.profile import Profiler
from refclass.core.explain.record import Records
from refclass.core.format1.census import Census
from refclass.core.format1.notices import value_notices
from refclass.core.format1.search import PaperSearch, TunedSearch
from refclass.core.linear.baseline import LogisticBaseline
from refclass.core.linear.halfspace import describe, excesses
from refclass.core.notices import Notice
from refclass.core.paper.search import Verdict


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
    case_weight: float = 1.0

    def explain(self, cells: Floats) -> Answer:
        search, values = self.search, self.features.values(cells)
        verdict = self._decide(cells)
        weights, threshold = search.shown.dense(verdict.rule, len(values))
        rule = describe(self.features, weights, threshold, cells, self.rule_prefix)
        group, class_warnings = self._reference_class(verdict, cells, values)
        warnings = (
            *value_notices(self.features, cells, [term.feature for term in rule.terms]),
            *self._of_missing_cells(cells, verdict),
            *cautions.of_dissent(verdict.dissent),
            *class_warnings,
        )
        return self._answer(verdict.risk, rule=rule, reference_class=group, warnings=warnings)

    def risks(self, cells: Floats) -> Floats:
        return np.array([self._decide(row).risk for row in cells])

    def with_threshold(self, threshold: float) -> Self:
        search = replace(self.search, threshold=threshold)
        return replace(self, decision_threshold=threshold, search=search)

    def training_rows(self) -> tuple[Floats, Outcome]:
        return self.cells, Outcome.of(self.outcome, np.where(self.outcome, self.case_weight, 1.0))

    def reweighted(self, factor: float) -> Self:
        return replace(self, case_weight=self.case_weight * factor)

    def baseline_risks(self, cells: Floats) -> dict[str, Floats]:
        values = self.features.values(cells)
        return {
            "logistic_regression": self.logistic.risks(values),
            "best_sparse_rule": self.search.single_rule_risks(values),
        }

    def _decide(self, cells: Floats) -> Verdict:
        return self.search.verdict(self.features.values(cells), self.features.assumed(cells))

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
        inside = self._records.pack(members.inside)
        table = self._records.table(inside, self._records.pack(self._says_yes(verdict.rule)))
        halfspace = describe(self.features, members.weights, members.threshold, cells)
        group = table.reference_class(halfspace, verdict.positive, self._profiler.profile(inside))
        return group, cautions.of_class(table, verdict.positive)

    def _says_yes(self, rule: int) -> Bools:
        """Return a rule's output on every training row."""
        shown = self.search.shown
        columns = [self.features.values_of(feature, self.cells) for feature in shown.supports[rule]]
        return excesses(shown.weights[rule], -shown.offsets[rule], np.array(columns).T) >= 0

    @cached_property
    def _census(self) -> Census:
        return Census(self.features, self.cells, self.search.scaling)

    @cached_property
    def _records(self) -> Records:
        return Records(*self.training_rows(), self.trusted, self.optimism)

    @cached_property
    def _profiler(self) -> Profiler:
        return Profiler(self.features, self.cells, self._records)
