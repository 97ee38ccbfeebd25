"""The default method: a short list, a few steps inside a cone, and a risk that pools the list."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
from scipy.special import expit

from core.arrays import Bools, Floats
from core.personalized.candidates import broad_rules, local_rules, mistakes
from core.personalized.descent import Cone, descend, direction_of
from core.personalized.lines import best_on_whole_table
from core.personalized.logistic import fit_logistic
from core.personalized.options import Options
from core.personalized.rules import Rules, join
from core.personalized.sample import Sample
from core.personalized.scaling import Scaling
from core.personalized.search import LEAST_CLASS_SHARE, Finding, Search, Verdict

STEPS = 6
STEP_SIZE = 0.4
CALIBRATION_RIDGE = 2.0
LEAST_SLOPE = 0.05


@dataclass(frozen=True)
class Tuning:
    """The constants of prediction. A model stores them, so no later release changes its answers."""

    broad_depth: float = 0.5
    local_depth: float = 0.3
    local_cost: float = 1.0
    home_sharpness: float = 20.0
    clarity: float = 0.5
    clear_margin: float = 3.0
    surest_margin: float = 30.0


@dataclass(frozen=True)
class TunedSearch(Search):
    homes: Floats
    """(n_local_rules, n_features): the half in which each of the list's last rules is right."""
    tuning: Tuning
    slope: float = 1.0
    intercept: float = 0.0
    method: Literal["tuned"] = "tuned"

    @cached_property
    def shown(self) -> Rules:
        own_cut = (self.cut - self.intercept) / self.slope
        return replace(self._in_units, offsets=self._in_units.offsets - own_cut)

    def explore(self, values: Floats) -> Finding:
        tuning, broad = self.tuning, len(self.rules) - len(self.homes)
        patient = direction_of(self.scaling.standardise(values))
        starts = np.vstack([np.tile(patient, (broad, 1)), self.homes])
        cone = Cone(patient, self._depths, self.class_terms)
        path = list(descend(self.sample, self._losses, starts, self.step_sizes, cone))
        members = np.array([iterate.members for iterate in path])
        rates = (np.array([iterate.losses for iterate in path]) + 0.5) / (members + 1)
        best = (rates + (members < self.least_share * len(self.sample.rows))).argmin(axis=0)
        every = np.arange(len(self.rules))
        normals = np.array([iterate.normals for iterate in path])[best, every]
        costs = rates[best, every].astype(float) / self._noise
        away = np.logaddexp(0, -tuning.home_sharpness * (self.homes @ patient))
        costs[broad:] += tuning.local_cost + away
        votes = np.exp(costs.min() - costs)
        votes /= votes.sum()
        return Finding(every, normals, costs, votes, float(self._pool(values, votes)))

    def risk(self, log_odds: float) -> float:
        return float(expit(self.slope * log_odds + self.intercept))

    def choose(self, values: Floats, finding: Finding) -> Verdict:
        positive = self.risk(finding.log_odds) >= self.threshold
        margins = self.shown.margins_of(values)
        agrees = (margins >= 0) == positive
        clarity = self.tuning.clarity * np.minimum(np.abs(margins), self.tuning.clear_margin)
        rule = int(np.where(agrees, finding.costs - clarity, np.inf).argmin())
        return Verdict(rule, finding.normals[rule], positive, float(finding.votes[~agrees].sum()))

    def would_be_positive(self, variants: Floats, finding: Finding) -> Bools:
        return self.slope * self._pool(variants, finding.votes) + self.intercept >= self.cut

    def calibrated(self, log_odds: Floats, outcome: Bools, weights: Floats) -> Self:
        design = np.stack([log_odds, np.ones(len(log_odds))])[None]
        ridges, prior = np.full(2, CALIBRATION_RIDGE), np.array([1.0, 0.0])
        slope, intercept = fit_logistic(design, outcome, weights, ridges, prior)[0].tolist()
        return replace(self, slope=max(slope, LEAST_SLOPE), intercept=intercept)

    def single_rule_risks(self, values: Floats) -> Floats:
        cut = replace(self.rules, offsets=self.rules.offsets - self.cut)
        best = best_on_whole_table(cut, self.sample, self.threshold)
        return expit(self._in_units.take([best]).margins_of(values)[:, 0])

    def _pool(self, values: Floats, votes: Floats) -> Floats:
        surest = self.tuning.surest_margin
        return np.vecdot(self._in_units.margins_of(values).clip(-surest, surest), votes)

    @cached_property
    def _in_units(self) -> Rules:
        return self.rules.in_units(self.scaling)

    @cached_property
    def _losses(self) -> Floats:
        return mistakes(self.rules, self.sample)

    @cached_property
    def _noise(self) -> float:
        rows = len(self.sample.rows)
        return float(np.sqrt(2 * max(self._losses.sum(axis=1).min(), 1)) / rows)

    @cached_property
    def _depths(self) -> Floats:
        depths = np.full(len(self.rules), self.tuning.local_depth, dtype=np.float32)
        depths[: len(self.rules) - len(self.homes)] = self.tuning.broad_depth
        return depths


def learn_tuned(
    scaling: Scaling, sample: Sample, options: Options, random: np.random.Generator
) -> TunedSearch:
    local, homes = local_rules(sample, options.sparsity, random)
    steps = STEPS if options.steps is None else options.steps
    sizes = (options.step_size or STEP_SIZE) / np.sqrt(1 + np.arange(steps))
    return TunedSearch(
        scaling=scaling,
        sample=sample,
        rules=join([broad_rules(sample, options.sparsity), local]),
        threshold=options.decision_threshold or 0.5,
        class_terms=options.class_terms,
        step_sizes=tuple(sizes.tolist()),
        least_share=LEAST_CLASS_SHARE,
        homes=homes,
        tuning=Tuning(),
    )
