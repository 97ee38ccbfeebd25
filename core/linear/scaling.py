"""Between a table's own units and the centred, scaled space in which the search runs."""

from dataclasses import dataclass

import numpy as np

from refclass.core.data.arrays import Floats

USUAL_SHARE = 0.9  # of the deviations from the median; the largest of these is a column's reach
WINSOR_REACHES = 10  # cells further out move the mean and the deviation no further
LEAST_SPREAD = 1e-12  # of the column's size; a smaller spread is rounding noise
GRID = 2.0**16  # standard values are multiples of 1/GRID, so that other units give the same bits
FARTHEST = 20.0  # standard deviations; the search takes cells further out to lie here


@dataclass(frozen=True)
class Scaling:
    """An affine map, so every halfspace can be printed exactly in original units."""

    centres: Floats
    """(n_features,)"""
    factors: Floats
    """(n_features,): one over the standard deviation, or 0 for a constant feature."""
    farthest: float = FARTHEST
    grid: float = GRID

    def exact(self, values: Floats) -> Floats:
        """Return values, (..., n_features), in standard deviations from the mean."""
        with np.errstate(over="ignore"):
            return (values / 2 - self.centres / 2) * (2 * self.factors)

    def standardise(self, values: Floats) -> Floats:
        """Return `exact` values as the search sees them: bounded, rounded and float32."""
        bounded = np.minimum(np.maximum(self.exact(values), -self.farthest), self.farthest)
        return (np.rint(bounded * self.grid) / self.grid).astype(np.float32)

    def in_units(self, normal: Floats) -> tuple[Floats, float]:
        """Return the weights and threshold that say normal · x ≥ 0 in original units."""
        weights = normal * self.factors
        return weights, float((weights * self.centres).sum())


def learn_scaling(values: Floats, weights: Floats) -> Scaling:
    """Centre and scale rows, (n_rows, n_features), of which a few may be wild."""
    shares = weights / weights.sum()
    centres, factors = np.array([_centre_and_factor(column, shares) for column in values.T]).T
    return Scaling(centres.copy(), factors.copy())


def _centre_and_factor(column: Floats, shares: Floats) -> tuple[float, float]:
    halves = column / 2  # so that differences of huge cells stay finite
    median = np.quantile(halves, 0.5, method="lower")
    deviations = halves - median
    sizes = np.abs(deviations)
    sizes = sizes[sizes > max(LEAST_SPREAD * abs(median), 1e-300)]
    if not len(sizes):
        return 2 * median, 0.0
    reach = np.quantile(sizes, USUAL_SHARE, method="lower")
    with np.errstate(over="ignore"):
        tame = np.clip(deviations / reach, -WINSOR_REACHES, WINSOR_REACHES)
    mean = (shares * tame).sum()
    spread = np.sqrt((shares * (tame - mean) ** 2).sum())
    return 2 * (median + reach * mean), 0.5 / reach / spread
