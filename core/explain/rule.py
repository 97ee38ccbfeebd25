"""Candidate rules on a patient's main drivers, adjusted so that they give the patient's risk."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.special import expit

from refclass.core.additive.grid import FARTHEST
from refclass.core.additive.local import REACH
from refclass.core.additive.risk import Parts, Risk
from refclass.core.data.arrays import Floats
from refclass.core.data.ranges import LEAST_STEPS
from refclass.core.explain.sweep import Sweeper

DRIVERS = 4  # the columns with the most points, among which a rule is chosen
MOST_RULES = 3  # for which a class is sought
MOST_FORGONE = 0.2  # of the main drivers' points; a rule that forgoes more is not tried
NEARBY = 0.1  # of a column's usual range; a weight's sign is the curve's over this on each side
LARGEST_PRODUCT = 1e8  # of a weight and a value; a larger one would round the risk away
ROOM = 0.9  # of the weight at which a rule would tip at the very end of the observed range


@dataclass(frozen=True)
class Candidate:
    """A rule for one patient, but for its threshold."""

    features: tuple[int, ...]
    weights: tuple[float, ...]
    forgone: float = 0.0
    """The share of the main drivers' points that its columns lack."""


@dataclass(frozen=True)
class CandidateList:
    """Every set of `sparsity` features is a rule. Its threshold is set for each patient.

    The risk is a sum, so a feature's weight does not depend on its partners, and is stored once.
    """

    sparsity: int
    weights: Floats
    """(n_features,): a number's least-squares slope, or a level's points less the others'."""
    steps: Floats
    """(n_columns,): `NEARBY` of each number's usual range."""


def learn_list(risk: Risk, sparsity: int) -> CandidateList:
    features, additive = risk.features, risk.additive
    weights, steps = np.zeros(len(features.features)), np.ones(len(features.columns))
    for index, feature in enumerate(features.features):
        slots = additive.basis.grid.measured(feature.column)
        values, counts = additive.basis.grid.positions[slots], additive.counts[slots]
        if feature.kind == "missing" or np.count_nonzero(counts) < 2:
            continue
        span, shares = values[-1] - values[0], counts / counts.sum()
        low, high = np.interp((0.1, 0.9), np.cumsum(shares) - shares / 2, values)
        steps[feature.column] = NEARBY * (high - low or span)
        along = (values - values[0]) / span if feature.level is None else values == feature.level
        centred = along - shares @ along
        slope = shares @ (centred * additive.points[slots]) / (shares @ centred**2 + 1e-300)
        weights[index] = slope / span if feature.level is None else slope
    return CandidateList(sparsity, weights, steps)


class Adjuster:
    def __init__(self, risk: Risk, listed: CandidateList, sweeper: Sweeper, cut: float) -> None:
        """cut: the decision threshold, in log odds."""
        self._risk, self._listed, self._sweeper, self._cut = risk, listed, sweeper, cut
        self._features, self._grid = risk.features, risk.additive.basis.grid

    def candidates(self, patient: Floats, parts: Parts) -> list[Candidate]:
        """Return the rules on the patient's main drivers, those on the very greatest first."""
        if self._local and (local := self._local_rule(patient, parts)):
            return [local]
        cells, influences = patient.tolist(), parts.influences.tolist()
        drivers: dict[int, float] = {}
        for column in sorted(self._order, key=influences.__getitem__, reverse=True):
            feature = self._feature_for(column, cells[column])
            if feature is not None and (influences[column] or not drivers):
                drivers[feature] = influences[column]
            if len(drivers) == DRIVERS:
                break
        if not drivers:  # The model knows nothing of this patient, so the rule is its threshold.
            given = (self._by_column[at] for at in self._order if not math.isnan(cells[at]))
            return [Candidate((next((one for own in given for one in own.values()), 0),), (0.0,))]
        sets = combinations(drivers, min(self._listed.sparsity, len(drivers)))
        points = {features: sum(map(drivers.__getitem__, features)) for features in sets}
        most = max(points.values())
        best = sorted(points, key=points.__getitem__, reverse=True)[:MOST_RULES]
        best = [features for features in best if points[features] >= (1 - MOST_FORGONE) * most]
        weights = {at: self._weight(at, patient, parts) for at in set().union(*best)}
        return [
            Candidate(own, tuple(map(weights.__getitem__, own)), 1 - points[own] / (most or 1))
            for own in best
        ]

    def _local_rule(self, patient: Floats, parts: Parts) -> Candidate | None:
        """Return the rule of the patient's sub-population, if any, scaled to give the risk."""
        holding = zip(self._risk.subpopulations, parts.memberships, strict=True)
        local = next((one for one, share in reversed([*holding]) if share >= 0.5), None)
        if local is None or np.isnan(patient[self._features.sources[local.support]]).any():
            return None
        scaling, threshold = self._risk.scaling, expit(self._cut)
        standard = scaling.exact(self._features.values(patient))[local.support]
        own = local.slopes @ standard.clip(-REACH, REACH) - local.tipping_sum(threshold)
        scale = (parts.log_odds - self._cut) / own if own else 0.0
        if not scale > 0 or np.abs(standard).max() > REACH:
            return None
        weights = scale * local.slopes * scaling.factors[local.support]
        return Candidate(tuple(local.support.tolist()), tuple(weights.tolist()))

    def _feature_for(self, column: int, cell: float) -> int | None:
        """A number, the patient's own level, or the one feature of a category with two."""
        own = self._by_column[column]
        if math.isnan(cell) or None in own:
            return None if math.isnan(cell) else own[None]
        return own.get(int(cell), own.get(1) if cell == 0 else None)

    def _weight(self, feature: int, patient: Floats, parts: Parts) -> float:
        described, listed = self._features.features[feature], float(self._listed.weights[feature])
        column, value = described.column, float(patient[described.column])
        if described.level is not None:
            return self._level_weight(column, described.level, patient) if self._local else listed
        sweep = self._sweeper.sweep(column, patient, parts)
        step, margin = float(self._listed.steps[column]), parts.log_odds - self._cut
        inside = min(max(value, sweep.values[0]), sweep.values[-1])
        rise = sweep.at(inside + step) - sweep.at(inside - step)
        weight = listed if listed * rise > 0 or not rise else rise / (2 * step)
        if not weight:
            return 0.0
        downwards = (margin >= 0) == (weight > 0)
        if crossings := sweep.crossings((inside, margin), downwards):
            tipping = self._sweeper.root(column, patient, *crossings[0])
            weight = margin / (value - tipping) if margin and value != tipping else weight
        else:
            low, high = self._ranges[feature]
            if (distance := value - low if downwards else high - value) > 0:
                weight = math.copysign(min(abs(weight), ROOM * abs(margin) / distance), weight)
        return math.copysign(min(abs(weight), LARGEST_PRODUCT / (abs(value) or 1e-100)), weight)

    def _level_weight(self, column: int, level: int, patient: Floats) -> float:
        counts = self._risk.additive.counts[self._grid.measured(column)]
        levels = np.arange(len(counts), dtype=float)
        margins, others = self._sweeper.margins(column, patient, levels), counts * (levels != level)
        return float(margins[level] - margins @ others / others.sum()) if others.any() else 0.0

    @property
    def _local(self) -> bool:
        return bool(self._risk.subpopulations)

    @cached_property
    def _ranges(self) -> dict[int, tuple[float, float]]:
        """Each number's training range, widened past the rounded one that any key may see.

        Its ends are whole standard deviations from the mean, or a weight would give them away.
        """
        found, scaling = {}, self._risk.scaling
        for index, (centre, factor) in enumerate(
            zip(scaling.centres, scaling.factors, strict=True)
        ):
            column = self._features.column_of(index)
            if column.low is None or column.high is None:
                continue
            slack = column.high / LEAST_STEPS - column.low / LEAST_STEPS
            ends = np.array([column.low - slack, column.high + slack])
            if factor:
                with np.errstate(over="ignore"):
                    ends = centre + np.ceil(np.abs(ends - centre) * factor) * (-1, 1) / factor
            found[index] = tuple(ends.clip(-FARTHEST, FARTHEST).tolist())
        return found

    @cached_property
    def _order(self) -> list[int]:
        """The columns that have a feature, by name."""
        return list(dict.fromkeys(self._features.sources.tolist()))

    @cached_property
    def _by_column(self) -> list[dict[int | None, int]]:
        """Each column's features by their level. A number's is under None."""
        found: list[dict[int | None, int]] = [{} for _ in self._features.columns]
        for index, feature in enumerate(self._features.features):
            if feature.kind != "missing":
                found[feature.column][feature.level] = index
        return found
