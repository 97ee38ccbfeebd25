"""A rule with its class, and the training rows that they are counted on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.features import FeatureMap
from refclass.core.explain.conditions import Condition
from refclass.core.linear.halfspace import LARGEST, Halfspace, excess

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

    def text(self, features: FeatureMap) -> str:
        return _listed([one.text(features) for one in self.conditions], "or" if self.any else "and")

    def patients(self, features: FeatureMap) -> str:
        """Return it as the name of a class."""
        phrases = [condition.phrase(features) for condition in self.conditions]
        return f"Patients with {_listed(phrases, 'and')}" if phrases else EVERYONE

    def halfspace(self, features: FeatureMap, text: str, met: Sequence[bool] = ()) -> Halfspace:
        """Return it beside a patient. met: which conditions they meet; by default, all."""
        values = map(float, met) if met else repeat(1.0)
        terms = (
            one.term(features, value) for one, value in zip(self.conditions, values, strict=False)
        )
        return Halfspace(text, tuple(terms), self.threshold)


def _listed(items: list[str], word: str) -> str:
    return f"{', '.join(items[:-1])} {word} {items[-1]}" if len(items) > 1 else items[0]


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

    @classmethod
    def through(cls, used: list[int], weights: Floats, values: Floats, margin: float) -> "Sparse":
        """Return the halfspace that a patient's values, (n_features,), exceed by `margin`."""
        values = values.take(used)
        total, least = excess(weights, 0.0, values), _clearance(weights, values)
        return cls(
            used, weights, total - (max(margin, least) if margin >= 0 else min(margin, -least))
        )

    def clearly(self, holds: bool, values: Floats) -> bool:
        """Return whether it holds, or fails, for a patient's values however they are summed."""
        values = values.take(self.used)
        margin = excess(self.weights, self.threshold, values)
        return (margin if holds else -margin) > _clearance(self.weights, values)


@dataclass(frozen=True)
class Pair:
    rule: Clause | Sparse
    members: Clause | Sparse


class Rows:
    """Some rows, with each feature expanded when it is first needed."""

    def __init__(self, features: FeatureMap, cells: Floats) -> None:
        self._features, self._cells = features, cells
        self._values: dict[int, tuple[Floats, float]] = {}
        self._whole: dict[int, bool] = {}

    def holds(self, halfspace: Clause | Sparse) -> Bools:
        if isinstance(halfspace, Sparse):
            return self._sums(halfspace) >= halfspace.threshold
        met = (condition.met_by(self._cells) for condition in halfspace.conditions)
        return sum(met, np.zeros(len(self._cells))) >= halfspace.threshold

    def is_whole(self, column: int) -> bool:
        """Return whether a column is a number, and whole in every row that has a value."""
        if column not in self._whole:
            cells, is_number = (
                self._cells[:, column],
                self._features.columns[column].type == "number",
            )
            self._whole[column] = is_number and not (cells > np.floor(cells)).any()
        return self._whole[column]

    def whole(self, halfspace: Sparse) -> list[int]:
        """Return its features that are whole numbers."""
        used = ((at, self._features.features[at]) for at in halfspace.used)
        return [at for at, one in used if one.kind == "number" and self.is_whole(one.column)]

    def widened(self, group: Sparse, values: Floats | None) -> Sparse:
        """Return a class with any patient given and a tenth of the rows, none on its edge."""
        sums, edge = self._sums(group), group.threshold
        clearance = _clearance(group.weights, self._features.fills.take(group.used))
        if values is not None:
            own = values.take(group.used)
            edge = min(edge, excess(group.weights, 0.0, own) - _clearance(group.weights, own))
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
