"""The searches of format 1. The default steps in a cone, and its risk pools the list."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import expit

from refclass.core.data.arrays import Bools, Floats
from refclass.core.format1.choice import Chooser, Preferences, standard_error
from refclass.core.linear.rules import Rules, join
from refclass.core.paper import descent, search
from refclass.core.paper.descent import TINY, descend, direction_of, membership, unit
from refclass.core.paper.lines import best_on_whole_table
from refclass.core.paper.search import ListSearch, Verdict


@dataclass(frozen=True)
class Cone(descent.Cone):
    """Classes often tie, so the answers stay as they were only with this projection's last bit."""

    least_cosines: Floats = field(default_factory=lambda: np.zeros(1, np.float32))
    """Between each rule's normal and the patient."""

    def _turned(self, normals: Floats, patient: Floats) -> Floats:
        along, least = np.vecdot(normals, patient), self.least_cosines
        across = normals - along[:, None] * patient
        width = np.sqrt(np.vecdot(across, across) + TINY)
        along = np.maximum(along, width * (least / np.sqrt(1 - least**2)))
        return unit(across + along[:, None] * patient)


@dataclass(frozen=True)
class PaperSearch(search.PaperSearch):
    """Its rules and classes may rest on a blank."""

    def verdict(self, values: Floats, assumed: Bools) -> Verdict:
        cone = Cone(direction_of(self.scaling.standardise(values)), self.class_terms)
        return self._best(values, np.arange(len(self.rules)), cone)

    def would_be_positive(self, variants: Floats, verdict: Verdict) -> Bools:
        return self.shown.take([verdict.rule]).margins_of(variants)[:, 0] >= 0


@dataclass(frozen=True)
class Tuning:
    """The stored constants of the descent and the vote."""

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
class Pooled(Verdict):
    votes: Floats
    """(n_rules,), adding up to 1."""


@dataclass(frozen=True)
class TunedSearch(ListSearch):
    """The log odds pool the rules' margins twice: by this patient's vote, and by the blend."""

    homes: Floats
    """(n_local_rules, n_features): the half in which each of the list's last rules is right."""
    blend: Floats
    """(n_rules,), none negative: the sum of margins that fits the whole table best."""
    blend_offset: float
    tuning: Tuning
    preferences: Preferences
    slopes: tuple[float, float]
    intercept: float
    method: Literal["tuned"] = "tuned"

    @cached_property
    def shown(self) -> Rules:
        return self._versions.in_units(self.scaling)

    def verdict(self, values: Floats, assumed: Bools) -> Pooled:
        """values, assumed: (n_features,), of one patient."""
        tuning, sample = self.tuning, self.sample
        patient = direction_of(self.scaling.standardise(values))
        starts = np.empty((len(self.rules), len(patient)), dtype=np.float32)
        starts[: self._n_broad], starts[self._n_broad :] = patient, self.homes
        cone = Cone(patient, self.class_terms, least_cosines=self._depths)
        path = list(descend(sample, self._losses, starts, self.step_sizes, cone))
        inside = [membership(normals, sample) for normals in path]
        members = np.array([one @ sample.weights for one in inside])
        losses = np.array([np.vecdot(one, self._losses) for one in inside])
        rates = (losses + tuning.prior_loss) / (members + 1)
        best = np.where(members < self.least_share * len(sample.rows), np.inf, rates).argmin(axis=0)
        every = np.arange(len(self.rules))
        handicaps = self._handicaps.copy()
        away = np.logaddexp(0, -tuning.home_sharpness * (self.homes @ patient))
        handicaps[self._n_broad :] += away
        costs = handicaps + tuning.sharpness / self._noise * rates[best, every]
        votes = np.exp(costs.min() - costs)
        votes /= votes.sum()
        risk = float(expit(self._log_odds(values, votes)))
        positive, normals = risk >= self.threshold, np.array(path)[best, every]
        handicaps += self.preferences.assumption * assumed[self.rules.supports].sum(axis=1)
        agrees = ((margins := self.shown.margins_of(values)) >= 0) == positive
        rule, normal = self._chooser.choose(votes, normals, handicaps, margins, positive)
        dissent = float(votes[~agrees[: len(votes)]].sum())
        return Pooled(rule, normal, positive, risk, dissent, votes)

    def would_be_positive(self, variants: Floats, verdict: Verdict) -> Bools:
        assert isinstance(verdict, Pooled)
        return self._log_odds(variants, verdict.votes) >= self.cut

    def single_rule_risks(self, values: Floats) -> Floats:
        best = best_on_whole_table(self.rules.cut_at(self.cut), self.sample, self.threshold)
        return expit(self._in_units.take([best]).margins_of(values)[:, 0])

    def _log_odds(self, values: Floats, votes: Floats) -> Floats:
        margins = self._bounded(self._in_units.margins_of(values))
        voted, blended = margins @ votes, margins @ self.blend + self.blend_offset
        return self.slopes[0] * voted + self.slopes[1] * blended + self.intercept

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
        rules, supports = self.rules, self.rules.supports[[0, 0]]
        constants = Rules(supports, np.zeros(supports.shape), np.array([-1.0, 1.0]))
        return join([rules.cut_at(self.cut), rules.cut_at(pooled_cut), constants])

    @cached_property
    def _chooser(self) -> Chooser:
        return Chooser(self._versions, self.sample, self.threshold, self.preferences)

    @cached_property
    def _losses(self) -> Floats:
        """Each rule's squared error on each row, less part of the blend's, (n_rules, n_rows)."""
        sample = self.sample
        margins = self._bounded(self.rules.margins(sample.columns))
        blended = (self.blend @ margins + self.blend_offset).astype(np.float32)
        risks = (0.5 + 0.5 * np.tanh(0.5 * found) for found in (margins, blended))
        own, forgiven = ((risk - sample.outcome) ** 2 for risk in risks)
        return (own - self.tuning.blend_discount * forgiven) * sample.weights

    @cached_property
    def _noise(self) -> float:
        sample = self.sample
        wrong = (self.rules.margins(sample.columns) >= 0) != sample.outcome
        return standard_error((wrong * sample.weights).sum(axis=1), sample)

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
