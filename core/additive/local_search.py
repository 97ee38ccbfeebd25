"""Looking for sub-populations, which no sum of curves can describe.

If a halfspace has a rule of its own, the residuals go with the products of its features and the
rule's. So those products are tested first, and they also give the search its starts.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import expit, ndtri

from refclass.core.additive.blend import promising_supports
from refclass.core.additive.local import REACH, Subpopulation
from refclass.core.additive.sample import Sample
from refclass.core.data.arrays import Floats, Ints
from refclass.core.linear.logistic import LogLoss, Ridge
from refclass.core.linear.newton import newton

MOST_SUBPOPULATIONS = 3
FALSE_STARTS = 0.01  # the chance of searching a table that has no interaction at all
POOL = 32  # features that a halfspace may use
LEADS = 2  # features whose products give starts
START_ROWS = 1024  # on which the starts are compared
START_STEEPNESS = 2.0  # a blurred edge moves freely
SLOPE_SPREAD = 12.0  # of the prior on each slope: wide, since a planted edge is sharp
NOISE_PRIOR = (-3.0, 1.5)  # the mean and the spread of the log odds of 2ε
LEAST_SCORE = 2.5  # standard errors; a halfspace drops the features that have less
SUREST = 1e-6


def find_subpopulations(
    sample: Sample, usable: Ints, risks: Floats, sparsity: int, most: int = MOST_SUBPOPULATIONS
) -> tuple[Subpopulation, ...]:
    """Return those that pay for their coefficients on these rows. Each overrides those before it.

    usable: the features that they may use. risks: (n_rows,), by the curves.
    """
    found: list[Subpopulation] = []
    columns = sample.columns.clip(-REACH, REACH).astype(float)
    while len(found) < most and len(usable) > 1:
        problem = _Problem(columns, sample, risks.clip(SUREST, 1 - SUREST), sparsity)
        if (best := problem.search(usable)) is None:
            break
        found.append(best)
        risks = best.mix(columns, risks).risks
    return tuple(found)


class _Problem:
    def __init__(self, columns: Floats, sample: Sample, elsewhere: Floats, sparsity: int) -> None:
        self.columns, self.sample, self.elsewhere = columns, sample, elsewhere
        self.outcome, self.weights, self.sparsity = sample.outcome, sample.weights, sparsity

    def search(self, usable: Ints) -> Subpopulation | None:
        """Return the best one, if it saves log(rows) / 2 for each coefficient (Schwarz, 1978)."""
        scores = self._interaction_scores(usable)
        if np.abs(scores).max() < -ndtri(FALSE_STARTS / (len(usable) * (len(usable) - 1))):
            return None
        ranked = np.argsort(-np.vecdot(scores, scores), kind="stable")[:POOL]
        pool, few = usable[ranked], slice(START_ROWS)
        small = _Problem(
            self.columns[:, few], self.sample.take(few), self.elsewhere[few], self.sparsity
        )
        starts = (
            small._with_rule(pool, edge, pool) for edge in _edges(scores[np.ix_(ranked, ranked)])
        )
        best = min((small._improve(start, steps=6) for start in starts), key=small._objective)
        best = self._improve(self._with_rule(pool, best.coefficients[: len(pool) + 1], pool), 25)
        best = self._improve(_pruned(best), 25)
        gain = self._loss(self.elsewhere) - self._objective(best)
        return best if gain > len(best.coefficients) * math.log(len(self.outcome)) / 2 else None

    def _interaction_scores(self, usable: Ints) -> Floats:
        """Return Σ r × a × b / √(Σ v × a² × b²) for each two features a and b (Rao, 1948).

        r is a row's residual, and v is the mean of r² and of its expectation.
        """
        columns, risks = self.columns[usable].astype(np.float32), self.elsewhere
        residuals = (self.weights * (self.outcome - risks)).astype(np.float32)
        variances = (residuals**2 + self.weights**2 * risks * (1 - risks)).astype(np.float32) / 2
        scores = (columns * residuals) @ columns.T
        scores /= np.sqrt((columns**2 * variances) @ (columns**2).T + 1)
        np.fill_diagonal(scores, 0)
        return scores.astype(float)

    def _with_rule(self, region: Ints, edge: Floats, pool: Ints) -> Subpopulation:
        """Return a halfspace, given as its slopes and intercept, with the best rule inside it."""
        weights = self.weights * expit(edge[:-1] @ self.columns[region] + edge[-1]) + SUREST
        chosen = promising_supports(self.columns[pool], self.outcome, weights, self.sparsity, 1)
        support = np.sort(pool[chosen[0]])
        loss, ridge = LogLoss(self.outcome, weights), Ridge(np.ones(len(support) + 1))
        rule = newton(self.columns[support].T, loss, ridge, tolerance=0.1).coefficients
        return Subpopulation(region, support, np.concatenate([edge, rule, NOISE_PRIOR[:1]]))

    def _improve(self, here: Subpopulation, steps: int) -> Subpopulation:
        """Fisher scoring, since the likelihood is not concave (Jordan and Jacobs, 1994).

        It may stop short: the objective never rises, and `search` keeps only a fit that pays.
        """
        prior, least = _prior(here), self._objective(here)
        for _ in range(steps):
            mixed = here.mix(self.columns, self.elsewhere)
            jacobian = here.jacobian(self.columns, self.elsewhere, mixed)
            weighted = jacobian * (self.weights / (mixed.risks * (1 - mixed.risks) + SUREST))
            information, gradient = weighted @ jacobian.T, weighted @ (mixed.risks - self.outcome)
            step = prior.minimise(information, gradient, here.coefficients) - here.coefficients
            here = replace(here, covariance=prior.covariance(information))
            tried = (replace(here, coefficients=here.coefficients + step / 2**k) for k in range(8))
            scored = ((self._objective(one), one) for one in tried)
            reached, here = next((pair for pair in scored if pair[0] < least), (least, here))
            if least - reached < 0.1:
                break
            least = reached
        return here

    def _objective(self, here: Subpopulation) -> float:
        risks = here.mix(self.columns, self.elsewhere).risks
        return self._loss(risks) + _prior(here).value(here.coefficients)

    def _loss(self, risks: Floats) -> float:
        return float(-self.weights @ np.log(np.where(self.outcome, risks, 1 - risks) + 1e-12))


def _edges(scores: Floats) -> Iterator[Floats]:
    """Yield starts. A leading feature is in the rule, or in the halfspace; either side may pay."""
    for lead in range(min(LEADS, len(scores))):
        for normal in scores[lead], np.eye(len(scores))[lead]:
            edge = np.append(START_STEEPNESS * normal / (np.linalg.norm(normal) + 1e-12), 0)
            yield from (edge, -edge)


def _prior(shaped: Subpopulation) -> Ridge:
    slopes = len(shaped.coefficients) - 1
    spreads = np.append(np.full(slopes, SLOPE_SPREAD), NOISE_PRIOR[1])
    return Ridge(spreads**-2, np.append(np.zeros(slopes), NOISE_PRIOR[0]))


def _pruned(found: Subpopulation) -> Subpopulation:
    """Drop the halfspace's features that chance could explain."""
    assert found.covariance is not None
    width, normal = len(found.region), found.normal
    # The edge's steepness is ill known, and says nothing of which features it needs.
    across = np.eye(width) - np.outer(normal, normal) / (normal @ normal + 1e-12)
    errors = np.sqrt((across @ found.covariance[:width, :width] @ across).diagonal().clip(1e-12))
    scores = np.abs(normal) / errors
    kept = np.flatnonzero(scores >= min(LEAST_SCORE, scores.max()))
    kept = kept[np.argsort(found.region[kept])]
    coefficients = np.append(normal[kept], found.coefficients[width:])
    return Subpopulation(found.region[kept], found.support, coefficients)
