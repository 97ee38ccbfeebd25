"""The default method's model: a risk that adds up, and a rule and a class that give it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import expit, ndtr

from refclass.core.additive.blanks import IfKnown
from refclass.core.additive.curves import Curve
from refclass.core.additive.points import RiskTerm, risk_interval, risk_terms
from refclass.core.additive.risk import Parts, Risk
from refclass.core.additive.sample import Sample
from refclass.core.data.arrays import Bools, Floats
from refclass.core.explain import cautions, sentence
from refclass.core.explain.answer import Answer, TippingPoint
from refclass.core.explain.classes import ClassFinder, ClassSearch, Found
from refclass.core.explain.pairs import Pair, Sparse
from refclass.core.explain.personalized import PersonalizedModel
from refclass.core.explain.rule import Adjuster, CandidateList
from refclass.core.explain.similar import RankedRows
from refclass.core.explain.sweep import Sweeper
from refclass.core.explain.tipping import tipping_point


@dataclass(frozen=True)
class TunedModel(PersonalizedModel):
    risk: Risk
    candidates: CandidateList
    search: ClassSearch
    method: Literal["tuned"] = "tuned"

    @property
    def sample(self) -> Sample:
        return self.search.sample

    def risks(self, cells: Floats) -> Floats:
        return expit(self.risk.log_odds(cells))

    def single_rule_risks(self, cells: Floats) -> Floats:
        return self.risk.additive.rival_risks(self.risk.locate(cells))

    def too_many_blanks(self, cells: Floats) -> Bools:
        return self.risk.blanks.too_many(cells)

    def curves(self) -> tuple[Curve, ...]:
        found = self.risk.additive.curves(self.features)
        return tuple(sorted(found, key=lambda curve: (-curve.importance, curve.feature)))

    def pair(self, cells: Floats) -> Pair:
        return self._find(cells, self.features.values(cells), self.risk.parts(cells))[0]

    def explain(self, cells: Floats) -> Answer:
        values, parts = self.features.values(cells), self.risk.parts(cells)
        pair, found = self._find(cells, values, parts)
        risk = float(expit(parts.log_odds))
        positive, inside = risk >= self.decision_threshold, self.rows.holds(pair.members)
        group, class_warnings = self._record(
            self._class(pair.members, inside, cells, values),
            found.normal,
            found.edge,
            inside,
            self.rows.holds(pair.rule),
            positive,
            self._ranked.similar(inside, risk),
        )
        if_known = self._if_known(cells, parts)
        doubt = ndtr(-abs(parts.log_odds - self._cut) / math.sqrt(max(parts.variance, 1e-12)))
        baseline, local_terms = self.risk.additive.baseline, self._local_terms(parts, values)
        return Answer(
            prediction=self.positive_label if positive else self.negative_label,
            positive_label=self.positive_label,
            risk=risk,
            decision_threshold=self.decision_threshold,
            rule=self._rule(pair.rule, cells, values),
            reference_class=group,
            warnings=(
                *self.features.notices(cells),
                *if_known.warnings,
                *cautions.of_dissent(doubt),
                *class_warnings,
            ),
            risk_interval=if_known.widen(risk_interval(risk, parts.log_odds, parts.variance)),
            risk_if_known=if_known.risks,
            risk_terms=risk_terms(self.features, cells, baseline, parts.points, local_terms),
            worth_measuring=if_known.worth_measuring,
            whole_numbers=self._whole_numbers(pair.rule),
            tipping_points=tuple(self._tipping_points(pair.rule, cells, parts)),
        )

    def _find(self, cells: Floats, values: Floats, parts: Parts) -> tuple[Pair, Found]:
        rules = self._adjuster.candidates(cells, parts)
        regions = self._regions
        if parts.memberships:
            regions = regions * np.sign(np.array(parts.memberships) - 0.5)[:, None]
        found = self._finder.find(rules, values, self._usable(cells), parts.log_odds, regions)
        # Rounding must not put the risk and the rule on different sides.
        size = max(abs(parts.log_odds - self._cut), 1e-300)
        margin = size if expit(parts.log_odds) >= self.decision_threshold else -size
        rule = Sparse.through(
            list(found.rule.features), np.array(found.rule.weights), values, margin
        )
        return Pair(rule, self._members(self.risk.scaling, found.normal, found.edge, values)), found

    def _tipping_points(self, rule: Sparse, cells: Floats, parts: Parts) -> Iterator[TippingPoint]:
        """By the risk itself: a rule is straight, and a curve may bend back."""
        counts = self.rows.whole(rule)
        for index, weight in zip(rule.used, rule.weights.tolist(), strict=True):
            feature, column = self.features.features[index], self.features.column_of(index)
            if weight and feature.kind == "number":
                whole = index in counts and cells[feature.column].is_integer()
                for low, high in self._sweeper.windows(feature.column, cells, parts):
                    if found := tipping_point(column, low, high, whole):
                        yield found

    def _if_known(self, cells: Floats, parts: Parts) -> IfKnown:
        risk, blank = self.risk, np.isnan(cells)
        shifts: Floats | float = 0.0
        if risk.subpopulations and blank.any():
            given = parts.log_odds - parts.points[blank].sum()
            filled = risk.log_odds(np.where(blank, risk.blanks.draws, cells))
            shifts = filled - given - risk.drawn_points[:, blank].sum(axis=1)
        return risk.blanks.assess(
            self.features,
            cells,
            parts.points,
            parts.log_odds,
            self.decision_threshold,
            risk.drawn_points,
            shifts,
            self._local_spreads,
        )

    def _local_terms(self, parts: Parts, values: Floats) -> Iterator[RiskTerm]:
        found = zip(self._worded_regions, parts.memberships, parts.local_points, strict=True)
        for region, membership, points in found:
            if membership:
                place = "In" if membership >= 0.5 else "Near"
                words = self._words(region, values)
                text = f"{place} the sub-population, with a rule of its own, for whom {words}"
                yield RiskTerm(None, None, points, False, text)

    @cached_property
    def _regions(self) -> Floats:
        """(n_subpopulations, n_features): their normals, on standardised rows."""
        normals = np.zeros((len(self.risk.subpopulations), len(self.features.features)))
        for normal, local in zip(normals, self.risk.subpopulations, strict=True):
            normal[local.region] = local.normal
        return normals

    @cached_property
    def _worded_regions(self) -> list[Sparse]:
        worded = []
        for normal, local in zip(self._regions, self.risk.subpopulations, strict=True):
            weights, centre = self.risk.scaling.in_units(normal)
            region = Sparse.of(weights, centre - local.offset)
            worded.append(sentence.in_units_of_lead(self.features, normal, region))
        return worded

    @cached_property
    def _local_spreads(self) -> Floats:
        """(n_columns,): about how far each column moves the local rules, in log odds."""
        spreads = np.zeros(len(self.features.columns))
        for local in self.risk.subpopulations:
            np.add.at(spreads, self.features.sources[local.support], np.abs(local.slopes))
        return spreads / max(len(self.risk.subpopulations), 1)

    @cached_property
    def _adjuster(self) -> Adjuster:
        return Adjuster(self.risk, self.candidates, self._sweeper, self._cut)

    @cached_property
    def _sweeper(self) -> Sweeper:
        return Sweeper(self.risk, self._cut)

    @cached_property
    def _finder(self) -> ClassFinder:
        return ClassFinder(self.search, self.risk.scaling, self.decision_threshold)

    @cached_property
    def _ranked(self) -> RankedRows:
        return RankedRows(self.risks(self.cells), self.outcome, self.trusted)
