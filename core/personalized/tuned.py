"""The default method: a short list, a few steps inside a cone, and a risk that pools the list."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
from scipy.special import expit

from refclass.core.arrays import Bools, Floats
from refclass.core.options import PersonalizedOptions
from refclass.core.personalized.candidates import (
    best_lines,
    broad_rules,
    local_features,
    local_rules,
    mistakes,
)
from refclass.core.personalized.choice import Chooser, Preferences
from refclass.core.personalized.descent import Cone, descend, direction_of
from refclass.core.personalized.lines import best_on_whole_table
from refclass.core.personalized.logistic import OFFSET_RIDGE, fit_nonnegative, sigmoid
from refclass.core.personalized.rules import Rules, join
from refclass.core.personalized.sample import Sample
from refclass.core.personalized.scaling import Scaling
from refclass.core.personalized.search import LEAST_CLASS_SHARE, Finding, Search, Verdict

STEPS = 4  # more cost time and measure no better
STEP_SIZE = 0.45
BLEND_RIDGE = 0.15  # × the number of broad rules, on each one's share of the blend
CALIBRATION_PRIOR = (0.5, 0.5, 0.0)  # the vote's slope, the blend's, and the intercept
CALIBRATION_RIDGES = (10.0, 10.0, 2.0)
LEAST_SLOPE = 0.05  # of the vote, so that the risk always follows some rule


@dataclass(frozen=True)
class Tuning:
    """The constants of the descent and the vote. A model stores them, so its answers never move."""

    broad_depth: float = 0.5
    """The least cosine between the patient and a broad rule's class."""
    local_depth: float = 0.2
    """The same for a local rule, which must also serve patients near the edge of its half."""
    blend_discount: float = 0.5
    """The share of the blend's loss on a row that is forgiven. At 0, classes seek easy patients."""
    prior_loss: float = 0.33
    """Added to a class's summed loss, with one row to its size."""
    sharpness: float = 2.5
    """What a standard error of class loss costs a rule, in log votes."""
    width_cost: float = 7.5
    """× features / rows: the same for whole-table loss, as a wide class can dodge any mistake."""
    local_cost: float = 1.0
    """A local rule was fitted to its half, which flatters it."""
    home_sharpness: float = 100.0
    """How fast a local rule loses its vote outside its half."""
    surest_margin: float = 30.0
    """In log odds. A wild cell counts for no more."""


@dataclass(frozen=True)
class TunedSearch(Search):
    """A finding's two scores are the rules' margins, pooled by this patient's vote and by blend."""

    homes: Floats
    """(n_local_rules, n_features): the half in which each of the list's last rules is right."""
    blend: Floats
    """(n_rules,), none negative: the sum of margins that fits the whole table best."""
    blend_offset: float
    tuning: Tuning
    preferences: Preferences
    slopes: tuple[float, float] = CALIBRATION_PRIOR[:2]
    intercept: float = CALIBRATION_PRIOR[2]
    method: Literal["tuned"] = "tuned"

    @cached_property
    def shown(self) -> Rules:
        return self._versions.in_units(self.scaling)

    def explore(self, values: Floats) -> Finding:
        tuning = self.tuning
        patient = direction_of(self.scaling.standardise(values))
        starts = np.empty((len(self.rules), len(patient)), dtype=np.float32)
        starts[: self._n_broad], starts[self._n_broad :] = patient, self.homes
        cone = Cone(patient, self._depths, self.class_terms)
        path = list(descend(self.sample, self._losses, starts, self.step_sizes, cone))
        members = np.array([iterate.members for iterate in path])
        rates = (np.array([iterate.losses for iterate in path]) + tuning.prior_loss) / (members + 1)
        too_small = members < self.least_share * len(self.sample.rows)
        best = np.where(too_small, np.inf, rates).argmin(axis=0)
        every = np.arange(len(self.rules))
        normals = np.array([iterate.normals for iterate in path])[best, every]
        handicaps = self._handicaps.copy()
        away = np.logaddexp(0, -tuning.home_sharpness * (self.homes @ patient))
        handicaps[self._n_broad :] += away
        costs = handicaps + tuning.sharpness / self._noise * rates[best, every]
        votes = np.exp(costs.min() - costs)
        votes /= votes.sum()
        return Finding(every, normals, handicaps, votes, self._scores(values, votes))

    def risk(self, scores: Floats) -> float:
        return float(expit(self._log_odds(scores)))

    def choose(self, values: Floats, assumed: Bools, finding: Finding) -> Verdict:
        positive = self.risk(finding.scores) >= self.threshold
        guesses = self.preferences.assumption * assumed[self.rules.supports].sum(axis=1)
        finding = replace(finding, handicaps=finding.handicaps + guesses)
        return self._chooser.choose(finding, self.shown.margins_of(values), positive)

    def would_be_positive(self, variants: Floats, finding: Finding) -> Bools:
        return self._log_odds(self._scores(variants, finding.votes)) >= self.cut

    def calibrated(self, scores: Floats, outcome: Bools, weights: Floats) -> Self:
        ridges, prior = np.array(CALIBRATION_RIDGES), np.array(CALIBRATION_PRIOR)
        vote, blend, intercept = fit_nonnegative(scores, outcome, weights, ridges, prior).tolist()
        return replace(self, slopes=(max(vote, LEAST_SLOPE), blend), intercept=intercept)

    def single_rule_risks(self, values: Floats) -> Floats:
        best = best_on_whole_table(self.rules.cut_at(self.cut), self.sample, self.threshold)
        return expit(self._in_units.take([best]).margins_of(values)[:, 0])

    def _scores(self, values: Floats, votes: Floats) -> Floats:
        """Return (2, ...) for values, (..., n_features)."""
        margins = self._bounded(self._in_units.margins_of(values))
        return np.array([margins @ votes, margins @ self.blend + self.blend_offset])

    def _log_odds(self, scores: Floats) -> Floats:
        return self.slopes[0] * scores[0] + self.slopes[1] * scores[1] + self.intercept

    def _bounded(self, margins: Floats) -> Floats:
        surest = self.tuning.surest_margin
        return np.minimum(np.maximum(margins, -surest), surest)

    @property
    def _n_broad(self) -> int:
        return len(self.rules) - len(self.homes)

    @cached_property
    def _in_units(self) -> Rules:
        return self.rules.in_units(self.scaling)

    @cached_property
    def _versions(self) -> Rules:
        """Each rule cut where its own risk reaches the threshold, and then where the pool's does.

        The log odds rise with a weighted mean of the margins, so some rule agrees at the second
        cut. "Never" and "always" come last, for a patient on whom rounding or a bound spoils that.
        """
        slope = self.slopes[0] + self.slopes[1] * float(self.blend.sum())
        pooled_cut = (self.cut - self.intercept - self.slopes[1] * self.blend_offset) / slope
        rules = self.rules
        return join([rules.cut_at(self.cut), rules.cut_at(pooled_cut), rules.constants()])

    @cached_property
    def _chooser(self) -> Chooser:
        return Chooser(self._versions, self.sample, self.threshold, self.preferences)

    @cached_property
    def _losses(self) -> Floats:
        """Each rule's squared error on each row, less part of the blend's, (n_rules, n_rows)."""
        sample = self.sample
        margins = self._bounded(self.rules.margins(sample.columns))
        blended = (self.blend @ margins + self.blend_offset).astype(np.float32)
        own, forgiven = ((sigmoid(found) - sample.outcome) ** 2 for found in (margins, blended))
        return (own - self.tuning.blend_discount * forgiven) * sample.weights

    @cached_property
    def _noise(self) -> float:
        return self.sample.noise(mistakes(self.rules, self.sample).sum(axis=1))

    @cached_property
    def _handicaps(self) -> Floats:
        """What a rule costs before its class is looked at, (n_rules,)."""
        n_rows, n_features = self.sample.rows.shape
        weight = self.tuning.width_cost * n_features / n_rows
        handicaps = weight / self._noise * self._losses.mean(axis=1, dtype=float)
        handicaps[self._n_broad :] += self.tuning.local_cost
        return handicaps

    @cached_property
    def _depths(self) -> Floats:
        depths = np.full(len(self.rules), self.tuning.local_depth, dtype=np.float32)
        depths[: self._n_broad] = self.tuning.broad_depth
        return depths


def learn_tuned(
    scaling: Scaling,
    sample: Sample,
    fitting: Sample,
    options: PersonalizedOptions,
    random: np.random.Generator,
) -> TunedSearch:
    """Fit the list on `fitting`, for a search on `sample`."""
    tuning, broad = Tuning(), broad_rules(fitting, options.sparsity)
    margins = broad.margins(fitting.columns).clip(-tuning.surest_margin, tuning.surest_margin)
    ridges = np.append(np.full(len(broad), BLEND_RIDGE * len(broad)), OFFSET_RIDGE)
    blend = fit_nonnegative(margins, fitting.outcome, fitting.weights, ridges, 0 * ridges)
    lines = best_lines(sample, local_features(fitting), options.sparsity, random)
    local, homes = local_rules(fitting, lines, blend[:-1] @ margins + blend[-1])
    steps = STEPS if options.steps is None else options.steps
    sizes = (options.step_size or STEP_SIZE) / np.sqrt(1 + np.arange(steps))
    return TunedSearch(
        scaling=scaling,
        sample=sample,
        rules=join([broad, local]),
        threshold=options.decision_threshold or 0.5,
        class_terms=options.class_terms,
        step_sizes=tuple(sizes.tolist()),
        least_share=LEAST_CLASS_SHARE,
        homes=homes,
        blend=np.append(blend[:-1], np.zeros(len(local))),
        blend_offset=float(blend[-1]),
        tuning=tuning,
        preferences=Preferences(),
    )
