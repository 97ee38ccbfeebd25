"""The rows that the search learns from: few enough that latency does not grow with the table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from refclass.core.arrays import Bools, Floats, Ints
from refclass.core.data.features import FeatureMap
from refclass.core.personalized.scaling import Scaling, learn_scaling

SAMPLE_ROWS = 2048
FITTING_ROWS = 16_384  # for the tuned list, which is built once and can afford more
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


def draw_samples(
    features: FeatureMap,
    cells: Floats,
    outcome: Bools,
    trust: Floats,
    random: np.random.Generator,
) -> tuple[Scaling, Sample, Sample]:
    """Return a scaling, the sample that the search keeps, and a larger one to fit rules on.

    trust: (n_rows,). Rows with none are left out, unless that is all of them.
    """
    trust = trust if trust.any() else np.ones(len(trust))
    shuffled = random.permutation(np.flatnonzero(trust))
    small, large = (_draw(shuffled, outcome, trust, size) for size in (SAMPLE_ROWS, FITTING_ROWS))
    scaling = learn_scaling(features.values(cells[large[0]]), large[1])

    def sample(rows: Ints, weights: Floats) -> Sample:
        standard = scaling.standardise(features.values(cells[rows]))
        return Sample(standard, outcome[rows], weights.astype(np.float32))

    return scaling, sample(*small), sample(*large)


def _draw(shuffled: Ints, outcome: Bools, trust: Floats, size: int) -> tuple[Ints, Floats]:
    """Return up to `size` of the shuffled rows, and their weights."""
    rare, common = sorted((shuffled[outcome[shuffled] == side] for side in (False, True)), key=len)
    rare_rows = round(size * max(RARE_SHARE, len(rare) / len(shuffled)))
    weights = np.zeros(len(outcome))
    for rows, most in (rare, rare_rows), (common, size - min(rare_rows, len(rare))):
        drawn = rows[:most]
        weights[drawn] = trust[drawn] * len(rows) / max(len(drawn), 1)
    chosen = shuffled[weights[shuffled] > 0]
    return chosen, weights[chosen] / weights[chosen].mean()
