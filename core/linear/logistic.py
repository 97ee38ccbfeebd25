"""The loss and the penalty of logistic ridge regression, for `newton`."""

import math
from dataclasses import dataclass

import numpy as np
import scipy
from scipy.special import expit

from refclass.core.data.arrays import Bools, Floats

INTERCEPT_RIDGE = 1e-2  # only keeps an intercept finite where all rows have one outcome


def softplus(numbers: Floats) -> Floats:
    """Return log(1 + exp(numbers)), several times faster than `numpy.logaddexp`."""
    return np.maximum(numbers, 0) + np.log1p(np.exp(-np.abs(numbers)))


@dataclass(frozen=True)
class LogLoss:
    """Σ weight × (log(1 + exp(score)) − target × score), where scores are log odds."""

    targets: Floats | Bools
    """(n_rows,): outcomes, or chances from 0 to 1."""
    weights: Floats | float = 1.0

    def value(self, scores: Floats) -> float:
        return float(np.sum(self.weights * (softplus(scores) - self.targets * scores)))

    def best_constant(self) -> float:
        """Return the log odds of the targets' rate, with half a row added to each side."""
        cases, controls = (np.sum(self.weights * side) for side in (self.targets, 1 - self.targets))
        return math.log((cases + 0.5) / (controls + 0.5))

    def derivatives(self, scores: Floats) -> tuple[Floats, Floats]:
        """Return weight × (p − target) and weight × p(1 − p), with p = σ(score)."""
        risks = expit(scores)
        return self.weights * (risks - self.targets), self.weights * risks * (1 - risks)


@dataclass(frozen=True)
class Ridge:
    """A normal prior on each coefficient: Σ precision × (coefficient − mean)² / 2."""

    precisions: Floats
    """(n_features + 1,), the intercept's last. A huge one holds its coefficient at the mean."""
    means: Floats | float = 0.0
    nonnegative: Bools | None = None
    """(n_features + 1,): the coefficients that may not fall below 0."""

    def value(self, coefficients: Floats) -> float:
        return float(self.precisions @ (coefficients - self.means) ** 2 / 2)

    def minimise(self, hessian: Floats, gradient: Floats, here: Floats) -> Floats:
        """Take Newton's step. If it breaks a bound, solve the dual (Lawson and Hanson, 1974)."""
        curvature = hessian + np.diag(self.precisions)
        free = here - np.linalg.solve(curvature, gradient + self.precisions * (here - self.means))
        bound = self.nonnegative
        if bound is None or (free[bound] >= 0).all():
            return free
        influence = np.linalg.solve(curvature, np.eye(len(here))[:, bound])
        root = np.linalg.cholesky(influence[bound])
        wanted = -np.linalg.solve(root, free[bound])
        multipliers = scipy.optimize.nnls(root.T, wanted, maxiter=30 * len(root))[0]
        found = free + influence @ multipliers
        return np.where(bound, np.maximum(found, 0), found)

    def covariance(self, hessian: Floats, here: Floats | None = None) -> Floats:
        """Return the posterior's, by Laplace's approximation: (the loss's Hessian + ridge)⁻¹."""
        return np.linalg.inv(hessian + np.diag(self.precisions))
