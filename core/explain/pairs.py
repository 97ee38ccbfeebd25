"""A rule with its class, and the training rows that they are counted on."""

import math
from dataclasses import dataclass

import numpy as np

from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.features import FeatureMap
from refclass.core.linear.halfspace import LARGEST, excess

LEAST_CLASS_SHARE = 0.1  # of the training rows; a smaller class has too short a record
CLEARANCE = 1e-11  # of a sum's terms; far more than two orders of summing can differ by


@dataclass(frozen=True)
class Sparse:
    """Σ weight × feature ≥ threshold, in original units."""

    used: list[int]
    """Features, in the order in which they are printed."""
    weights: Floats
    threshold: float

    @classmethod
    def of(cls, weights: Floats, threshold: float) -> "Sparse":
        """weights: (n_features,). One that holds for everyone or no one keeps a term of 0."""
        used = weights.nonzero()[0].tolist() or [0]
        return cls(used, weights.take(used), float(threshold))

    @classmethod
    def through(cls, used: list[int], weights: Floats, values: Floats, margin: float) -> "Sparse":
        """Return the halfspace that a patient's values, (n_features,), exceed by `margin`."""
        values = values.take(used)
        total, least = excess(weights, 0.0, values), _clearance(weights, values)
        return cls(
            used, weights, total - (max(margin, least) if margin >= 0 else min(margin, -least))
        )


@dataclass(frozen=True)
class Pair:
    rule: Sparse
    members: Sparse

    def mistakes(self, rows: "Rows", outcome: Bools, counted: Bools) -> Bools:
        """Return whether the rule errs, for each counted member among the rows."""
        return (rows.holds(self.rule) != outcome)[rows.holds(self.members) & counted]


class Rows:
    """Some rows, with each feature expanded when it is first needed."""

    def __init__(self, features: FeatureMap, cells: Floats) -> None:
        self._features, self._cells = features, cells
        self._values: dict[int, tuple[Floats, float]] = {}
        self._whole: dict[int, bool] = {}

    def holds(self, halfspace: Sparse) -> Bools:
        return self._sums(halfspace) >= halfspace.threshold

    def whole(self, halfspace: Sparse) -> list[int]:
        """Return its features that are numbers, and whole in every row that has a value."""
        for feature in halfspace.used:
            if feature not in self._whole:
                own = self._features.features[feature]
                cells = self._cells[:, own.column]
                self._whole[feature] = own.kind == "number" and not (cells > np.floor(cells)).any()
        return [feature for feature in halfspace.used if self._whole[feature]]

    def widened(self, group: Sparse, values: Floats) -> Sparse:
        """Return a class that holds a patient and a tenth of the rows, with none on its edge."""
        sums, values = self._sums(group), values.take(group.used)
        own = excess(group.weights, 0.0, values)
        clearance = _clearance(group.weights, self._features.fills.take(group.used))
        edge = min(group.threshold, own - _clearance(group.weights, values))
        least = math.ceil(LEAST_CLASS_SHARE * len(sums))
        if np.count_nonzero(sums >= edge) < least:
            last = np.partition(sums, -least)[-least]
            below = sums[sums < last - 4 * clearance]
            edge = last / 2 + below.max() / 2 if len(below) else last - 4 * clearance
        clearance += CLEARANCE * abs(edge)
        while np.abs(sums - edge).min() <= clearance:
            edge -= 2 * clearance
        return Sparse(group.used, group.weights, float(edge))

    def _sums(self, halfspace: Sparse) -> Floats:
        """Each product is bounded, so that no sum overflows."""
        total: Floats = np.zeros(len(self._cells))
        for feature, weight in zip(halfspace.used, halfspace.weights.tolist(), strict=True):
            if feature not in self._values:
                values = self._features.values_of(feature, self._cells)
                self._values[feature] = values, float(np.abs(values).max(initial=0))
            values, largest = self._values[feature]
            bound = LARGEST / (4 * len(halfspace.used)) / max(abs(weight), 1)
            total += weight * (values if largest < bound else values.clip(-bound, bound))
        return total


def _clearance(weights: Floats, values: Floats) -> float:
    products = (abs(w * v) for w, v in zip(weights.tolist(), values.tolist(), strict=True))
    return CLEARANCE * min(1 + sum(products), LARGEST)
