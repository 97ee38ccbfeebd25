"""Algorithms 2 and 3: a short class for each candidate rule, and the choice of one pair."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from refclass.core.arrays import Bools, Floats
from refclass.core.personalized.explain.descent import Cone, descend, unit
from refclass.core.personalized.explain.rule import Term
from refclass.core.personalized.sample import Sample
from refclass.core.personalized.scaling import Scaling

SAMPLE_ROWS = 1024  # so that the descent's time does not grow with the table
STEPS = 4
STEP_SIZE = 0.6
USUAL_TERMS = 3
LEAST_WEIGHT = 0.25  # of a unit normal; a smaller term costs a reader more than it adds
PURSUIT_RIDGE = 0.05  # of a standardised column's variance
SHARES = (0.12, 0.9)  # of the sample, that a class may hold

# What a pair costs, in units of the share of its members that the rule is expected to get wrong.
RIVAL_DISCOUNT = 0.9  # of the best whole-table rule's errors. At 0, classes seek easy patients
MISFIT_COST = 0.003  # a unit of Huber loss between the rule's log odds and the model's
SMALLNESS_COST = 0.003  # halving the class
LONELINESS_COST = 0.1  # holding none of the rows whose risks are like the patient's
TERM_COST = 0.003  # each term beyond the usual number
DRIVER_COST = 0.1  # forgoing all of the main drivers' points
MOST_FORGONE = 0.2  # of those points; a rule that forgoes more is not tried
NEAR_RISK, NEAR_ROWS = 0.1, 25


@dataclass(frozen=True)
class Found:
    """The rule that a patient is shown, and its class: normal · standardised row ≥ edge."""

    rule: tuple[Term, ...]
    normal: Floats
    edge: float


@dataclass(frozen=True)
class ClassSearch:
    sample: Sample
    margins: Floats
    """(n_rows,): the model's log odds on the sample."""
    rival_risks: Floats
    """(n_rows,): by the list's best rule on the whole table."""
    class_terms: int | None
    step_sizes: tuple[float, ...]


class ClassFinder:
    def __init__(self, search: ClassSearch, scaling: Scaling, threshold: float) -> None:
        self._search, self._sample, self._scaling = search, search.sample, scaling
        self._cut = np.float32(np.log(threshold / (1 - threshold)))
        self._risks = expit(search.margins).astype(np.float32)
        # The model's own risks stand in for the outcomes, so that no class can chase their luck.
        # At a threshold of one half, each kind of error costs 1.
        weights, risks = self._sample.weights, self._risks
        if_yes, if_no = (
            weights * (1 - risks) / (2 - 2 * threshold),
            weights * risks / (2 * threshold),
        )
        forgiven = RIVAL_DISCOUNT * np.where(search.rival_risks >= threshold, if_yes, if_no)
        self._if_yes, self._if_no = if_yes - forgiven, if_no - forgiven
        self._margins = search.margins.astype(np.float32) - self._cut
        self._terms = min(search.class_terms or USUAL_TERMS, USUAL_TERMS)

    def find(
        self,
        rules: Sequence[tuple[Term, ...]],
        values: Floats,
        usable: Bools,
        log_odds: float,
        regions: Floats,
    ) -> Found:
        """Return the best pair.

        values, usable: (n_features,), the patient's, and those that a class may rest on.
        regions: (n_regions, n_features), the sub-populations' normals, turned to the patient.
        """
        influences = [sum(term.influence for term in rule) for rule in rules]
        forgone = [1 - own / (influences[0] or 1) for own in influences]
        worthy = [place for place, share in enumerate(forgone) if share < MOST_FORGONE or not place]
        rules, patient = [rules[place] for place in worthy], self._scaling.standardise(values)
        losses = self._losses(rules, patient, log_odds)
        normals = self._descend(losses, patient, usable)
        if len(regions):
            wide = _largest(regions.astype(np.float32) * usable, self._search.class_terms)
            normals = np.concatenate([normals, np.repeat(unit(wide)[:, None], len(rules), axis=1)])
        costs, edges = self._best_cuts(normals, losses, patient, log_odds)
        extra = np.maximum(np.count_nonzero(normals, axis=-1) - USUAL_TERMS, 0)
        costs += TERM_COST * extra + DRIVER_COST * np.array(forgone)[worthy]
        iterate, rule = divmod(int(costs.argmin()), len(rules))
        return Found(rules[rule], normals[iterate, rule], float(edges[iterate, rule]))

    def _losses(
        self, rules: Sequence[tuple[Term, ...]], patient: Floats, log_odds: float
    ) -> Floats:
        """Return each rule's loss on each row, (n_rules, n_rows)."""
        slopes, factors = np.zeros((len(rules), len(patient)), np.float32), self._scaling.factors
        for place, rule in enumerate(rules):
            for term in rule:
                if factors[term.feature]:
                    slopes[place, term.feature] = min(
                        max(term.weight / factors[term.feature], -1e6), 1e6
                    )
        offsets = np.float32(log_odds) - self._cut - slopes @ patient
        margins = slopes @ self._sample.columns + offsets[:, None]
        misfits = np.abs(margins - self._margins)
        bounded = np.minimum(misfits, 1)
        huber = bounded * (misfits - bounded / 2) * self._misfit_costs
        return np.where(margins >= 0, self._if_yes, self._if_no) + huber

    def _descend(self, losses: Floats, patient: Floats, usable: Bools) -> Floats:
        """Return the iterates to choose among, (2, n_rules, n_features).

        One descent starts towards the rows where the rule does well, and one towards the patient.
        """
        centred = losses - losses.mean(axis=1, keepdims=True)
        gradients = centred @ self._sample.rows * usable
        starts = np.vstack([self._pursue(-centred, usable), np.abs(gradients) * patient])
        cone = Cone(unit(patient * usable), self._terms, usable)
        twice = np.vstack([centred, centred])
        *_, normals = descend(self._sample, twice, unit(starts), self._search.step_sizes, cone)
        sizes = np.abs(normals)
        normals = unit(normals * (sizes >= LEAST_WEIGHT * sizes.max(axis=-1, keepdims=True)))
        return normals.reshape(2, len(losses), -1)

    def _pursue(self, targets: Floats, usable: Bools) -> Floats:
        """Fit a few features to each row of targets, by orthogonal matching pursuit.

        The gradient's largest weights would often be on columns that say the same.
        """
        sample, every = self._sample, np.arange(len(targets))[:, None]
        chosen, residuals = np.zeros((len(targets), 0), int), targets
        for count in range(1, min(self._terms, len(usable)) + 1):
            scores = np.abs(residuals @ sample.rows) * usable
            scores[every, chosen] = -1
            chosen = np.column_stack([chosen, scores.argmax(axis=1)])
            columns = sample.columns[chosen]
            gram = columns @ columns.mT + PURSUIT_RIDGE * len(sample.rows) * np.eye(
                count, dtype="f"
            )
            slopes = np.linalg.solve(gram, columns @ targets[..., None])
            residuals = targets - (slopes.mT @ columns)[:, 0]
        normals = np.zeros((len(targets), len(usable)), np.float32)
        normals[every, chosen] = slopes[..., 0]
        return normals

    def _best_cuts(
        self, normals: Floats, losses: Floats, patient: Floats, log_odds: float
    ) -> tuple[Floats, Floats]:
        """Slide each class's edge along its normal. Return the least cost and its edge."""
        weights, n_rows = self._sample.weights, len(self._risks)
        depths = normals @ self._sample.columns
        order = np.argsort(-depths, axis=-1)
        depths = np.sort(depths, axis=-1)[..., ::-1]
        near = np.abs(self._risks - np.float32(expit(log_odds))) < NEAR_RISK
        wanted = np.float32(min(NEAR_ROWS, max(int(np.count_nonzero(near)), 1)))
        sizes = weights[order].cumsum(axis=-1)
        summed = losses.ravel()[order + np.arange(0, losses.size, n_rows)[:, None]].cumsum(axis=-1)
        company = np.minimum(near[order].cumsum(axis=-1, dtype=np.float32) / wanted, 1)
        costs = (
            summed / sizes - SMALLNESS_COST * np.log2(sizes / n_rows) - LONELINESS_COST * company
        )
        # An edge lies midway between two rows, so it quotes neither.
        following = np.concatenate([depths[..., 1:], depths[..., -1:] - 1], axis=-1)
        edges = (depths + following) / 2
        allowed = (depths - following > 1e-3 / n_rows) & (edges < (normals @ patient)[..., None])
        allowed &= sizes >= SHARES[0] * n_rows
        costs = np.where(allowed, costs + (sizes > SHARES[1] * n_rows), 1e9)
        costs[..., -1] = np.minimum(costs[..., -1], 1e8)
        best = costs.argmin(axis=-1)[..., None]
        return costs.min(axis=-1), np.take_along_axis(edges, best, axis=-1)[..., 0]

    @cached_property
    def _misfit_costs(self) -> Floats:
        return MISFIT_COST * self._sample.weights


def _largest(normals: Floats, terms: int | None) -> Floats:
    ranks = np.argsort(np.argsort(-np.abs(normals), axis=1, kind="stable"), axis=1)
    return normals if terms is None else normals * (ranks < terms)
