"""Which pair a patient is shown: one that agrees with the risk, and tells its members apart."""

from dataclasses import dataclass

import numpy as np

from refclass.core.additive.sample import Sample
from refclass.core.data.arrays import Floats, Ints
from refclass.core.linear.rules import Rules
from refclass.core.paper.descent import membership


@dataclass(frozen=True)
class Preferences:
    """The constants of the choice. Rewards are in standard errors of a class's error."""

    finalists: int = 24
    """How many of the agreeing rules, those with the most votes, are counted on their classes."""
    prior_errors: float = 0.5
    skill: float = 0.5
    """The share of the errors of one guess for the whole class that a rule is credited with."""
    division: float = 3.0
    """The reward for giving `divided_share` of the members the other prediction."""
    divided_share: float = 0.1
    clarity: float = 0.25
    """The reward for a unit of log odds between the patient and the line, up to `clear_margin`."""
    clear_margin: float = 3.0
    assumption: float = 6.0
    """The cost of a term whose value is assumed, and so says nothing of this patient."""


class Chooser:
    """Errors are weighed by the decision threshold's trade-off.

    versions: on standardised rows; the list at its own cuts, at the pool's, and two constants.
    """

    def __init__(
        self, versions: Rules, sample: Sample, threshold: float, preferences: Preferences
    ) -> None:
        self._sample, self._preferences = sample, preferences
        self._says_yes = versions.margins(sample.columns) >= 0
        costs, sick = sample.misclassification_costs(threshold), sample.outcome
        self._tallied = np.column_stack([sample.weights, costs * sick, costs * ~sick])
        self._noise = standard_error((self._says_yes != sick) @ costs, sample)

    def choose(
        self, votes: Floats, normals: Floats, handicaps: Floats, margins: Floats, positive: bool
    ) -> tuple[int, Floats]:
        """Return a version and its class. margins: (n_versions,), on the patient."""
        n_rules, agrees = len(votes), (margins >= 0) == positive
        ranked = np.argsort(-votes, kind="stable")
        versions = np.where(agrees[ranked], ranked, ranked + n_rules)
        versions = versions[agrees[versions]][: self._preferences.finalists]
        if not len(versions):
            return 2 * n_rules + positive, normals[ranked[0]]
        rules = versions % n_rules
        costs = self._costs(versions, normals[rules], margins[versions])
        best = (costs + handicaps[rules]).argmin()
        return int(versions[best]), normals[rules[best]]

    def _costs(self, versions: Ints, normals: Floats, margins: Floats) -> Floats:
        likes, inside = self._preferences, membership(normals, self._sample)
        members, sick, well = (inside @ self._tallied).T
        inside *= self._says_yes[versions]
        flagged, caught, false_alarms = (inside @ self._tallied).T
        errors = sick - caught + false_alarms + likes.prior_errors
        shortfall = (errors - likes.skill * np.minimum(sick, well)) / (members + 1)
        fewer = np.minimum(flagged, members - flagged) / (members + 1)
        division = np.sqrt((fewer / likes.divided_share).clip(0, 1))
        clarity = np.minimum(np.abs(margins), likes.clear_margin)
        return shortfall / self._noise - likes.division * division - likes.clarity * clarity


def standard_error(errors: Floats, sample: Sample) -> float:
    """Return that of a good rule's error in half the rows. errors: (n_rules,), summed."""
    return float(np.sqrt(2 * max(errors.min(), 1)) / len(sample.rows))
