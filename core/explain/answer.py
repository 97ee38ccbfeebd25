"""What a model says about one patient."""

from dataclasses import asdict, dataclass, field

from refclass.core.additive.points import RiskAt, RiskRange, RiskTerms
from refclass.core.data.features import TermKind
from refclass.core.data.outcome import TimeUnit
from refclass.core.linear.halfspace import Halfspace
from refclass.core.metrics.intervals import Estimate
from refclass.core.notices import Notice
from refclass.core.present.answer import answer_blocks
from refclass.core.present.blocks import Block
from refclass.core.present.result import Presented


@dataclass(frozen=True)
class TippingPoint:
    """Values of one of the main drivers that change the prediction, with all else as it is."""

    feature: str
    """The column's name."""
    low: float | None
    """They lie above this. Null if they run down to the least that training saw."""
    high: float | None
    """They lie below this. Null if they run up to the greatest."""
    text: str
    """The same in words, rounded inward, such as "age below 66 years"."""


@dataclass(frozen=True)
class Record:
    """What happened to some members of the class: five patients or more, or none."""

    size: int
    """How many training rows they are."""
    positives: int
    """How many of them had the positive outcome; with follow-up, by the horizon."""
    censored: int | None = field(default=None, kw_only=True)
    """How many left before the horizon, with their outcome unknown. Null without follow-up."""
    rate: float | None = field(default=None, kw_only=True)
    """The outcome's rate among them: weighted if the rows were, and with follow-up the Kaplan–Meier
    or Aalen–Johansen risk. Show this, never `positives` over `size`. Null if it cannot be told."""


@dataclass(frozen=True)
class SameSide(Record):
    """The members who get one prediction from the rule."""


@dataclass(frozen=True)
class Similar(Record):
    """The members whose own risk by this model is from `lowest_risk` to `highest_risk`."""

    lowest_risk: float
    highest_risk: float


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
    similar: Similar | None = None
    """The members nearest this patient in risk. Null for the `paper` method and for format 1."""
    other_side: SameSide | None = None
    """What happened to the members who get the other prediction. Null, with an empty `same_side`,
    if a side has under five patients, which only the `paper` method and format 1 allow."""
    risk_over_time: tuple[RiskAt, ...] | None = None
    """The members' own Kaplan–Meier or Aalen–Johansen curve, for as long as five patients are
    followed. Null without follow-up."""


@dataclass(frozen=True)
class Answer(Presented):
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
    risk_interval: RiskRange | None = None
    """The model's 95% uncertainty about `risk`. Null for a version stored in format 1."""
    risk_if_known: RiskRange | None = None
    """From the 10th to the 90th percentile of the risk, were all blanks measured. Null if none."""
    risk_terms: RiskTerms | None = None
    """The risk as a sum of points. Null for a version stored in format 1."""
    worth_measuring: str | None = None
    """The blank most likely to change the prediction. Null if no value of any could."""
    whole_numbers: tuple[str, ...] | None = None
    """The rule's columns that held only whole numbers in training, so that a cut-off of 0.69 means
    "1 or more". Null for a robust model, and for a version stored in format 1."""
    tipping_points: tuple[TippingPoint, ...] | None = None
    """By the model itself, for the patient's main drivers. Null for a robust model, for the `paper`
    method, and for a version stored in format 1."""
    outcome: str = "the outcome"
    """What `risk` is the risk of, in the words that follow "Risk of": "relapse within 5 years"."""
    rule_reaches_threshold: bool = True
    """False where no short rule reaches the threshold: on average, both sides of `rule` lie below
    it, or both above. The rule then only says who is most at risk, and its `text` says so."""
    horizon: float | None = None
    """The time by which `risk` is given. Null without follow-up."""
    time_unit: TimeUnit | None = None
    """Of `horizon`, and of each `time`."""
    risk_over_time: tuple[RiskAt, ...] | None = None
    """This patient's risk by other times. Null without follow-up."""
    labels: dict[str, str] | None = None
    """The declared label of each column that has one, by its name. Null if none has."""

    def _blocks(self) -> list[Block]:
        return answer_blocks(asdict(self))
