"""What every personalized model has: its training rows, on which a class's record is counted."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.outcome import Outcome
from refclass.core.explain import sentence
from refclass.core.explain.model import Model
from refclass.core.explain.optimism import Optimism
from refclass.core.explain.pairs import EVERYONE, Pair, Rows, Sparse
from refclass.core.explain.profile import Profiler
from refclass.core.explain.record import Records
from refclass.core.linear.baseline import LogisticBaseline
from refclass.core.linear.halfspace import Halfspace, formula, terms_of
from refclass.core.notices import Notice


@dataclass(frozen=True)
class PersonalizedModel(Model):
    cells: Floats
    """(n_rows, n_columns): every training row, screened out or not."""
    outcome: Outcome
    """With the weights that were given, not the screen's."""
    trusted: Bools
    """(n_rows,): false for rows that were screened out, which new patients will not resemble."""
    optimism: Optimism
    logistic: LogisticBaseline
    case_weight: float = field(default=1.0, kw_only=True)
    """How much more each case counts in the records, for a population with another rate."""
    notices: tuple[Notice, ...] = field(default=(), kw_only=True)
    """Warnings for every answer."""

    @abstractmethod
    def pairs(self, cells: Floats) -> list[Pair]:
        """Return the rule and the class that the search finds for each row of cells."""

    @abstractmethod
    def single_rule_risks(self, cells: Floats) -> Floats:
        """Return the risks, (n_rows,), by the best sparse rule on the whole table."""

    def reweighted(self, factor: float) -> Self:
        return replace(self, case_weight=self.case_weight * factor)

    def training_rows(self) -> tuple[Floats, Outcome]:
        weights = self.outcome.weights * np.where(self.outcome.positive, self.case_weight, 1)
        return self.cells, self.outcome.with_weights(weights)

    def baseline_risks(self, cells: Floats) -> dict[str, Floats]:
        return {
            "logistic_regression": self.logistic.risks(self.features.values(cells)),
            "best_sparse_rule": self.single_rule_risks(cells),
        }

    @cached_property
    def rows(self) -> Rows:
        return Rows(self.features, self.cells)

    def _summed_rule(self, rule: Sparse, cells: Floats) -> Halfspace:
        values = self.features.values(cells)
        text = formula(self.features, rule.used, rule.weights, rule.threshold, values[rule.used])
        terms = terms_of(self.features, rule.used, rule.weights, cells, values)
        return Halfspace(self.rule_prefix + text, terms, rule.threshold)

    def _summed_class(self, group: Sparse, everyone: bool, cells: Floats) -> Halfspace:
        values = self.features.values(cells)
        words = sentence.condition(self.features, group, values, self.rows.whole(group))
        terms = terms_of(self.features, group.used, group.weights, cells, values)
        text = EVERYONE if everyone else f"Patients for whom {words}"
        return Halfspace(text, terms, group.threshold)

    def _whole_numbers(self, rule: Sparse) -> tuple[str, ...]:
        return tuple(self.features.column_of(feature).name for feature in self.rows.whole(rule))

    def _order(self) -> Ints | None:
        """The order in which the records hold the rows, if not the table's."""
        return None

    @cached_property
    def _records(self) -> Records:
        return Records(*self.training_rows(), self.trusted, self.optimism, self._order())

    @cached_property
    def _profiler(self) -> Profiler:
        return Profiler(self.features, self.cells, self._records)
