"""The reweighted hinge loss, minimised over a ball, with a proof of how close the answer is."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy
from scipy.special import entr, expit

from refclass.core.data.arrays import Bools, Floats
from refclass.core.linear.logistic import Ridge, softplus
from refclass.core.linear.moments import first_moments
from refclass.core.linear.newton import MOST_STEPS, NotConverged, newton_step

SMOOTHINGS = tuple(4.0**-power for power in range(9))  # each optimum is a good start for the next
TOLERANCE = 1e-3  # of a step, in widths of the corner; the next would be about its square
NEGLIGIBLE, LARGEST_GAP = 1e-9, 0.01  # in the mean loss, which starts at about 1
DAMPING = 1e-6  # of the Hessian's diagonal, which float32 rows give to about 1e-7
FIXED = 1e30  # a precision that holds a coefficient at 0


@dataclass(frozen=True)
class Solution:
    coefficients: Floats
    """(n_features + 1,): the normal, and then the offset."""
    duality_gap: float
    """No halfspace in the ball has a mean loss that is lower by more than this."""


@dataclass(frozen=True)
class HingeLoss:
    """The mean of max(0, 1 − sign × score). A `smoothing` rounds the corner to a softplus."""

    signs: Floats
    shares: Floats
    """(n_rows,): weights that sum to 1."""
    smoothing: float

    def value(self, scores: Floats) -> float:
        shortfalls = 1 - self.signs * scores
        if not self.smoothing:
            return float(self.shares @ np.maximum(shortfalls, 0))
        return float(self.smoothing * self.shares @ softplus(shortfalls / self.smoothing))

    def duals(self, scores: Floats) -> Floats:
        return expit((1 - self.signs * scores) / self.smoothing)

    def derivatives(self, scores: Floats) -> tuple[Floats, Floats]:
        duals = self.duals(scores)
        curvatures = duals * (1 - duals) / self.smoothing + 1e-7  # none, far from the corner
        return -self.shares * duals * self.signs, self.shares * curvatures


@dataclass(frozen=True)
class Ball:
    """The constraint that the normal is no longer than `radius`, as a penalty for `newton`."""

    radius: float
    free_offset: bool
    nonnegative: Bools | None

    def value(self, coefficients: Floats) -> float:
        return 0.0

    def minimise(self, hessian: Floats, gradient: Floats, here: Floats) -> Floats:
        """The minimum is that under a ridge, whose size is the constraint's multiplier."""
        hessian = hessian + np.diag(DAMPING * hessian.diagonal())

        def under(log_ridge: float) -> Floats:
            precisions = np.full(len(here), math.exp(log_ridge))
            precisions[-1] = 0 if self.free_offset else FIXED
            found = Ridge(precisions, 0.0, self.nonnegative).minimise(hessian, gradient, here)
            return np.append(found[:-1], found[-1] * self.free_offset)

        def beyond(log_ridge: float) -> float:
            return float(np.linalg.norm(under(log_ridge)[:-1]) - self.radius)

        least, most = math.log(1e-12), math.log(FIXED)
        return under(
            least if beyond(least) <= 0 else scipy.optimize.brentq(beyond, least, most, xtol=1e-10)
        )


@dataclass(frozen=True)
class Hinge:
    """The weighted mean of max(0, 1 − sign × score), over normals no longer than `radius`."""

    rows: Floats
    """(n_rows, n_features)"""
    signs: Floats
    """(n_rows,), 1 or −1."""
    weights: Floats
    """(n_rows,)"""
    radius: float
    free_offset: bool = False
    smoothing: float = 0.0
    """Above 0, the corner is rounded to a softplus of this width."""
    nonnegative: Bools | None = None
    """(n_features + 1,): the coefficients that may not fall below 0."""

    def minimise(self, start: Floats | None = None) -> Solution:
        """Return the best halfspace. start: coefficients that meet the constraints."""
        ball = Ball(self.radius, self.free_offset, self.nonnegative)
        loss = HingeLoss(self.signs, self._shares, self.smoothing)
        best = np.zeros(self.rows.shape[1] + 1) if start is None else start
        for smoothing in (self.smoothing,) if self.smoothing else SMOOTHINGS:
            rounded = replace(loss, smoothing=smoothing)
            for _ in range(MOST_STEPS):
                found = newton_step(self.rows, rounded, ball, best, TOLERANCE * smoothing)
                best = found.coefficients
                if found.converged or found.gap < NEGLIGIBLE:
                    break
        # Where a line separates the rows, the normal never settles, so the gap is the judge.
        gap = loss.value(found.scores) - self._lower_bound(rounded.duals(found.scores))
        if gap > LARGEST_GAP and not found.converged:
            raise NotConverged("not_converged", "The fit of the robust rule did not converge.")
        return Solution(best, max(gap, 0.0))

    @cached_property
    def _shares(self) -> Floats:
        return self.weights / self.weights.sum()

    def _lower_bound(self, duals: Floats) -> float:
        """Return the dual objective Σ w (a + smoothing × entropy(a)) − radius ‖Σ w a y x‖.

        duals: a, (n_rows,), each from 0 to 1.
        """
        if self.free_offset:
            # The dual of a free offset asks both classes for equal totals.
            side = (self.signs > 0).astype(int)
            totals = np.bincount(side, self._shares * duals, 2) + np.finfo(float).tiny
            duals = duals * (totals.min() / totals)[side]
        gains = duals + self.smoothing * (entr(duals) + entr(1 - duals))
        resultant = first_moments(self.rows, self._shares * duals * self.signs)
        if self.nonnegative is not None:
            resultant[self.nonnegative[:-1] & (resultant < 0)] = 0
        return float(self._shares @ gains - self.radius * np.linalg.norm(resultant))
