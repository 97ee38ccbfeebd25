"""A list of sparse linear rules, held as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.linear.halfspace import LARGEST
from refclass.core.linear.scaling import Scaling


@dataclass(frozen=True)
class Rules:
    """A rule says yes when its margin, Σ weight × feature + offset, is at least 0."""

    supports: Ints
    """(n_rules, sparsity): each rule's features, in increasing order."""
    weights: Floats
    """(n_rules, sparsity)"""
    offsets: Floats
    """(n_rules,)"""

    def __len__(self) -> int:
        return len(self.offsets)

    def take(self, chosen: Ints | Bools | slice | list[int]) -> "Rules":
        return Rules(self.supports[chosen], self.weights[chosen], self.offsets[chosen])

    def cut_at(self, margin: float) -> "Rules":
        """Return the rules that say yes where these reach a margin."""
        return Rules(self.supports, self.weights, self.offsets - margin)

    def margins(self, columns: Floats) -> Floats:
        """Return each rule's margin on standardised rows, (n_rules, n_rows).

        columns: (n_features, n_rows).
        """
        weights = self.weights.astype(columns.dtype)
        total = weights[:, :1] * columns[self.supports[:, 0]]
        for term in range(1, weights.shape[1]):
            total += weights[:, term, None] * columns[self.supports[:, term]]
        total += self.offsets.astype(columns.dtype)[:, None]
        return total

    def margins_of(self, values: Floats) -> Floats:
        """Return the margins, (..., n_rules), on values of any size, (..., n_features)."""
        bound = LARGEST / 8
        with np.errstate(over="ignore"):
            products = values[..., self.supports] * self.weights
        return np.minimum(np.maximum(products, -bound), bound).sum(axis=-1) + self.offsets

    def in_units(self, scaling: Scaling) -> "Rules":
        """Return rules on standardised rows as rules on the table's own values."""
        weights = self.weights * scaling.factors[self.supports]
        shifts = (weights * scaling.centres[self.supports]).sum(axis=1)
        return Rules(self.supports, weights, self.offsets - shifts)

    def dense(self, rule: int, n_features: int) -> tuple[Floats, float]:
        """Return one rule's weights, (n_features,), and its threshold."""
        weights = np.zeros(n_features)
        weights[self.supports[rule]] = self.weights[rule]
        return weights, -float(self.offsets[rule])


def join(lists: Sequence[Rules]) -> Rules:
    return Rules(
        np.concatenate([rules.supports for rules in lists]),
        np.concatenate([rules.weights for rules in lists]),
        np.concatenate([rules.offsets for rules in lists]),
    )
