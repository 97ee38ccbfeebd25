"""What a model says about one patient."""

from dataclasses import dataclass

from core.features import TermKind
from core.halfspace import Halfspace
from core.notices import Notice


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class SameSide:
    """The members of the class who get this patient's prediction."""

    size: int
    positives: int
    """How many of them had the positive outcome."""


@dataclass(frozen=True)
class Contrast:
    """One way in which the members differ from the other training rows."""

    feature: str
    kind: TermKind
    level: str | None
    members: float
    """The members' mean in original units, or their share for a `level` or `missing`."""
    others: float
    """The same for the rows outside the class."""
    text: str


@dataclass(frozen=True)
class ReferenceClass(Halfspace):
    """The past patients on which the rule holds. This patient is among those it admits."""

    size: int
    """How many training rows are members."""
    training_errors: int
    """How many of them the rule gets wrong. Optimistic, because they chose the rule."""
    expected_error: Estimate
    """How often the rule is wrong on new members of the whole class; not about this patient."""
    same_side: SameSide
    profile: tuple[Contrast, ...]


@dataclass(frozen=True)
class Answer:
    """A prediction with its explanation."""

    prediction: str
    """The positive label exactly when `rule` holds."""
    positive_label: str
    risk: float
    """This patient's chance of the positive outcome."""
    decision_threshold: float
    """The prediction is the positive label exactly when `risk` reaches this."""
    rule: Halfspace
    reference_class: ReferenceClass | None
    """Null for a robust model."""
    warnings: tuple[Notice, ...]
