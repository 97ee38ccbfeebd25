"""What is known of a version without its model: its columns, its options and its card."""

from dataclasses import dataclass
from typing import Any, Self

from refclass.core.data.columns import Column
from refclass.core.data.outcome import TimeUnit
from refclass.core.explain.model import Model
from refclass.core.linear.halfspace import Condition
from refclass.core.metrics.card import Card
from refclass.core.metrics.intervals import Estimate
from refclass.core.notices import Notice
from refclass.core.screening.weights import ScreeningReport


@dataclass(frozen=True)
class Revision:
    """How a version was made from another, and what its card was measured on."""

    from_version: int
    measured_on: str
    """In words: the rows that the card's figures are from. It is also the first of its notes."""
    measured_at: float
    """The figures' threshold. It is the version's own, unless a warning says otherwise."""
    min_sensitivity: float | None
    """What the threshold was found by, if it was."""
    intercept: float
    slope: float
    """This version's log odds are `intercept` + `slope` × those of the version that was trained."""
    recalibrated_on: tuple[str, ...]
    """The SHA-256 of each file that this line was fitted on. Empty if only the threshold moved."""
    fingerprint: str | None
    """The SHA-256 of the local table that the figures are from, if any. `folds` is then 0."""
    outcome_rate: float | None = None
    """The population's rate, if this revision or an earlier one was given it."""

    @property
    def fitted_on(self) -> set[str | None]:
        """The files that had a say in the line or the threshold."""
        return {*self.recalibrated_on, self.fingerprint if self.min_sensitivity else None}


@dataclass(frozen=True)
class ColumnGain:
    """One step of the choice of columns."""

    feature: str
    """The column that the whole table chose at this step."""
    auc: Estimate | None
    """Out of fold, with this many columns. Each fold chose its own."""
    used: bool
    """Whether it is among the model's."""


@dataclass(frozen=True)
class ModelCard(Card):
    """Out-of-fold figures, and the circumstances of the training."""

    screening: ScreeningReport | None
    """What was set aside or weighed down. Null if an earlier release did not screen the rows."""
    warnings: tuple[Notice, ...]
    seed: int
    software: dict[str, str]
    """The versions of refclass and of the libraries that trained the model."""
    revision: Revision | None = None
    """Null for a version that was trained."""
    column_gains: tuple[ColumnGain, ...] = ()
    """With `max_columns`, the model's columns and the next few, the best first."""


@dataclass(frozen=True)
class Description:
    target: str
    positive_label: str
    negative_label: str
    decision_threshold: float
    columns: tuple[Column, ...]
    """The model's inputs, in the training table's order."""
    ignored_columns: tuple[str, ...]
    """The dataset's other columns. A patient may carry them, to no effect."""
    options: dict[str, Any]
    """The training request, with its defaults filled in."""
    fingerprint: str
    """The SHA-256 of the uploaded file. Empty for a data frame."""
    card: ModelCard
    rule: Condition | None = None
    """A robust model's one rule. Null for a personalized model, or a version in format 1."""
    horizon: float | None = None
    """The time by which the risk is given. Null unless the model learnt from follow-up."""
    time_unit: TimeUnit | None = None
    censored_label: str | None = None
    """With a horizon, the status of a patient who left with no event, if the table had any."""
    competing_labels: tuple[str, ...] = ()
    """With a horizon, the statuses after which the event cannot happen."""

    @classmethod
    def of(cls, model: Model, card: ModelCard, **origin: Any) -> Self:
        """origin: the fields that the model does not know, such as its file's `fingerprint`."""
        own: dict[str, Any] = {
            "positive_label": model.positive_label,
            "negative_label": model.negative_label,
            "decision_threshold": model.decision_threshold,
            "columns": model.features.columns,
            "card": card,
            "rule": model.whole_rule(),
            "horizon": model.horizon and model.horizon.time,
            "time_unit": model.horizon and model.horizon.unit,
        }
        usual: dict[str, Any] = {"target": model.target, "ignored_columns": (), "fingerprint": ""}
        return cls(**usual | origin | own)
