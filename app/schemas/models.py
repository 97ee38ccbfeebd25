"""Models and their versions."""

from datetime import datetime
from typing import Any

from refclass.app.schemas.base import ModelVersion, Page, Reason, Reply, Strict, Version
from refclass.core.additive.curves import Curve
from refclass.core.data.columns import Column
from refclass.core.data.outcome import TimeUnit
from refclass.core.explain.subgroups import Subgroup
from refclass.core.linear.halfspace import Condition
from refclass.core.training.description import ModelCard


class VersionEntry(Reply):
    version: int
    kind: str
    """`personalized` or `robust`. Later releases may add more."""
    dataset_id: str
    created_at: datetime


class ModelEntry(Reply):
    name: str
    live_version: int
    """The version that answers when a request names none."""
    versions: list[VersionEntry]


class Model(VersionEntry, ModelEntry):
    """A model's versions, and all about one of them."""

    target: str
    positive_label: str
    negative_label: str
    decision_threshold: float
    columns: tuple[Column, ...]
    """The inputs, in the training table's order."""
    ignored_columns: tuple[str, ...]
    """The dataset's other columns. A patient may carry them, to no effect."""
    options: dict[str, Any]
    """The training request, with its defaults filled in, and a revised version's threshold."""
    fingerprint: str
    """The SHA-256 of the file that it was trained on."""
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


class ModelPage(Page):
    items: list[ModelEntry]


class Promotion(Strict):
    version: Version
    reason: Reason = None
    """Why it goes live, for the model's history."""


class Curves(Reply):
    """The log odds are a baseline plus each column's points."""

    model: ModelVersion
    curves: tuple[Curve, ...]


class Subgroups(Reply):
    model: ModelVersion
    subgroups: tuple[Subgroup, ...]
