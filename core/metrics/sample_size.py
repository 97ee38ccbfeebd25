"""How many patients it takes to develop a model of a binary outcome, by Riley's three criteria."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import entr, expit, logit, ndtri

from refclass.core.metrics.intervals import Z

SHRINKAGE = 0.9  # the effects may be a tenth too large
OPTIMISM = 0.05  # of Nagelkerke's R²
MARGIN = 0.05  # of the overall risk
CAUTIOUS_SHARE = 0.15  # of the greatest R²: what the criteria assume where nothing is known


@dataclass(frozen=True)
class SampleSize:
    r_squared: float
    """Cox and Snell's, as it was assumed."""
    for_shrinkage: int
    for_optimism: int
    for_overall_risk: int

    @property
    def needed(self) -> int:
        return max(self.for_shrinkage, self.for_optimism, self.for_overall_risk)


def sample_size(parameters: int, prevalence: float, r_squared: float) -> SampleSize:
    """Return the patients that each criterion of Riley et al. (2019) needs.

    For a shrinkage S, n = parameters / ((S − 1) × ln(1 − R² / S)). An optimism of δ allows
    S = R² / (R² + δ × the greatest R²). The overall risk p needs (Z / margin)² × p(1 − p).
    """

    def for_shrinkage(factor: float) -> int:
        return math.ceil(parameters / ((factor - 1) * math.log1p(-r_squared / factor)))

    least_shrinkage = r_squared / (r_squared + OPTIMISM * greatest_r_squared(prevalence))
    overall = math.ceil((Z / MARGIN) ** 2 * prevalence * (1 - prevalence))
    return SampleSize(r_squared, for_shrinkage(SHRINKAGE), for_shrinkage(least_shrinkage), overall)


def greatest_r_squared(prevalence: float) -> float:
    """Return 1 − exp(−2 × the outcome's entropy), which a perfect model has (Nagelkerke, 1991)."""
    return -math.expm1(-2 * float(entr(prevalence) + entr(1 - prevalence)))


def r_squared_at(auc: float, prevalence: float) -> float:
    """Return Cox and Snell's R², if scores are normal with one variance in both outcomes.

    Their means are then √2 × Φ⁻¹(AUC) apart, and R² = 1 − exp(−2 × the entropy that the score
    removes). Riley et al. (2021) simulate this; here it is Gauss–Hermite quadrature.
    """
    gap = math.sqrt(2) * float(ndtri(min(auc, 1 - 1e-9)))
    nodes, weights = np.polynomial.hermite_e.hermegauss(61)
    left = 0.0
    for share, mean in ((prevalence, gap), (1 - prevalence, 0.0)):
        risks = expit(logit(prevalence) + gap * (nodes + mean - gap / 2))
        left += share * float(np.average(entr(risks) + entr(1 - risks), weights=weights))
    return -math.expm1(-2 * (float(entr(prevalence) + entr(1 - prevalence)) - left))
