"""The published method's model. Its risk is the record of the rule's side of the class."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from scipy.special import expit, logit

from refclass.core.additive.blanks import Blanks, IfKnown
from refclass.core.additive.points import RiskTerm, RiskTerms, risk_interval
from refclass.core.additive.sample import Sample
from refclass.core.data.arrays import Bools, Floats
from refclass.core.explain import cautions
from refclass.core.explain.answer import Answer
from refclass.core.explain.pairs import Pair, Sparse
from refclass.core.explain.personalized import PersonalizedModel
from refclass.core.linear.halfspace import excess
from refclass.core.paper.lines import errors_of
from refclass.core.paper.search import PaperSearch, Verdict

LEAST_MARGIN = 0.01  # in log odds from the decision threshold, so that a rule can be scaled to it


@dataclass(frozen=True)
class PaperModel(PersonalizedModel):
    search: PaperSearch
    blanks: Blanks
    method: Literal["paper"] = "paper"

    @property
    def sample(self) -> Sample:
        return self.search.sample

    def risks(self, cells: Floats) -> Floats:
        return expit([self._log_odds(self._decide(row)) for row in cells])

    def single_rule_risks(self, cells: Floats) -> Floats:
        return self.search.single_rule_risks(self.features.values(cells))

    def with_threshold(self, threshold: float) -> Self:
        search = replace(self.search, threshold=threshold)
        return replace(self, decision_threshold=threshold, search=search)

    def too_many_blanks(self, cells: Floats) -> Bools:
        return self.blanks.too_many(cells)

    def pair(self, cells: Floats) -> Pair:
        return self._pair(self._decide(cells), cells)

    def explain(self, cells: Floats) -> Answer:
        values, verdict = self.features.values(cells), self._decide(cells)
        pair, log_odds = self._pair(verdict, cells), self._log_odds(verdict)
        risk, inside = float(expit(log_odds)), self.rows.holds(pair.members)
        group, class_warnings = self._record(
            self._class(pair.members, inside, cells, values),
            verdict.normal,
            0.0,
            inside,
            self.rows.holds(pair.rule),
            verdict.positive,
        )
        if_known = self._if_known(cells, verdict)
        members = verdict.normal @ self.sample.columns >= 0
        counts = self.search.side_counts(verdict.rule, members, verdict.positive)
        baseline = float(logit((self.outcome.sum() + 0.5) / (len(self.outcome) + 1)))
        text = "The record of the class's members on this side of the rule"
        return Answer(
            prediction=self.positive_label if verdict.positive else self.negative_label,
            positive_label=self.positive_label,
            risk=risk,
            decision_threshold=self.decision_threshold,
            rule=self._rule(pair.rule, cells, values),
            reference_class=group,
            warnings=(
                *self.features.notices(cells),
                *if_known.warnings,
                *cautions.of_dissent(verdict.dissent),
                *class_warnings,
            ),
            risk_interval=if_known.widen(risk_interval(risk, log_odds, float(sum(1 / counts)))),
            risk_if_known=if_known.risks,
            risk_terms=RiskTerms(
                baseline, (RiskTerm(None, None, log_odds - baseline, False, text),)
            ),
            worth_measuring=if_known.worth_measuring,
            whole_numbers=self._whole_numbers(pair.rule),
        )

    def _decide(self, cells: Floats) -> Verdict:
        return self.search.decide(self.features.values(cells), self._usable(cells))

    def _log_odds(self, verdict: Verdict) -> float:
        size = max(abs(float(logit(verdict.risk)) - self._cut), LEAST_MARGIN)
        return self._cut + (size if verdict.positive else -size)

    def _pair(self, verdict: Verdict, cells: Floats) -> Pair:
        """Scaling leaves the rule's line where it is, and makes its sum the log odds."""
        values, shown = self.features.values(cells), self.search.shown
        used, weights = shown.supports[verdict.rule].tolist(), shown.weights[verdict.rule]
        margin = self._log_odds(verdict) - self._cut
        if weights.any():
            own = abs(excess(weights, -shown.offsets[verdict.rule], values[used]))
            weights = weights * (abs(margin) / max(own, 1e-9))
        else:
            used, weights = [int(self._usable(cells).argmax())], np.zeros(1)
        members = self._members(self.search.scaling, verdict.normal, 0.0, values)
        return Pair(Sparse.through(used, weights, values, margin), members)

    def _if_known(self, cells: Floats, verdict: Verdict) -> IfKnown:
        """With the blanks measured, the class could take the list's best rule on any columns."""
        search, blank = self.search, np.isnan(cells)
        if not blank.any():
            return IfKnown()
        members = verdict.normal @ self.sample.columns >= 0
        costs = members * self.sample.misclassification_costs(self.decision_threshold)
        best = int(errors_of(search.rules, self.sample, costs).argmin())
        reaches = np.zeros(len(cells))
        reaches[self.features.sources[search.rules.supports[best]]] = abs(
            search.rules.weights[best]
        )
        filled = self.features.values(np.where(blank, self.blanks.draws, cells))
        log_odds, none = self._log_odds(verdict), np.zeros(self.blanks.draws.shape)
        shifts = (logit(search.rule_risks(best, members, filled)) - log_odds) * reaches[blank].any()
        return self.blanks.assess(
            self.features, cells, none[0], log_odds, self.decision_threshold, none, shifts, reaches
        )
