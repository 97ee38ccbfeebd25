"""A rule with its class, and the training rows that they are counted on."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.features import FeatureMap
from refclass.core.explain.conditions import Condition
from refclass.core.linear.halfspace import LARGEST, margin_of, margins_of

LEAST_CLASS_SHARE = 0.1  # of the training rows; a smaller class has too short a record
EVERYONE = "All past patients"
CLEARANCE = 1e-11  # of a sum's terms; far more than two orders of summing can differ by


@dataclass(frozen=True)
class Clause:
    """All of some conditions, or any: a halfspace whose weights are 1. All of none is everyone."""

    conditions: tuple[Condition, ...]
    any: bool = False

    @property
    def threshold(self) -> float:
        return 0.5 if self.any else len(self.conditions) - 0.5

    def text(self, features: FeatureMap, is_class: bool) -> str:
        """Return it as a rule, or as the name of a class."""
        if not self.conditions:
            return EVERYONE
        *first, last = (one.text(features, is_class) for one in self.conditions)
        text = f"{', '.join(first)} {'or' if self.any else 'and'} {last}" if first else last
        return f"Patients with {text}" if is_class else text


@dataclass(frozen=True, eq=False)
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

    def clearly(self, holds: bool, values: Floats) -> bool:
        """Return whether it holds, or fails, for a patient's values however they are summed."""
        values = values.take(self.used)
        margin = margin_of(self.weights, self.threshold, values)
        return (margin if holds else -margin) > _clearance(self.weights, values)


@dataclass(frozen=True)
class Pair:
    rule: Clause | Sparse
    members: Clause | Sparse


class Rows:
    """Some rows, with each feature expanded when it is first needed."""

    def __init__(self, features: FeatureMap, cells: Floats) -> None:
        self._features, self._cells = features, cells
        self._values: dict[int, Floats] = {}

    def holds(self, halfspace: Clause | Sparse) -> Bools:
        if isinstance(halfspace, Sparse):
            return self.sums(halfspace) >= halfspace.threshold
        met = (condition.met_by(self._cells) for condition in halfspace.conditions)
        return sum(met, np.zeros(len(self._cells))) >= halfspace.threshold

    @cached_property
    def is_whole(self) -> list[bool]:
        """Whether each column is a number, and whole in every row that has a value."""
        columns = zip(self._features.columns, self._cells.T, strict=True)
        return [one.type == "number" and not (own > np.floor(own)).any() for one, own in columns]

    def whole(self, halfspace: Sparse) -> list[int]:
        """Return its features that are whole numbers."""
        used = ((at, self._features.features[at]) for at in halfspace.used)
        return [at for at, one in used if one.kind == "number" and self.is_whole[one.column]]

    def widened(self, group: Sparse, values: Floats | None) -> Sparse:
        """Return a class with any patient given and a tenth of the rows, none on its edge."""
        sums, edge = self.sums(group), group.threshold
        clearance = _clearance(group.weights, self._features.fills.take(group.used))
        if values is not None:
            own = values.take(group.used)
            edge = min(edge, margin_of(group.weights, 0.0, own) - _clearance(group.weights, own))
        least = math.ceil(LEAST_CLASS_SHARE * len(sums))
        if np.count_nonzero(sums >= edge) < least:
            last = np.partition(sums, -least)[-least]
            below = sums[sums < last - 4 * clearance]
            edge = last / 2 + below.max() / 2 if len(below) else last - 4 * clearance
        clearance += CLEARANCE * abs(edge)
        while np.abs(sums - edge).min() <= clearance:
            edge -= 2 * clearance
        return Sparse(group.used, group.weights, float(edge))

    def sums(self, halfspace: Sparse) -> Floats:
        for feature in {*halfspace.used} - self._values.keys():
            self._values[feature] = self._features.values_of(feature, self._cells)
        values = np.array([self._values[feature] for feature in halfspace.used])
        return margins_of(halfspace.weights, 0.0, values.T)


def _clearance(weights: Floats, values: Floats) -> float:
    products = (abs(w * v) for w, v in zip(weights.tolist(), values.tolist(), strict=True))
    return CLEARANCE * min(1 + sum(products), LARGEST)
