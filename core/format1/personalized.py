"""A personalized model of format 1, and how it words one patient's answer."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from refclass.core.data.arrays import Floats
from refclass.core.explain import cautions, personalized
from refclass.core.explain.answer import Answer
from refclass.core.explain.pairs import Pair, Sparse
from refclass.core.format1.notices import value_notices
from refclass.core.format1.search import PaperSearch, TunedSearch
from refclass.core.linear.halfspace import describe, margin_of
from refclass.core.notices import Notice
from refclass.core.paper.search import Verdict

CLEARANCE = 2e-7  # standard deviations between a class's edge and its last member
CANCELLATION = 2e-13  # of the terms' sizes; how far two orders of summing may differ


@dataclass(frozen=True)
class Cautions:
    plausible: tuple[tuple[float, ...], ...]
    """For each column, the cells that a patient who lacks it might well have."""


@dataclass(frozen=True)
class PersonalizedModel(personalized.PersonalizedModel):
    search: TunedSearch | PaperSearch
    cautions: Cautions

    def explain(self, cells: Floats) -> Answer:
        verdict, features = self._decide(cells), self.features
        pair = self._pair(verdict, cells)
        shown = self._show(pair, cells, verdict.positive)
        line = self.search.shown.dense(verdict.rule, len(features.features))
        rule = describe(features, *line, cells, self.rule_prefix)
        weights, _ = self.search.scaling.in_units(verdict.normal)
        shown.group = describe(features, weights, pair.members.threshold, cells)
        warnings = (
            *value_notices(features, cells, [term.feature for term in rule.terms]),
            *self._of_missing_cells(cells, verdict),
            *cautions.of_pair(shown.table, verdict.positive, verdict.dissent),
        )
        group = shown.reference_class()
        return self._answer(verdict.risk, rule=rule, reference_class=group, warnings=warnings)

    def pairs(self, cells: Floats) -> list[Pair]:
        return [self._pair(self._decide(row), row) for row in cells]

    def risks(self, cells: Floats) -> Floats:
        return np.array([self._decide(row).risk for row in cells])

    def with_threshold(self, threshold: float) -> Self:
        search = replace(self.search, threshold=threshold)
        return replace(self, decision_threshold=threshold, search=search)

    def single_rule_risks(self, cells: Floats) -> Floats:
        return self.search.single_rule_risks(self.features.values(cells))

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

    def _pair(self, verdict: Verdict, cells: Floats) -> Pair:
        """The class normal · x ≥ 0 is widened to hold the patient and a share of the rows."""
        scaling = self.search.scaling
        weights, centre = scaling.in_units(verdict.normal)
        sums = self.rows.sums(group := Sparse.of(weights, centre))
        least = math.ceil(self.search.least_share * len(sums))
        own = margin_of(weights, 0.0, self.features.values(cells))
        edge = min(centre, own, float(np.partition(sums, -least)[-least]))
        edge -= CLEARANCE + CANCELLATION * (abs(edge) + np.abs(weights * scaling.centres).sum())
        return Pair(self.search.sparse(verdict.rule), replace(group, threshold=float(edge)))
