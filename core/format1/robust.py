"""A robust model of format 1: one dense rule, with no interval and no points."""

from dataclasses import dataclass

import numpy as np

from refclass.core.data.arrays import Floats
from refclass.core.explain.answer import Answer
from refclass.core.format1.notices import value_notices
from refclass.core.linear.halfspace import describe, margin_of
from refclass.core.robust.model import LinearModel


@dataclass(frozen=True)
class RobustModel(LinearModel):
    def explain(self, cells: Floats) -> Answer:
        rule = describe(self.features, self.weights, self.threshold, cells, self.rule_prefix)
        in_rule = {term.feature for term in rule.terms if term.kind != "missing"}
        warnings = tuple(value_notices(self.features, cells, in_rule))
        risk = float(self.risks(cells[None])[0])
        return self._answer(risk, rule=rule, reference_class=None, warnings=warnings)

    def risks(self, cells: Floats) -> Floats:
        rows = self.features.values(cells)
        return np.array([self._risk(margin_of(self.weights, self.threshold, row)) for row in rows])
