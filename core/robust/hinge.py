"""The reweighted hinge loss, minimised over a ball, with a proof of how close the answer is."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq
from scipy.special import entr, expit

from refclass.core.arrays import Floats
from refclass.core.linear.moments import first_moments, projections, second_moments

TOLERANCE = 1e-7  # of the loss per unit of weight; far below its sampling error
MOST_STEPS = 60  # Newton's method needs about six, and more only on rows that it can separate
SMOOTHINGS = tuple(4.0**-power for power in range(9))  # each optimum is a good start for the next


@dataclass(frozen=True)
class Solution:
    """The halfspace normal · x + offset ≥ 0."""

    normal: Floats
    offset: float
    duality_gap: float = 0.0
    """No halfspace in the ball has a mean loss that is lower by more than this."""

    def scores(self, rows: Floats) -> Floats:
        return projections(rows, self.normal) + self.offset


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

    def minimise(self, start: Solution | None = None) -> Solution:
        """Return the best halfspace, by Newton steps that stay in the ball."""
        best = start or Solution(np.zeros(self.rows.shape[1]), 0.0)
        for smoothing in (self.smoothing,) if self.smoothing else SMOOTHINGS:
            rounded = replace(self, smoothing=smoothing)
            best = rounded._descend(best)
        shortfalls = self._shortfalls(best)
        gap = self._loss(shortfalls) - self._lower_bound(expit(shortfalls / rounded.smoothing))
        return replace(best, duality_gap=max(gap, 0.0))

    def _shortfalls(self, halfspace: Solution) -> Floats:
        return 1 - self.signs * halfspace.scores(self.rows)

    def _loss(self, shortfalls: Floats) -> float:
        losses = np.maximum(shortfalls, 0)
        if self.smoothing:
            losses += self.smoothing * np.log1p(np.exp(-np.abs(shortfalls) / self.smoothing))
        return float(self.weights @ losses / self.weights.sum())

    def _lower_bound(self, pulls: Floats) -> float:
        """Return the dual objective at `pulls`, (n_rows,), each from 0 to 1."""
        shares = self.weights / self.weights.sum()
        if self.free_offset:
            # The dual of a free offset asks both classes to pull equally hard.
            side = (self.signs > 0).astype(int)
            totals = np.bincount(side, shares * pulls, 2) + np.finfo(float).tiny
            pulls = pulls * (totals.min() / totals)[side]
        gains = pulls + self.smoothing * (entr(pulls) + entr(1 - pulls))
        resultant = first_moments(self.rows, shares * pulls * self.signs)
        return float(shares @ gains - self.radius * np.linalg.norm(resultant))

    def _descend(self, here: Solution) -> Solution:
        shortfalls = self._shortfalls(here)
        loss = self._loss(shortfalls)
        for _ in range(MOST_STEPS):
            target = self._newton_target(here, expit(shortfalls / self.smoothing))
            change = self._shortfalls(target) - shortfalls
            step = 1.0
            while (reached := self._loss(shortfalls + step * change)) > loss:
                step /= 2
                if step < TOLERANCE:
                    return here
            here = Solution(
                here.normal + step * (target.normal - here.normal),
                here.offset + step * (target.offset - here.offset),
            )
            if loss - reached < TOLERANCE * self.smoothing:
                break
            shortfalls, loss = shortfalls + step * change, reached
        return here

    def _newton_target(self, here: Solution, pulls: Floats) -> Solution:
        """Return the minimum over the ball of the loss's quadratic model."""
        shares = self.weights / self.weights.sum()
        slopes = -shares * pulls * self.signs
        bends = shares * (pulls * (1 - pulls) / self.smoothing + TOLERANCE)
        gradient, hessian = first_moments(self.rows, slopes), second_moments(self.rows, bends)
        if not self.free_offset:
            return Solution(_least_in_ball(hessian, gradient, here.normal, self.radius), 0.0)
        # The best offset follows from the normal, so eliminate it.
        centre = first_moments(self.rows, bends) / bends.sum()
        hessian -= bends.sum() * np.outer(centre, centre)
        normal = _least_in_ball(hessian, gradient - slopes.sum() * centre, here.normal, self.radius)
        shift = slopes.sum() / bends.sum() + centre @ (normal - here.normal)
        return Solution(normal, float(here.offset - shift))


def _least_in_ball(hessian: Floats, gradient: Floats, here: Floats, radius: float) -> Floats:
    """Return the point of the ball at which a quadratic, expanded about `here`, is least."""
    curvatures, axes = np.linalg.eigh(hessian)
    curvatures = np.maximum(curvatures, 0) + 1e-12 * (curvatures[-1] + 1)
    pull = curvatures * (here @ axes) - gradient @ axes

    def slack(ridge: float) -> float:
        return 1 / np.linalg.norm(pull / (curvatures + ridge)) - 1 / radius

    if np.linalg.norm(pull / curvatures) <= radius:
        return axes @ (pull / curvatures)
    ridge = brentq(slack, 0, 2 * np.linalg.norm(pull) / radius, xtol=1e-18, rtol=1e-12)
    return axes @ (pull / (curvatures + ridge))
