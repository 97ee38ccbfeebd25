"""A sub-population's own rule and halfspace, which are weighted sums in the table's units."""

import math

import numpy as np

from refclass.core.additive.points import RiskTerm
from refclass.core.additive.risk import Risk
from refclass.core.data.arrays import Floats
from refclass.core.explain import sentence
from refclass.core.explain.pairs import Pair, Rows, Sparse


class LocalPairs:
    def __init__(self, risk: Risk, rows: Rows, threshold: float, class_terms: int | None) -> None:
        self._features, self._rows = risk.features, rows
        self._regions: list[Sparse] = []
        self._pairs: list[tuple[Sparse, Sparse] | None] = []
        for local in risk.subpopulations:
            normal, slopes = np.zeros((2, len(risk.features.features)))
            normal[local.region], slopes[local.support] = local.normal, local.slopes
            self._regions.append(_in_units(risk, normal, -local.offset))
            normal[(-np.abs(normal)).argsort(kind="stable")[class_terms or len(normal) :]] = 0
            members = rows.widened(_in_units(risk, normal, -local.offset), None)
            weights, centre = risk.scaling.in_units(slopes)
            rule = Sparse.of(weights, centre + local.tipping_sum(threshold))
            self._pairs.append((rule, members) if math.isfinite(rule.threshold) else None)

    def pair(self, cells: Floats, memberships: list[float], positive: bool) -> Pair | None:
        """Return the pair of a patient's sub-population.

        None if they are in none, if it rests on their blanks, or if its edge, which is soft, leaves
        them with another prediction than its rule gives.
        """
        inside = [own for own, share in zip(self._pairs, memberships, strict=True) if share >= 0.5]
        if not inside or inside[-1] is None:
            return None
        (rule, members), values = inside[-1], self._features.values(cells)
        if np.isnan(cells[self._features.sources[rule.used + members.used]]).any():
            return None
        agrees = rule.clearly(positive, values) and members.clearly(True, values)
        return Pair(rule, members) if agrees else None

    def terms(self, cells: Floats, memberships: list[float], points: list[float]) -> list[RiskTerm]:
        values, found = self._features.values(cells), []
        for region, membership, earned in zip(self._regions, memberships, points, strict=True):
            if membership:
                place = "In" if membership >= 0.5 else "Near"
                words = sentence.condition(self._features, region, values, self._rows.whole(region))
                text = f"{place} the sub-population, with a rule of its own, for whom {words}"
                found.append(RiskTerm(None, None, earned, False, text))
        return found


def _in_units(risk: Risk, normal: Floats, edge: float) -> Sparse:
    weights, centre = risk.scaling.in_units(normal)
    return sentence.in_units_of_lead(risk.features, normal, Sparse.of(weights, centre + edge))
