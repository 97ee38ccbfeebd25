"""A sub-population: a halfspace with a soft edge, in which a local rule replaces the risk.

risk = membership × the rule's risk + (1 − membership) × the risk elsewhere
membership = σ(region · x),  the rule's risk = ε + (1 − 2ε) × σ(rule · x)
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from refclass.core.data.arrays import Floats, Ints

REACH = 4.0  # standard deviations; a cell further out counts as if it lay here
OUTSIDE = 0.02  # a lower membership counts as none, so that most patients have no such term


@dataclass(frozen=True)
class Mixed:
    """A sub-population at some rows. Each is (n_rows,)."""

    membership: Floats
    says_yes: Floats
    """σ(rule · x)"""
    own: Floats
    """The local rule's risk."""
    risks: Floats


@dataclass(frozen=True)
class Subpopulation:
    """Its functions take standardised columns within `REACH`, (n_features, n_rows)."""

    region: Ints
    """The features of the halfspace."""
    support: Ints
    """The features of the rule."""
    coefficients: Floats
    """The halfspace's slopes and intercept, then the rule's, then the log odds of 2ε."""
    covariance: Floats | None = None

    @property
    def normal(self) -> Floats:
        return self.coefficients[: len(self.region)]

    @property
    def offset(self) -> float:
        return float(self.coefficients[len(self.region)])

    @property
    def slopes(self) -> Floats:
        return self.coefficients[len(self.region) + 1 : -2]

    @property
    def noise(self) -> float:
        """ε: how often a member's outcome goes against even the clearest rule."""
        return float(expit(self.coefficients[-1])) / 2

    def tipping_sum(self, risk: float) -> float:
        """Return the Σ slope × feature at which the rule gives a risk. NaN if it never does."""
        return float(logit((risk - self.noise) / (1 - 2 * self.noise)) - self.coefficients[-2])

    def mix(self, columns: Floats, elsewhere: Floats) -> Mixed:
        """elsewhere: (n_rows,), the risks without this sub-population."""
        depths = ordered_sum(self.normal[:, None] * columns[self.region]) + self.offset
        margins = ordered_sum(self.slopes[:, None] * columns[self.support]) + self.coefficients[-2]
        membership = np.maximum(expit(depths) - OUTSIDE, 0) / (1 - OUTSIDE)
        says_yes = expit(margins)
        own = self.noise + (1 - 2 * self.noise) * says_yes
        return Mixed(membership, says_yes, own, elsewhere + membership * (own - elsewhere))

    def jacobian(self, columns: Floats, elsewhere: Floats, mixed: Mixed) -> Floats:
        """Return how each risk moves with each coefficient, (n_coefficients, n_rows)."""
        inside, says_yes, noise = mixed.membership, mixed.says_yes, self.noise
        softness = (inside > 0) * (inside + OUTSIDE * (1 - inside)) * (1 - inside)
        by_depth = softness * (mixed.own - elsewhere)
        by_margin = inside * (1 - 2 * noise) * says_yes * (1 - says_yes)
        by_noise = inside * (1 - 2 * says_yes) * noise * (1 - 2 * noise)
        region, rule = columns[self.region] * by_depth, columns[self.support] * by_margin
        return np.vstack([region, by_depth, rule, by_margin, by_noise])


def ordered_sum(parts: Floats) -> Floats:
    """Add up the first axis in order, so that a row has the same bits alone and in a batch."""
    if parts.shape[1] == 1:  # numpy would sum a lone column pairwise
        return np.add.accumulate(parts)[-1]
    return np.add.reduce(np.ascontiguousarray(parts))
