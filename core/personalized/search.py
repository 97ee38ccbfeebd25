"""What both methods do for a patient: find a class for every rule, then choose one pair."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

from refclass.core.arrays import Bools, Floats, Ints
from refclass.core.personalized.rules import Rules
from refclass.core.personalized.sample import Sample
from refclass.core.personalized.scaling import Scaling

LEAST_CLASS_SHARE = 0.1  # of the training rows; a smaller class has too short a record


@dataclass(frozen=True)
class Finding:
    """The descent's result for one patient, before any calibration or decision threshold."""

    rules: Ints
    """(n_found,): places in the candidate list."""
    normals: Floats
    """(n_found, n_features): each rule's class."""
    handicaps: Floats
    """(n_found,): what counts against each rule, apart from its class's record."""
    votes: Floats
    """(n_found,), adding up to 1."""
    scores: Floats
    """(n_scores,): the log odds, as the method reckons them before calibration."""


@dataclass(frozen=True)
class Verdict:
    """The pair that a patient is shown."""

    rule: int
    """Its place in the search's `shown`."""
    normal: Floats
    positive: bool
    dissent: float
    """The share of the votes whose rules give the other prediction."""


@dataclass(frozen=True)
class Search(ABC):
    """A candidate list with the rows that its classes are learned on.

    Its methods take one patient's `values`, (n_features,), in original units.
    """

    scaling: Scaling
    sample: Sample
    rules: Rules
    """On standardised rows."""
    threshold: float
    """The risk from which the prediction is positive."""
    class_terms: int | None
    step_sizes: tuple[float, ...]
    least_share: float

    @property
    @abstractmethod
    def shown(self) -> Rules:
        """The list as patients see it: in original units, and cut at the decision threshold."""

    @abstractmethod
    def explore(self, values: Floats) -> Finding:
        """Run the descent."""

    @abstractmethod
    def risk(self, scores: Floats) -> float:
        """Return the risk for a finding's scores."""

    @abstractmethod
    def choose(self, values: Floats, assumed: Bools, finding: Finding) -> Verdict:
        """Return the best pair whose rule agrees with the risk. assumed: (n_features,)."""

    @abstractmethod
    def would_be_positive(self, variants: Floats, finding: Finding) -> Bools:
        """Predict variants of a patient, (n_variants, n_features), without another descent."""

    @abstractmethod
    def calibrated(self, scores: Floats, outcome: Bools, weights: Floats) -> Self:
        """Return this search with its risks fitted to held-out scores, (n_scores, n_patients)."""

    @abstractmethod
    def single_rule_risks(self, values: Floats) -> Floats:
        """Return the risks, (n_rows,), by the list's best rule on the whole table."""

    @property
    def cut(self) -> float:
        """The decision threshold in log odds."""
        return math.log(self.threshold / (1 - self.threshold))
