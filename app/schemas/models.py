"""Models: their versions, what can be read of each, their history and their statement."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from refclass.app.schemas.base import ModelVersion, Page, Reason, Reply, Strict, Version, tidied
from refclass.core.additive.curves import Curve
from refclass.core.data.columns import Column
from refclass.core.data.outcome import TimeUnit
from refclass.core.explain.chart import ChartLine, ChartTotal
from refclass.core.explain.subgroups import Subgroup
from refclass.core.linear.halfspace import Condition
from refclass.core.metrics.card import Performance
from refclass.core.screening.findings import Finding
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


class PointsChart(Reply):
    """Add the points of the lines that a patient meets, and look the total up."""

    model: ModelVersion
    population: str | None
    """The patients that it is meant for, as the model's owners stated."""
    lines: tuple[ChartLine, ...]
    """A blank meets no line."""
    totals: tuple[ChartTotal, ...]
    """One for every possible sum."""
    performance: Performance | None
    """Out of fold. Null if it could not be measured, or would stand for under five patients."""


class ModelFindings(Reply):
    """The likely accidents in a version's training table."""

    model: ModelVersion
    items: tuple[Finding, ...]
    """Those that concern the most rows come first."""
    looked_for: tuple[str, ...]
    """What was looked for, and what could not be. No finding is no proof of a sound table."""


class Event(Reply):
    action: str
    """`trained`, `revised`, `promoted`, `deleted`, `described`, `hook_saved`, `hook_removed` or
    `ledger_deleted`. Later releases may add more."""
    version: int | None
    """Null for what is the whole model's, such as its statement or its ledger."""
    from_version: int | None
    """The version that was revised, or the one that was live before a promotion."""
    by: str | None
    """The key's name. Null if the service had no keys, or the event is older than the history."""
    reason: str | None
    at: datetime
    text: str
    """What was done, in words."""


class EventPage(Page):
    items: list[Event]


Passage = Annotated[Annotated[str, Field(max_length=5000)] | None, AfterValidator(tidied)]


class Statement(Strict):
    """The report quotes each part, and shows a gap for one that is left out."""

    intended_use: Passage = None
    """Who uses the risk, at which moment, and for which decision."""
    population: Passage = None
    """The patients that it is meant for, and those that it is not."""
    outcome: Passage = None
    """How the outcome is defined, over what time, and how it was established."""
    data_source: Passage = None
    """Where and when the training rows were collected, and who was eligible."""
    limitations: Passage = None
    """What is known to limit the model, such as groups that the data serve badly."""
    oversight: Passage = None
    """Ethical approval, funding, conflicts of interest, and who answers for the model."""
