"""The rows that the search learns from: few enough that latency does not grow with the table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.features import FeatureMap
from refclass.core.linear.scaling import Scaling

SAMPLE_ROWS = 4096  # they place a cut or an edge to about a hundredth of the rows
RARE_SHARE = 0.25  # of the sample is kept for the rarer outcome, if the table has that many


@dataclass(frozen=True)
class Sample:
    """Standardised rows in random order."""

    rows: Floats
    """(n_rows, n_features), float32."""
    outcome: Bools
    weights: Floats
    """(n_rows,), float32, with mean 1. They undo the extra share of a rare outcome."""

    def take(self, chosen: Ints | slice) -> "Sample":
        return Sample(self.rows[chosen], self.outcome[chosen], self.weights[chosen])

    def misclassification_costs(self, threshold: float) -> Floats:
        """Return what it costs to be wrong on each row, under a decision threshold's trade-off."""
        costs = np.where(self.outcome, 1 - threshold, threshold) * self.weights
        return (costs / costs.mean()).astype(np.float32)

    @cached_property
    def columns(self) -> Floats:
        """(n_features, n_rows), contiguous."""
        return np.ascontiguousarray(self.rows.T)

    @cached_property
    def varied(self) -> Ints:
        """The features that are not constant; the first, if all are."""
        found = np.flatnonzero(np.ptp(self.rows, axis=0))
        return found if len(found) else np.zeros(1, dtype=int)


def draw_rows(
    outcome: Bools, weights: Floats, size: int, random: np.random.Generator
) -> tuple[Ints, Floats]:
    """Return up to `size` rows that have weight, in random order, and their weights as a sample."""
    shuffled = random.permutation(np.flatnonzero(weights))
    rare, common = sorted((shuffled[outcome[shuffled] == side] for side in (False, True)), key=len)
    rare_rows = round(size * max(RARE_SHARE, len(rare) / len(shuffled)))
    shares = np.zeros(len(outcome))
    for rows, most in (rare, rare_rows), (common, size - min(rare_rows, len(rare))):
        drawn = rows[:most]
        shares[drawn] = weights[drawn] * len(rows) / max(len(drawn), 1)
    chosen = shuffled[shares[shuffled] > 0]
    return chosen, shares[chosen] / shares[chosen].mean()


def sample_of(
    features: FeatureMap, scaling: Scaling, cells: Floats, outcome: Bools, weights: Floats
) -> Sample:
    return Sample(scaling.standardise(features.values(cells)), outcome, weights.astype(np.float32))
