"""What every personalized model has: its training rows, on which a class's record is counted."""

from abc import abstractmethod
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import logit

from refclass.core.additive.sample import Sample
from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.outcome import Outcome
from refclass.core.explain import cautions, sentence
from refclass.core.explain.answer import Record, ReferenceClass, Similar
from refclass.core.explain.model import Model
from refclass.core.explain.optimism import Optimism
from refclass.core.explain.pairs import Pair, Rows, Sparse
from refclass.core.explain.profile import Profiler
from refclass.core.linear.baseline import LogisticBaseline
from refclass.core.linear.halfspace import Halfspace, formula, terms_of
from refclass.core.linear.scaling import Scaling
from refclass.core.notices import Notice


@dataclass(frozen=True)
class PersonalizedModel(Model):
    cells: Floats
    """(n_rows, n_columns): every training row, screened out or not."""
    outcome: Bools
    """(n_rows,)"""
    trusted: Bools
    """(n_rows,): false for rows that were screened out, which new patients will not resemble."""
    optimism: Optimism
    logistic: LogisticBaseline
    weighted: bool = field(default=False, kw_only=True)
    """Whether the rows stood for different numbers of patients."""

    @property
    @abstractmethod
    def sample(self) -> Sample:
        """The rows that the descent uses."""

    @abstractmethod
    def pair(self, cells: Floats) -> Pair:
        """Return the rule and the class that a patient is shown."""

    @abstractmethod
    def single_rule_risks(self, cells: Floats) -> Floats:
        """Return the risks, (n_rows,), by the list's best rule on the whole table."""

    def training_rows(self) -> tuple[Floats, Outcome]:
        return self.cells, Outcome.of(self.outcome)

    def baseline_risks(self, cells: Floats) -> dict[str, Floats]:
        return {
            "logistic_regression": self.logistic.risks(self.features.values(cells)),
            "best_sparse_rule": self.single_rule_risks(cells),
        }

    @cached_property
    def rows(self) -> Rows:
        return Rows(self.features, self.cells)

    def _usable(self, cells: Floats) -> Bools:
        """Return the features that a patient's rule and class may rest on."""
        return self._measures & ~np.isnan(cells)[self.features.sources]

    def _members(self, scaling: Scaling, normal: Floats, edge: float, values: Floats) -> Sparse:
        """Return the class normal · standardised row ≥ edge, as a patient is shown it."""
        weights, centre = scaling.in_units(normal)
        group = sentence.in_units_of_lead(self.features, normal, Sparse.of(weights, centre + edge))
        return self.rows.widened(group, values)

    def _rule(self, rule: Sparse, cells: Floats, values: Floats) -> Halfspace:
        text = formula(self.features, rule.used, rule.weights, rule.threshold, values[rule.used])
        terms = terms_of(self.features, rule.used, rule.weights, cells, values)
        return Halfspace(f"{self.positive_label} if {text}", terms, rule.threshold)

    def _class(self, group: Sparse, inside: Bools, cells: Floats, values: Floats) -> Halfspace:
        text = sentence.EVERYONE
        if not inside.all():
            text = f"Patients for whom {self._words(group, values)}"
        terms = terms_of(self.features, group.used, group.weights, cells, values)
        return Halfspace(text, terms, group.threshold)

    def _words(self, group: Sparse, values: Floats) -> str:
        return sentence.condition(self.features, group, values, self.rows.whole(group))

    def _whole_numbers(self, rule: Sparse) -> tuple[str, ...]:
        return tuple(self.features.column_of(feature).name for feature in self.rows.whole(rule))

    def _record(
        self,
        group: Halfspace,
        normal: Floats,
        edge: float,
        inside: Bools,
        says_yes: Bools,
        positive: bool,
        similar: Similar | None = None,
    ) -> tuple[ReferenceClass, list[Notice]]:
        """inside, says_yes: (n_rows,), the members, and where the rule holds."""
        alike = inside & (says_yes == positive)
        wrong, believed = says_yes != self.outcome, inside & self.trusted
        expected = self.optimism.expected_error(_count(believed & wrong), max(_count(believed), 1))
        found = ReferenceClass(
            group.text,
            group.terms,
            group.threshold,
            size=_count(inside),
            training_errors=_count(inside & wrong),
            expected_error=expected,
            same_side=Record(_count(alike), _count(alike & self.outcome)),
            profile=self._profiler.profile(normal, edge, inside),
            similar=similar,
        )
        cases = _count(inside & (self.outcome == positive))
        warnings = cautions.of_class(found, cases, "the predicted outcome")
        return found, [*warnings, cautions.WEIGHTED] if self.weighted else warnings

    @cached_property
    def _measures(self) -> Bools:
        return np.array([feature.kind != "missing" for feature in self.features.features])

    @cached_property
    def _cut(self) -> float:
        """The decision threshold, in log odds."""
        return float(logit(self.decision_threshold))

    @cached_property
    def _profiler(self) -> Profiler:
        return Profiler(self.features, self.cells, self.sample)


def _count(rows: Bools) -> int:
    return int(np.count_nonzero(rows))
