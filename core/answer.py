"""What a model says about one patient."""

from dataclasses import dataclass

from core.features import TermKind
from core.halfspace import Halfspace
from core.notices import Notice


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval."""

    estimate: float
    """The figure itself."""
    low: float
    """The interval's lower end."""
    high: float
    """The interval's upper end."""


@dataclass(frozen=True)
class SameSide:
    """The members of the class who get this patient's prediction."""

    size: int
    """How many there are."""
    positives: int
    """How many of them had the positive outcome."""


@dataclass(frozen=True)
class Contrast:
    """One way in which the members differ from the other training rows."""

    feature: str
    """The column's name."""
    kind: TermKind
    """Whether a number, one level of a category, or a missing cell is compared."""
    level: str | None
    """The level, for kind `level`; else null."""
    members: float
    """The members' mean in original units, or share for a `level` or `missing`. Rounded."""
    others: float
    """The same for the rows outside the class."""
    text: str
    """The comparison in words."""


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
    """What happened to the members who get this patient's prediction."""
    profile: tuple[Contrast, ...]
    """The few columns on which members differ most from the other rows, the largest first."""


@dataclass(frozen=True)
class Answer:
    """A prediction with its explanation."""

    prediction: str
    """The positive label exactly when `rule` holds."""
    positive_label: str
    """The outcome that `risk` is about."""
    risk: float
    """This patient's chance of the positive outcome."""
    decision_threshold: float
    """The prediction is the positive label exactly when `risk` reaches this."""
    rule: Halfspace
    """Holds exactly when the prediction is the positive label."""
    reference_class: ReferenceClass | None
    """Null for a robust model."""
    warnings: tuple[Notice, ...]
    """Reasons to read this answer with care."""
