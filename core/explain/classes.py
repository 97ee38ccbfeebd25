"""Algorithms 2 and 3: a short class for each candidate rule, and the choice of one pair."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from refclass.core.additive.sample import Sample
from refclass.core.data.arrays import Bools, Floats
from refclass.core.explain.descent import Cone, descend, largest, unit
from refclass.core.explain.rule import Candidate
from refclass.core.linear.scaling import Scaling

SAMPLE_ROWS = 1024  # so that the descent's time does not grow with the table
STEPS = 2  # more measure no better
STEP_SIZE = 0.6
USUAL_TERMS = 3
LEAST_WEIGHT = 0.25  # of a unit normal; a smaller term costs a reader more than it adds
STEEPEST = 1e6  # log odds a standard deviation; a steeper rule could overflow
SHARES = (0.12, 0.9)  # of the sample, that a class may hold

# What a pair costs, in units of the share of its members that the rule is expected to get wrong.
RIVAL_DISCOUNT = 0.9  # of the best whole-table rule's errors. At 0, classes seek easy patients
MISFIT_COST = 0.003  # a unit of Huber loss between the rule's log odds and the model's
SMALLNESS_COST = 0.003  # halving the class
LONELINESS_COST = 0.1  # holding none of the rows whose risks are like the patient's
TERM_COST = 0.003  # each term beyond the usual number
DRIVER_COST = 0.1  # forgoing all of the main drivers' points
NEAR_RISK, NEAR_ROWS = 0.1, 25


@dataclass(frozen=True)
class Found:
    """The rule that a patient is shown, and its class: normal · standardised row ≥ edge."""

    rule: Candidate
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
    """Its arrays are small, so its time goes by the number of numpy calls, not by their size."""

    def __init__(self, search: ClassSearch, scaling: Scaling, threshold: float) -> None:
        self._search, self._sample, self._scaling = search, search.sample, scaling
        self._cut = math.log(threshold / (1 - threshold))
        self._margins = (search.margins - self._cut).astype(np.float32)
        self._risks = risks = expit(search.margins).astype(np.float32)
        self._terms = min(search.class_terms or USUAL_TERMS, USUAL_TERMS, len(scaling.factors))
        # The model's own risks stand in for the outcomes, so that no class can chase their luck.
        # At a threshold of one half, each kind of error costs 1.
        weights = self._sample.weights
        if_yes = weights * (1 - risks) / (2 - 2 * threshold)
        if_no = weights * risks / (2 * threshold)
        forgiven = RIVAL_DISCOUNT * np.where(search.rival_risks >= threshold, if_yes, if_no)
        self._if_yes, self._if_no = if_yes - forgiven, if_no - forgiven
        self._misfit_costs = MISFIT_COST * weights

    def find(
        self,
        rules: Sequence[Candidate],
        values: Floats,
        usable: Bools,
        log_odds: float,
        regions: Floats,
    ) -> Found:
        """Return the best pair.

        values, usable: (n_features,), the patient's, and those that a class may rest on.
        regions: (n_regions, n_features), the sub-populations' normals, turned to the patient.
        """
        patient = self._scaling.standardise(values)
        losses = self._losses(rules, patient, log_odds)
        normals = self._descend(losses, patient, None if usable.all() else usable)
        handicaps = np.array([DRIVER_COST * rule.forgone for rule in rules])
        if len(regions):
            wide = regions.astype(np.float32) * usable
            wide = unit(wide * largest(wide, self._search.class_terms or len(patient)))
            normals = np.concatenate([normals, np.repeat(wide[:, None], len(rules), axis=1)])
            extra = np.maximum(np.count_nonzero(normals, axis=-1) - USUAL_TERMS, 0)
            handicaps = handicaps + TERM_COST * extra
        costs, edges = self._cuts(normals, losses, patient, log_odds)
        start, rule = divmod(int((costs.min(axis=-1) + handicaps).argmin()), len(rules))
        edge = edges[start, rule, costs[start, rule].argmin()]
        return Found(rules[rule], normals[start, rule], float(edge))

    def _losses(self, rules: Sequence[Candidate], patient: Floats, log_odds: float) -> Floats:
        """Return each rule's loss on each row, (n_rules, n_rows)."""
        slopes = np.zeros((len(rules), len(patient)), np.float32)
        for own, rule in zip(slopes, rules, strict=True):
            for feature, weight in zip(rule.features, rule.weights, strict=True):
                if factor := self._factors[feature]:
                    own[feature] = min(max(weight / factor, -STEEPEST), STEEPEST)
        margins = slopes @ self._sample.columns
        margins += (log_odds - self._cut - slopes @ patient)[:, None]
        misfits = np.abs(margins - self._margins)
        bounded = np.minimum(misfits, 1)
        huber = bounded * (misfits - bounded / 2) * self._misfit_costs
        return np.where(margins >= 0, self._if_yes, self._if_no) + huber

    def _descend(self, losses: Floats, patient: Floats, usable: Bools | None) -> Floats:
        """Return two classes for each rule, (2, n_rules, n_features).

        One descent starts towards the rows where the rule does well, and one towards the patient.
        """
        centred = losses - losses.sum(axis=1, keepdims=True) / losses.shape[1]
        gains = -centred @ self._sample.rows
        if usable is not None:
            gains, patient = gains * usable, patient * usable
        starts = unit(np.concatenate([self._pursue(gains, usable), np.abs(gains) * patient]))
        cone, twice = Cone(unit(patient), self._terms, usable), np.concatenate([centred, centred])
        *_, normals = descend(self._sample, twice, starts, self._search.step_sizes, cone)
        sizes = np.abs(normals)
        normals = unit(normals * (sizes >= LEAST_WEIGHT * sizes.max(axis=-1, keepdims=True)))
        return normals.reshape(2, len(losses), -1)

    def _pursue(self, gains: Floats, usable: Bools | None) -> Floats:
        """Fit a few features to each rule's gains, (n_rules, n_features), by matching pursuit.

        The gradient's largest weights would often be on columns that say the same.
        """
        every, normals, left = np.arange(len(gains)), np.zeros_like(gains), gains
        for _ in range(self._terms):
            chosen = np.abs(left).argmax(axis=1)
            slopes = left[every, chosen]
            normals[every, chosen] += slopes
            left = left - slopes[:, None] * self._correlations[chosen]
            if usable is not None:
                left *= usable
        return normals

    def _cuts(
        self, normals: Floats, losses: Floats, patient: Floats, log_odds: float
    ) -> tuple[Floats, Floats]:
        """Slide each class's edge along its normal. Return each place's cost, and the places."""
        n_rows, heights = len(self._risks), -normals @ self._sample.columns
        order = heights.argsort()
        heights.sort()
        near = np.abs(self._risks - float(expit(log_odds))) < NEAR_RISK
        company = near / np.float32(min(NEAR_ROWS, max(int(np.count_nonzero(near)), 1)))
        sizes = self._sample.weights.take(order).cumsum(axis=-1)
        costs = losses.take(order + np.arange(0, losses.size, n_rows)[:, None]).cumsum(axis=-1)
        costs /= sizes
        costs -= SMALLNESS_COST * np.log2(sizes)
        costs -= LONELINESS_COST * np.minimum(company.take(order).cumsum(axis=-1), 1)
        costs += sizes > SHARES[1] * n_rows
        # An edge lies midway between two rows, so it quotes neither. The last admits every row.
        gaps = np.ones_like(heights)
        np.subtract(heights[..., 1:], heights[..., :-1], out=gaps[..., :-1])
        edges = -heights - gaps / 2
        barred = (gaps < 1e-3 / n_rows) | (edges >= (normals @ patient)[..., None])
        barred |= sizes < SHARES[0] * n_rows
        barred[..., -1] = False
        costs[barred] = np.inf
        return costs, edges

    @cached_property
    def _factors(self) -> list[float]:
        return self._scaling.factors.tolist()

    @cached_property
    def _correlations(self) -> Floats:
        products = self._sample.columns @ self._sample.rows
        return products / np.maximum(products.diagonal(), 1)[:, None]
