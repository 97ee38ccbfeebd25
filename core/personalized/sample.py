"""The rows that the search learns from: few enough that latency does not grow with the table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.arrays import Bools, Floats, Ints
from core.features import FeatureMap
from core.personalized.scaling import Scaling, learn_scaling

SAMPLE_ROWS = 2048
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

    def stakes(self, threshold: float) -> Floats:
        """Return what it costs to be wrong on each row, under a decision threshold's trade-off."""
        costs = np.where(self.outcome, 1 - threshold, threshold) * self.weights
        return (costs / costs.mean()).astype(np.float32)

    def noise(self, errors: Floats) -> float:
        """Return the standard error of a good rule's error in half the rows.

        errors: (n_rules,), each rule's on all rows, summed.
        """
        return float(np.sqrt(2 * max(errors.min(), 1)) / len(self.rows))

    @cached_property
    def columns(self) -> Floats:
        """(n_features, n_rows), contiguous."""
        return np.ascontiguousarray(self.rows.T)

    @cached_property
    def varied(self) -> Ints:
        """The features that are not constant; the first, if all are."""
        found = np.flatnonzero(np.ptp(self.rows, axis=0))
        return found if len(found) else np.zeros(1, dtype=int)


def draw_sample(
    features: FeatureMap,
    cells: Floats,
    outcome: Bools,
    trust: Floats,
    random: np.random.Generator,
) -> tuple[Scaling, Sample]:
    """Return a sample of the rows with any trust, (n_rows,), and the scaling that it sets."""
    shuffled = random.permutation(np.flatnonzero(trust) if trust.any() else len(trust))
    trust = trust if trust.any() else np.ones(len(trust))
    rare, common = sorted((shuffled[outcome[shuffled] == side] for side in (False, True)), key=len)
    rare_rows = round(SAMPLE_ROWS * max(RARE_SHARE, len(rare) / len(shuffled)))
    weights = np.zeros(len(outcome))
    for rows, most in (rare, rare_rows), (common, SAMPLE_ROWS - min(rare_rows, len(rare))):
        drawn = rows[:most]
        weights[drawn] = trust[drawn] * len(rows) / max(len(drawn), 1)
    chosen = shuffled[weights[shuffled] > 0]
    values, weights = features.values(cells[chosen]), weights[chosen] / weights[chosen].mean()
    scaling = learn_scaling(values, weights)
    return scaling, Sample(scaling.standardise(values), outcome[chosen], weights.astype(np.float32))
