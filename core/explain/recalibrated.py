"""A model whose risks were recalibrated. The trained model explains, and its figures are scaled."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import expit, logit

from refclass.core.additive.curves import Curve, CurvePoint
from refclass.core.additive.points import RiskAt, RiskRange, RiskTerms
from refclass.core.additive.recalibration import Recalibration
from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.outcome import Horizon, Outcome
from refclass.core.explain.answer import Answer, ReferenceClass
from refclass.core.explain.model import Model
from refclass.core.linear.halfspace import (
    LARGEST,
    Condition,
    Halfspace,
    describe_condition,
    formula,
    margin_of,
)
from refclass.core.metrics.intervals import Z
from refclass.core.notices import InputError

SURE = 25.0  # log odds beyond which a risk near 1 has too few digits left to give them back


@dataclass(frozen=True)
class RecalibratedModel(Model):
    trained: Model
    """Its threshold is this model's, mapped back, so both give every patient one prediction."""
    line: Recalibration

    def with_threshold(self, threshold: float) -> Self:
        cut = (float(logit(threshold)) - self.line.intercept) / self.line.slope
        if abs(cut) > SURE:
            message = "That threshold lies beyond the risks that this model can tell apart."
            raise InputError("invalid_option", message, "decision_threshold")
        trained = self.trained.with_threshold(float(expit(cut)))
        return replace(self, decision_threshold=threshold, trained=trained)

    def at(self, horizon: Horizon) -> Self:
        return replace(self, horizon=horizon, trained=self.trained.at(horizon))

    def shifts(self, times: Floats) -> Floats:
        return self.line.slope * self.trained.shifts(times)

    def reweighted(self, factor: float) -> Self:
        return replace(self, trained=self.trained.reweighted(factor))

    def training_rows(self) -> tuple[Floats, Outcome] | None:
        return self.trained.training_rows()

    def too_many_blanks(self, cells: Floats) -> Bools:
        return self.trained.too_many_blanks(cells)

    def whole_rule(self) -> Condition | None:
        if (rule := self.trained.whole_rule()) is None:
            return None
        weights = np.zeros(len(self.features.features))
        for term in rule.terms:
            weights[self._indices[term.feature, term.kind, term.level]] = self._scaled(term.weight)
        threshold = self._scaled(rule.threshold)
        return describe_condition(self.features, weights, threshold, self.rule_prefix)

    def explain(self, cells: Floats) -> Answer:
        return self._revised(self.trained.explain(cells), cells)

    def explain_all(self, cells: Floats) -> list[Answer]:
        return list(map(self._revised, self.trained.explain_all(cells), cells))

    def _revised(self, answer: Answer, cells: Floats) -> Answer:
        positive = answer.prediction == answer.positive_label
        log_odds = float(logit(answer.risk))
        if abs(log_odds) > SURE:
            log_odds = float(self.trained.log_odds(cells[None])[0])
        log_odds = self._mapped(log_odds)
        risk = float(self._on_side(expit(log_odds), positive))
        return replace(
            answer,
            risk=risk,
            decision_threshold=self.decision_threshold,
            rule=self._rule(answer, positive),
            reference_class=answer.reference_class and self._class(answer.reference_class),
            risk_interval=answer.risk_interval
            and self._interval(answer.risk_interval, risk, log_odds),
            risk_if_known=answer.risk_if_known
            and RiskRange(*map(self._risk, (answer.risk_if_known.low, answer.risk_if_known.high))),
            risk_over_time=answer.risk_over_time and tuple(map(self._at, answer.risk_over_time)),
            risk_terms=answer.risk_terms and self._terms(answer.risk_terms),
        )

    def risks(self, cells: Floats) -> Floats:
        risks = self.trained.risks(cells)
        log_odds = logit(risks)
        if (sure := np.abs(log_odds) > SURE).any():
            log_odds[sure] = self.trained.log_odds(cells[sure])
        revised = expit(self.line.intercept + self.line.slope * log_odds)
        return self._on_side(revised, risks >= self.trained.decision_threshold)

    def curves(self) -> tuple[Curve, ...] | None:
        curves = self.trained.curves()
        return None if curves is None else tuple(map(self._curve, curves))

    def baseline_risks(self, cells: Floats) -> dict[str, Floats]:
        return self.trained.baseline_risks(cells)

    def _mapped(self, log_odds: float) -> float:
        return self.line.intercept + self._scaled(log_odds)

    def _scaled(self, number: float) -> float:
        return max(-LARGEST, min(self.line.slope * number, LARGEST))

    def _risk(self, trained: float) -> float:
        return float(expit(self._mapped(float(logit(trained)))))

    def _on_side(self, risks: Floats, positive: np.ndarray | bool) -> Floats:
        """Rounding must not put the risk and the rule on different sides."""
        limit = self.decision_threshold
        under = np.minimum(risks, math.nextafter(limit, 0))
        return np.where(positive, np.maximum(risks, limit), under)

    def _rule(self, answer: Answer, positive: bool) -> Halfspace:
        """A class's rule stands alone. A robust model's sums to the log odds, so it is scaled."""
        rule = answer.rule
        if answer.reference_class:
            words = rule.text.removeprefix(self.trained.rule_prefix)
            return rule if words == rule.text else replace(rule, text=self.rule_prefix + words)
        scaled = self._scaled
        terms = tuple(
            replace(term, weight=scaled(term.weight), contribution=scaled(term.contribution))
            for term in rule.terms
        )
        weights, values = np.array([(term.weight, term.value) for term in terms]).T
        threshold = scaled(rule.threshold)
        if ((beyond := margin_of(weights, threshold, values)) >= 0) != positive:
            threshold = math.nextafter(threshold + beyond, -math.inf if positive else math.inf)
        used = [self._indices[term.feature, term.kind, term.level] for term in terms]
        text = formula(self.features, used, weights, threshold, values)
        return Halfspace(self.rule_prefix + text, terms, threshold)

    def _class(self, group: ReferenceClass) -> ReferenceClass:
        if (similar := group.similar) is None:
            return group
        low, high = self._risk(similar.lowest_risk), self._risk(similar.highest_risk)
        return replace(group, similar=replace(similar, lowest_risk=low, highest_risk=high))

    def _interval(self, interval: RiskRange, risk: float, log_odds: float) -> RiskRange:
        """The line was learnt from other patients than the model, so their variances add."""
        own = Z * math.sqrt(self.line.variance(max(-SURE, min(log_odds, SURE))))
        below, above = (
            math.hypot(self._mapped(float(logit(end))) - log_odds, own) if 0 < end < 1 else math.inf
            for end in (interval.low, interval.high)
        )
        low = expit(log_odds - (own if interval.low == 1 else below))
        high = expit(log_odds + (own if interval.high == 0 else above))
        return RiskRange(min(float(low), risk), max(float(high), risk))

    def _at(self, point: RiskAt) -> RiskAt:
        log_odds = self._mapped(float(logit(point.risk)))
        risk = float(expit(log_odds))
        interval = self._interval(RiskRange(point.low, point.high), risk, log_odds)
        return RiskAt(point.time, risk, interval.low, interval.high)

    def _terms(self, terms: RiskTerms) -> RiskTerms:
        scaled = (replace(term, points=self._scaled(term.points)) for term in terms.terms)
        return RiskTerms(self._mapped(terms.baseline), tuple(scaled))

    def _curve(self, curve: Curve) -> Curve:
        scaled = self._scaled
        points = tuple(
            CurvePoint(at.value, scaled(at.points), scaled(at.low), scaled(at.high))
            for at in curve.points
        )
        unmeasured, importance = scaled(curve.unmeasured), scaled(curve.importance)
        return replace(curve, points=points, unmeasured=unmeasured, importance=importance)

    @cached_property
    def _indices(self) -> dict[tuple[object, ...], int]:
        return {identity[:3]: index for index, identity in enumerate(self.features.identities)}


def recalibrated(model: Model, line: Recalibration) -> RecalibratedModel:
    """Return a model, itself recalibrated or not, with this line after it. Its threshold stays."""
    line = line.after(line_of(model))
    labels, threshold = (model.negative_label, model.positive_label), model.decision_threshold
    revised = RecalibratedModel(
        model.features,
        *labels,
        threshold,
        as_trained(model),
        line,
        target=model.target,
        horizon=model.horizon,
    )
    return revised.with_threshold(threshold)


def as_trained(model: Model) -> Model:
    """Return the learner's own model, which holds the rule or the training rows."""
    return model.trained if isinstance(model, RecalibratedModel) else model


def line_of(model: Model) -> Recalibration:
    return model.line if isinstance(model, RecalibratedModel) else Recalibration()
