"""Choosing a few features of a logistic regression, one at a time, by Rao's score test.

Adding a feature x to a fit lowers the loss by about U² / 2V. U is Σ x × residual, and V is x's
information less what the fit's own features explain of it (Rao, 1948).
"""

from dataclasses import dataclass

import numpy as np

from refclass.core.data.arrays import Floats
from refclass.core.linear.logistic import INTERCEPT_RIDGE, LogLoss, Ridge
from refclass.core.linear.newton import Optimum, newton

TOLERANCE = 1e-2  # in log odds; after such a step, the next would be about its square


@dataclass(frozen=True)
class Subset:
    chosen: list[int]
    fit: Optimum
    """It has a slope for each of them, in order, and none is below 0."""


class Stepwise:
    def __init__(self, rows: Floats, loss: LogLoss) -> None:
        """rows: (n_rows, n_candidates). Each candidate may only raise the log odds."""
        self._columns, self._loss = np.ascontiguousarray(rows.T, np.float32), loss
        self._squares = self._columns**2

    def empty(self) -> Subset:
        return self._fit([], np.array([self._loss.best_constant()]))

    def grown(self, subset: Subset) -> Subset | None:
        """Return it with the best candidate added, or None if there is none that helps."""
        slopes, curvatures = (
            a.astype(np.float32) for a in self._loss.derivatives(subset.fit.scores)
        )
        own = np.vstack([self._columns[subset.chosen], np.ones_like(slopes)])
        links = self._columns @ np.vstack([own * curvatures, -slopes]).T
        shared, scores = links[:, :-1].astype(float), links[:, -1]
        inverse = self._ridge(len(own)).covariance((own * curvatures).astype(float) @ own.T)
        whole = self._squares @ curvatures
        left = np.maximum(whole - np.vecdot(shared @ inverse, shared), 1e-3 * whole)
        gains = scores.clip(0) ** 2 / (left + INTERCEPT_RIDGE)
        gains[subset.chosen] = 0
        return self.added(subset, int(gains.argmax())) if gains.any() else None

    def added(self, subset: Subset, candidate: int) -> Subset:
        return self._fit([*subset.chosen, candidate], np.insert(subset.fit.coefficients, -1, 0))

    def without(self, subset: Subset, candidate: int) -> Subset:
        place = subset.chosen.index(candidate)
        start = np.delete(subset.fit.coefficients, place)
        start[-1] += subset.fit.coefficients[place] * self._columns[candidate].mean()
        return self._fit([one for one in subset.chosen if one != candidate], start)

    def _fit(self, chosen: list[int], start: Floats) -> Subset:
        ridge = self._ridge(len(start))
        return Subset(chosen, newton(self._columns[chosen].T, self._loss, ridge, start, TOLERANCE))

    def _ridge(self, size: int) -> Ridge:
        return Ridge(np.full(size, INTERCEPT_RIDGE), nonnegative=np.arange(size) < size - 1)
