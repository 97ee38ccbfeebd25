"""A model's ledger, the outcomes that are linked to it, and what the monitor makes of them."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import Field

from refclass.app.schemas.base import Cell, ModelVersion, Name, Reference, Reply, Strict, Text
from refclass.app.schemas.datasets import Upload
from refclass.app.schemas.hooks import CardCounts
from refclass.core.data.outcome import TimeUnit
from refclass.core.metrics.card import Performance
from refclass.core.metrics.intervals import Estimate
from refclass.core.notices import Notice

MAX_KEEP_DAYS = 36_500
MAX_OUTCOMES = 20_000  # about what a body of 2 MB holds; more are sent as a file

PeriodLength = Literal["day", "week", "month"]


class LedgerRequest(Strict):
    keep_days: Annotated[int, Field(ge=1, le=MAX_KEEP_DAYS, strict=True)]
    """An answer, and its outcome, go at the first midnight (UTC) after this many days."""


class Ledger(Reply):
    name: str
    keep_days: int | None
    """Null while the ledger is off."""


class EncounterRequest(Strict):
    reference: Reference
    """As sent with the patient. A record system's is `Encounter/ID`, `Patient/ID` or `ID`."""


class LedgerEntry(Reply):
    time: datetime
    key: str | None
    """The name of the key that asked. Null when the service has no keys."""
    version: int
    risk: float
    prediction: str
    rule_columns: list[str]
    warnings: list[str]
    """Their codes."""
    outcome: str | None
    """Only on the answer that counts: the first that this version gave for the encounter."""


class LedgerEntries(Reply):
    entries: list[LedgerEntry]
    """The oldest first."""


class Erasure(Reply):
    erased: int
    """How many entries were removed."""


class Outcome(Strict):
    reference: Reference
    label: Cell
    """One of the model's labels."""
    time: Annotated[float, Field(ge=0, strict=True)] | None = None
    """For a model with a horizon: from the answer to the end of follow-up, in its `time_unit`."""


class OutcomeColumns(Strict):
    reference_column: Text | None = None
    """Without it, `reference`, or else the training's `id_column`."""
    label_column: Text | None = None
    """Without it, `label`, or else the training's `target`."""
    time_column: Text | None = None
    """For a model with a horizon. Without it, `time`, or else the training's `time_column`."""


class OutcomesUpload(Upload, OutcomeColumns):
    """A file of outcomes, which is read and not kept."""


class OutcomesRequest(OutcomeColumns):
    """Give either `outcomes` or `dataset_id`."""

    outcomes: Annotated[list[Outcome], Field(max_length=MAX_OUTCOMES)] | None = None
    dataset_id: Name | None = None
    """An uploaded file of outcomes. It holds the references as written, so delete it afterwards."""


class Linked(Reply):
    """Each reference is counted once."""

    matched: int
    unmatched: int
    """References that the ledger does not hold. Their outcomes are not kept."""
    ambiguous: int
    """Of those, the ids that both an encounter and a patient have in the ledger."""
    blank_rows: int
    """A file's rows that lack a reference, a label or a time, and were passed over."""


@dataclass(frozen=True)
class Alert(Notice):
    """A change since training."""

    effect: float | None = None
    """By about how much a column's change moves a patient's risk, from 0 to 1."""


class Figures(Reply):
    predictions: int
    """How many answers were given."""
    positive_share: Estimate | None
    """The share of them that predicted the positive label. An unchanged repeat counts once."""
    with_outcome: int
    """How many encounters have an outcome."""
    outcomes_complete: bool
    """If true, the next three are from stretches in which nearly every encounter has an outcome.
    If false there are none, and `observed` says nothing of calibration."""
    observed: Estimate | None
    """The share that had the positive outcome. With a horizon, the risk by then: null until enough
    were followed that long."""
    expected: float | None
    """Their mean risk."""
    performance: Performance | None
    """On those encounters, or on those among a random 20,000 of the version's answers."""
    alerts: list[Alert]
    """The columns' first, by their effect on the risk."""


class Period(Figures):
    """The answers of one day, week or month, in UTC. An outcome belongs to its answer's."""

    start: date


class CardBands(Reply):
    """What the model's card leads one to expect."""

    positive_share: Estimate
    observed_less_expected: Estimate
    auc: Estimate | None


class Monitor(Figures):
    """One version's answers in the ledger. `alerts` are those that stand now."""

    model: ModelVersion
    keep_days: int | None
    """Null while the ledger is off."""
    horizon: float | None
    """The time by which outcomes are judged. Null for a yes-or-no outcome."""
    time_unit: TimeUnit | None
    card: CardBands
    period: PeriodLength
    periods: list[Period]
    """The oldest first: up to 60, ending with the latest answer's."""
    cards: CardCounts
    """What clinicians did with the model's CDS Hooks cards."""
    notes: list[str]
    """What limits these figures."""
