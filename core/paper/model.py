"""The published method's model. Its risk is the record of the rule's side of the class."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
from scipy.special import expit, logit

from refclass.core.additive.blanks import Blanks, IfKnown, Imputer
from refclass.core.additive.points import RiskTerm, RiskTerms, risk_intervals
from refclass.core.data.arrays import Bools, Floats
from refclass.core.explain import sentence
from refclass.core.explain.answer import Answer
from refclass.core.explain.pairs import Pair, Sparse
from refclass.core.explain.personalized import PersonalizedModel
from refclass.core.paper.lines import errors_of
from refclass.core.paper.search import PaperSearch, Verdict

LEAST_MARGIN = 0.01  # in log odds from the decision threshold, so that no risk sits on it


@dataclass(frozen=True)
class PaperModel(PersonalizedModel):
    search: PaperSearch
    blanks: Blanks
    method: Literal["paper"] = "paper"

    def risks(self, cells: Floats) -> Floats:
        return expit([self._log_odds(self._decide(row)) for row in cells])

    def single_rule_risks(self, cells: Floats) -> Floats:
        return self.search.single_rule_risks(self.features.values(cells))

    def with_threshold(self, threshold: float) -> Self:
        search = replace(self.search, threshold=threshold)
        return replace(self, decision_threshold=threshold, search=search)

    def too_many_blanks(self, cells: Floats) -> Bools:
        return self.blanks.too_many(cells)

    def pairs(self, cells: Floats) -> list[Pair]:
        return [self._pair(self._decide(row), row) for row in cells]

    def explain(self, cells: Floats) -> Answer:
        verdict, outcome = self._decide(cells), self.outcome
        shown = self._show(self._pair(verdict, cells), cells, verdict.positive)
        log_odds = self._log_odds(verdict)
        members = verdict.normal @ self.search.sample.columns >= 0
        if_known = self._if_known(cells, log_odds, members)
        variance = sum(1 / self.search.side_counts(verdict.rule, members, verdict.positive))
        (interval,) = risk_intervals(np.array([log_odds]), np.array([variance]))
        cases = outcome.weights @ outcome.positive / outcome.weights.mean()
        baseline = float(logit((cases + 0.5) / (len(outcome) + 1)))
        text = "The record of the class's members on this side of the rule"
        return self._answer(
            float(expit(log_odds)),
            rule=shown.rule,
            reference_class=shown.reference_class(),
            warnings=self._warnings(cells, if_known, verdict.dissent, shown),
            risk_interval=if_known.widen(interval),
            risk_if_known=if_known.risks,
            risk_terms=RiskTerms(
                baseline, (RiskTerm(None, None, log_odds - baseline, False, text),)
            ),
            worth_measuring=if_known.worth_measuring,
            whole_numbers=shown.whole_numbers,
        )

    def _decide(self, cells: Floats) -> Verdict:
        return self.search.decide(self.features.values(cells), self._usable(cells))

    def _log_odds(self, verdict: Verdict) -> float:
        size = max(abs(float(logit(verdict.risk)) - self._cut), LEAST_MARGIN)
        return self._cut + (size if verdict.positive else -size)

    def _pair(self, verdict: Verdict, cells: Floats) -> Pair:
        rule = self.search.sparse(verdict.rule)
        if not rule.weights.any():  # its one term must not be a blank's
            rule = Sparse([int(self._usable(cells).argmax())], np.zeros(1), rule.threshold)
        slopes, centre = self.search.scaling.in_units(verdict.normal)
        group = sentence.in_units_of_lead(self.features, verdict.normal, Sparse.of(slopes, centre))
        return Pair(rule, self.rows.widened(group, self.features.values(cells)))

    def _if_known(self, cells: Floats, log_odds: float, members: Bools) -> IfKnown:
        """With the blanks measured, the class could take the list's best rule on any columns."""
        search, blank, threshold = self.search, np.isnan(cells), self.decision_threshold
        if not blank.any():
            return IfKnown()
        costs = members * search.sample.misclassification_costs(threshold)
        best = int(errors_of(search.rules, search.sample, costs).argmin())
        used = search.rules.supports[best][search.rules.weights[best] != 0]

        def log_odds_of(filled: Floats) -> Floats:
            if not blank[self.features.sources[used]].any():
                return np.full(len(filled), log_odds)
            return np.asarray(logit(search.rule_risks(best, members, self.features.values(filled))))

        block, own = cells[None], np.array([log_odds])
        return self._imputer.if_known(block, np.nan_to_num(block), own, threshold, log_odds_of)[0]

    def _usable(self, cells: Floats) -> Bools:
        """Return the features that a patient's rule and class may rest on."""
        return ~self.features.gaps(cells[None])[0]

    @cached_property
    def _imputer(self) -> Imputer:
        return Imputer(self.blanks, self.features, np.nan_to_num)
