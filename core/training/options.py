"""Every training option, declared once, for the API's requests and the estimators alike."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from refclass.core.data.outcome import TimeUnit
from refclass.core.notices import InputError, option, route, say
from refclass.core.screening.accidents.table import MOST_NOISE

WIDEST_LENGTH = 1e6  # of γ, 1/γ and r; beyond it, their squares drown the rows in rounding
MOST_CHART_LINES = 12  # what fits on one sheet

Share = Annotated[float, Field(gt=0, lt=1)]
NoiseRate = Annotated[float, Field(gt=0, le=MOST_NOISE)]
Positive = Annotated[float, Field(gt=0, le=1e9)]
Count = Annotated[int, Field(ge=1)]
Checked = TypeVar("Checked", bound=BaseModel)


class Options(BaseModel):
    """What both learners take."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    method: Literal["tuned", "paper"] = "tuned"
    """`paper` runs the published algorithms, with the few departures that the docs list."""
    decision_threshold: Share | None = None
    """The risk from which the prediction is the positive label. One half if left out."""
    seed: Annotated[int, Field(ge=0)] = 0
    """Of the samples and the folds."""
    remedy: bool = True
    """Blank the cells and leave out the rows that the audit convicts. False only reports them."""
    max_columns: Count | None = None
    """The model uses at most so many columns, which are chosen inside the folds too."""
    chart_lines: Annotated[int, Field(ge=1, le=MOST_CHART_LINES)] = 8
    """The most lines that the points chart may have."""
    outcome_rate: Share | None = None
    """The population's rate of the outcome, if the table was sampled by outcome."""

    @property
    def threshold(self) -> float:
        return self.decision_threshold or 0.5

    @property
    def sensitivity(self) -> float | None:
        """What the threshold is to be found by, if it is not given."""
        return None

    @property
    def screened_share(self) -> float | None:
        """The share of rows that the screen may weigh down before the learner sees them."""
        return None

    def check(self) -> None:
        """Refuse options that cannot be used together."""

    def check_follow_up(self) -> None:
        """Refuse to learn from follow-up, unless these options can."""
        message = say(
            "Robust training and the method 'paper' take a yes-or-no outcome, and no {time}. Use "
            "{train} with its default method; {noise} screens the rows there.",
            time=option("time_column"),
            train=route("POST /train"),
            noise=option("max_noise_rate"),
        )
        raise InputError("follow_up_not_supported", message, "time_column")


class PersonalizedOptions(Options):
    sparsity: Annotated[int, Field(ge=1, le=3)] = 2
    """The most variables that a rule may have."""
    class_terms: Count | None = None
    """The most terms in a reference class. One made of conditions never has more than three."""
    min_sensitivity: Annotated[float, Field(gt=0, le=1)] | None = None
    """In place of `decision_threshold`: find the threshold that catches this share of positives."""
    max_noise_rate: NoiseRate | None = None
    """Screen the table first, as if up to this share of its rows were wrong."""
    list_rows: Count | None = None
    """`paper` only: how many rows the candidate list is drawn through."""
    shortlist: Annotated[int, Field(ge=0)] | None = None
    """`paper` only: keep this many rules, those with the least training error. 0 keeps all."""
    steps: Annotated[int, Field(ge=0)] | None = None
    """Of each patient's descent. Without it, the method's own number."""
    step_size: Positive | None = None
    """Of the descent. Without it, the method's own."""

    @property
    def sensitivity(self) -> float | None:
        return self.min_sensitivity

    @property
    def screened_share(self) -> float | None:
        return self.max_noise_rate

    def check_follow_up(self) -> None:
        if self.method == "paper":
            super().check_follow_up()

    def check(self) -> None:
        if self.list_rows is not None and self.list_rows < self.sparsity:
            raise _refusal("list_rows", "must be at least {other}", other=option("sparsity"))
        if self.min_sensitivity is not None and self.decision_threshold is not None:
            raise _conflict("min_sensitivity", "sets {threshold}. Give one of the two")
        if self.min_sensitivity is not None and self.method == "paper":
            raise _conflict("min_sensitivity", "needs method 'tuned'. Or give {threshold}")
        for name in ("list_rows", "shortlist"):
            if getattr(self, name) is not None and self.method != "paper":
                raise _conflict(name, "sizes the list of method 'paper'. Leave it out")


class RobustOptions(Options):
    max_noise_rate: NoiseRate = 0.1
    """The largest share of the rows that may be poisoned (η₀)."""
    margin: Positive | None = None
    """`paper` only: γ."""
    radius: Positive | None = None
    """`paper` only: r, the bound on the norm of the clusters' means."""
    failure_probability: Share | None = None
    """`paper` only: δ."""
    standardize: bool = True
    """`paper` only: false takes the table as it is, for data that fits the paper's assumptions."""

    @property
    def paper_constants(self) -> dict[str, Any]:
        """Those of γ, r and δ that were given."""
        names = {"margin", "radius", "failure_probability"}
        return self.model_dump(include=names, exclude_none=True)

    def check(self) -> None:
        for name, value in self.paper_constants.items():
            if self.method != "paper":
                raise _refusal(name, "is for the method 'paper'. Choose that, or leave it out")
            if value >= WIDEST_LENGTH or (name == "margin" and value <= 1 / WIDEST_LENGTH):
                raise _refusal(name, "is too far from 1 to compute with. Rescale the table")
        if self.method != "paper" and not self.standardize:
            raise _refusal("standardize", "can be false only with the method 'paper'")


class TimeOptions(BaseModel):
    model_config = Options.model_config

    horizon: Positive | None = None
    """With follow-up, the time by which the risk is given."""
    time_unit: TimeUnit | None = None
    """Of `horizon` and of the follow-up. Dates are counted in days without it."""


class RevisionOptions(BaseModel):
    """What may change with no training."""

    model_config = Options.model_config

    decision_threshold: Share | None = None
    """The risk from which the prediction is the positive label. Without it, it stays."""
    min_sensitivity: Annotated[float, Field(gt=0, le=1)] | None = None
    """In place of `decision_threshold`: find the threshold that catches this share of positives."""
    recalibrate: bool = True
    """If false, the risks stay, and the table only sets and measures the threshold."""
    horizon: Positive | None = None
    """For a time-to-event model, another time by which the risk is given."""
    outcome_rate: Share | None = None
    """The population's rate, if the local table, or else training's, was sampled by outcome."""

    def check(self, has_table: bool) -> None:
        """Refuse options that contradict each other, or that change nothing."""
        names = {"one": option("decision_threshold"), "other": option("min_sensitivity")}
        if self.decision_threshold and self.min_sensitivity:
            message = say("Give {one} or {other}, not both.", **names)
            raise InputError("invalid_option", message, "min_sensitivity")
        changes = self.decision_threshold, self.min_sensitivity, self.horizon
        if not (any(changes) or (self.recalibrate if has_table else self.outcome_rate)):
            template = (
                "That would change nothing. Give {one}, {other}, or a table to recalibrate on."
            )
            raise InputError("invalid_option", say(template, **names), "decision_threshold")


def checked(shape: type[Checked], **given: Any) -> Checked:
    """Return the options that a Python caller gave, or refuse the first bad one by its name."""
    try:
        return shape(**given)
    except ValidationError as error:
        fault = error.errors()[0]
        name = "random_state" if fault["loc"][0] == "seed" else str(fault["loc"][0])
        raise _refusal(name, "{problem}", problem=fault["msg"].removeprefix("Input ")) from None


def _refusal(name: str, fault: str, code: str = "invalid_option", **facts: object) -> InputError:
    return InputError(code, say(f"{{name}} {fault}.", name=option(name), **facts), name)


def _conflict(name: str, fault: str) -> InputError:
    return _refusal(name, fault, "contradictory_options", threshold=option("decision_threshold"))
