"""What every personalized model has: its training rows, on which it shows a rule and a class."""

from abc import abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
from scipy.special import logit

from refclass.core.additive.blanks import IfKnown
from refclass.core.additive.points import RiskAt
from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.outcome import Outcome
from refclass.core.explain import cautions, sentence
from refclass.core.explain.answer import Contrast, ReferenceClass, Similar
from refclass.core.explain.model import Model
from refclass.core.explain.pairs import EVERYONE, Clause, Pair, Rows, Sparse
from refclass.core.explain.profile import Profiler
from refclass.core.explain.record import Optimism, Records, Table
from refclass.core.explain.strata import Words
from refclass.core.linear.baseline import LogisticBaseline
from refclass.core.linear.halfspace import Halfspace, Term, formula, terms_of
from refclass.core.notices import Notice

T = TypeVar("T")

MOST_REMEMBERED = 1024  # pairs, classes and terms, of about a kilobyte each


@dataclass(slots=True)
class Shown:
    """A pair as a patient with one prediction is shown it."""

    rule: Halfspace
    group: Halfspace
    members: Words
    profile: tuple[Contrast, ...]
    over_time: tuple[RiskAt, ...] | None
    table: Table
    positive: bool
    whole_numbers: tuple[str, ...]
    reaches_threshold: bool

    def reference_class(self, similar: Similar | None = None) -> ReferenceClass:
        return ReferenceClass(
            **vars(self.group),
            size=self.table.size,
            training_errors=self.table.errors,
            expected_error=self.table.expected_error,
            same_side=self.table.side(self.positive),
            other_side=None if self.table.too_few else self.table.side(not self.positive),
            profile=self.profile,
            similar=similar,
            risk_over_time=self.over_time,
        )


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
        weights = self.outcome.weights * np.where(self.outcome.cases, self.case_weight, 1)
        return self.cells, self.outcome.with_weights(weights)

    def baseline_risks(self, cells: Floats) -> dict[str, Floats]:
        return {
            "logistic_regression": self.logistic.risks(self.features.values(cells)),
            "best_sparse_rule": self.single_rule_risks(cells),
        }

    @cached_property
    def rows(self) -> Rows:
        return Rows(self.features, self.cells)

    def _show(self, pair: Pair, patient: Floats, positive: bool) -> Shown:
        members, profile, over_time = self._remember(pair.members, self._who, pair.members)
        table, opening = self._remember(pair, self._count, pair, members)
        features, rule, group = self.features, pair.rule, pair.members
        if isinstance(rule, Clause):
            whole = [features.columns[one.column] for one in rule.conditions if one.whole]
        else:
            whole = list(map(features.column_of, self.rows.whole(rule)))
        words, terms = self._beside(rule, patient, is_class=False)
        name, conditions = self._beside(group, patient, is_class=True)
        name = EVERYONE if table.size == len(self.cells) else name
        return Shown(
            Halfspace(opening + words, terms, rule.threshold),
            Halfspace(name, conditions, group.threshold),
            members,
            profile,
            over_time,
            table,
            positive,
            tuple(column.name for column in whole),
            opening == self.rule_prefix,
        )

    def _beside(
        self, halfspace: Clause | Sparse, patient: Floats, is_class: bool
    ) -> tuple[str, tuple[Term, ...]]:
        """Return a rule's or a class's words, and its terms with a patient's values."""
        features = self.features
        if isinstance(halfspace, Clause):
            met = [(one, one.admits(patient.item(one.column))) for one in halfspace.conditions]
            terms = tuple(self._remember(key, key[0].term, features, key[1]) for key in met)
            return self._remember((halfspace, is_class), halfspace.text, features, is_class), terms
        used, weights, values = halfspace.used, halfspace.weights, features.values(patient)
        terms = terms_of(features, used, weights, patient, values)
        if is_class:
            return sentence.patients(features, halfspace, values, self.rows.whole(halfspace)), terms
        return formula(features, used, weights, halfspace.threshold, values[used]), terms

    def _who(
        self, group: Clause | Sparse
    ) -> tuple[Words, tuple[Contrast, ...], tuple[RiskAt, ...] | None]:
        members = self._bits(group)
        return members, self._profiler.profile(members), self._over_time(members)

    def _count(self, pair: Pair, members: Words) -> tuple[Table, str]:
        """Return the pair's record, and how its rule's text starts."""
        return self._records.table(members, self._bits(pair.rule)), self.rule_prefix

    def _bits(self, halfspace: Clause | Sparse) -> Words:
        if isinstance(halfspace, Clause):
            return self._records.meeting(halfspace)
        return self._records.pack(self.rows.holds(halfspace))

    def _warnings(
        self, patient: Floats, blanks: IfKnown, dissent: float, shown: Shown
    ) -> tuple[Notice, ...]:
        of_pair = cautions.of_pair(shown.table, shown.positive, dissent)
        return *self.features.notices(patient), *blanks.warnings, *of_pair, *self.notices

    def _over_time(self, members: Words) -> tuple[RiskAt, ...] | None:
        return None

    def _order(self) -> Ints:
        """The order in which the records hold the rows."""
        return np.arange(len(self.cells))

    def _remember(self, key: Hashable, work: Callable[..., T], *arguments: Any) -> T:
        """Many patients share a rule and a class, whose record and words are worked out once."""
        found: T | None = self._remembered.get(key)
        if found is None:
            if len(self._remembered) >= MOST_REMEMBERED:
                self._remembered.clear()
            found = self._remembered[key] = work(*arguments)
        return found

    @cached_property
    def _remembered(self) -> dict[Hashable, Any]:
        return {}

    @cached_property
    def _cut(self) -> float:
        """The decision threshold, in log odds."""
        return float(logit(self.decision_threshold))

    @cached_property
    def _records(self) -> Records:
        return Records(*self.training_rows(), self.trusted, self.optimism, self._order())

    @cached_property
    def _profiler(self) -> Profiler:
        return Profiler(self.features, self.cells, self._records)
