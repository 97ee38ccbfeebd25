"""A trained robust model: one dense rule."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import expit, logit

from refclass.core.data.arrays import Floats
from refclass.core.explain.answer import Answer
from refclass.core.explain.model import Model
from refclass.core.format1.notices import value_notices
from refclass.core.linear.baseline import LogisticBaseline
from refclass.core.linear.halfspace import Condition, describe, describe_condition, excess


@dataclass(frozen=True)
class RobustModel(Model):
    """Predicts the positive label when Σ weight × value ≥ threshold."""

    weights: Floats
    """(n_features,), in log odds per original unit."""
    threshold: float
    """The sum at which the risk equals `decision_threshold`."""
    baseline: LogisticBaseline
    """Fitted with no screening, for comparison on new tables."""

    rule_gives_risk = True

    def explain(self, cells: Floats) -> Answer:
        risk = self._risk(self.features.values(cells))
        rule = describe(self.features, self.weights, self.threshold, cells, self.rule_prefix)
        in_rule = {term.feature for term in rule.terms if term.kind != "missing"}
        return self._answer(
            risk,
            rule=rule,
            reference_class=None,
            warnings=tuple(value_notices(self.features, cells, in_rule)),
        )

    def risks(self, cells: Floats) -> Floats:
        return np.array([self._risk(values) for values in self.features.values(cells)])

    def log_odds(self, cells: Floats) -> Floats:
        beyond = [excess(self.weights, self.threshold, row) for row in self.features.values(cells)]
        return np.array(beyond) + self._log_odds_at_threshold

    def with_threshold(self, threshold: float) -> Self:
        """Move the rule's threshold with the decision's, so that no risk changes."""
        shift = float(logit(threshold)) - self._log_odds_at_threshold
        return replace(self, decision_threshold=threshold, threshold=self.threshold + shift)

    def whole_rule(self) -> Condition:
        return describe_condition(self.features, self.weights, self.threshold, self.rule_prefix)

    def baseline_risks(self, cells: Floats) -> dict[str, Floats]:
        return {"logistic_regression": self.baseline.risks(self.features.values(cells))}

    def _risk(self, values: Floats) -> float:
        beyond = excess(self.weights, self.threshold, values)
        risk = float(expit(beyond + self._log_odds_at_threshold))
        # Rounding must not put the risk and the rule on different sides.
        if beyond >= 0:
            return max(risk, self.decision_threshold)
        return min(risk, math.nextafter(self.decision_threshold, 0))

    @cached_property
    def _log_odds_at_threshold(self) -> float:
        return float(logit(self.decision_threshold))
