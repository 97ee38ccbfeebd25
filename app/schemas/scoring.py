"""Using a version on a whole dataset: to score it, to measure the version, or to revise it."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from refclass.app.schemas.base import ModelVersion, Name, Page, Reason, Reply, Strict, Text, Version
from refclass.app.schemas.limits import MAX_COLUMNS
from refclass.app.schemas.training import Label, Labels
from refclass.core.metrics.intervals import Estimate
from refclass.core.notices import InputError, Notice, option, say
from refclass.core.training.mapping import ColumnMapping
from refclass.core.training.options import RevisionOptions, Share


class ScoreRequest(Strict):
    """A prediction for every row of a dataset."""

    dataset_id: Name
    version: Version | None = None
    """Without it, the version that is live when the job is accepted."""
    id_column: Text | None = None
    """The column that names each row. Without it, the one named in training, if there is one."""
    explain: bool = True
    """False gives only each row's risk, prediction and warnings of its cells, far sooner."""


class LocalTable(Strict):
    """How a table of patients with outcomes differs from the training table."""

    target: Text | None = None
    """The column that holds the outcome, if its name is not what it was in training."""
    positive_label: Label | None = None
    """The table's label for the outcome, such as 1, if it is not the model's."""
    columns: Annotated[dict[Text, ColumnMapping], Field(max_length=MAX_COLUMNS)] = {}
    """By the model's name for it, each column that the table holds in another way."""
    group_column: Text | None = None
    """The column that names each patient. Without it, training's, or a repeated patient id."""
    time_column: Text | None = None
    """For a time-to-event model, the follow-up in the model's unit. Without it, training's."""
    start_column: Text | None = None
    """When follow-up began. Without it and `time_column`, training's."""
    competing_labels: Labels | None = None
    """The table's labels for competing events, if they are not the model's."""
    outcome_rate: Share | None = None
    """The population's rate of the outcome, if the table was sampled by outcome."""


class EvaluateRequest(LocalTable):
    """The model card's figures on another dataset."""

    dataset_id: Name
    version: Version | None = None
    """Without it, the version that is live when the job is accepted."""
    by: Text | Annotated[list[Text], Field(max_length=10)] | None = None
    """A column or several, such as sex and site, to give the figures for each level of."""
    existing_score: Text | None = None
    """A column with a score that is already in use. Without it, training's, if it is here."""
    compare_with: Version | None = None
    """Another version of the model, to measure on the same rows."""
    keep: bool = False
    """Keep the figures when the dataset is deleted. They then go with the version."""

    @property
    def by_names(self) -> list[str]:
        return [self.by] if isinstance(self.by, str) else list(dict.fromkeys(self.by or ()))


class SuggestedMapping(Reply):
    """Guesses at how a dataset holds a model's columns, to check and then send with a request."""

    columns: dict[str, ColumnMapping]
    """Only those that differ. A `column` of null has no likely match."""
    target: str | None
    """Null if no column is a likely one."""
    positive_label: str | None
    """The target's likely label for the outcome. Null if none is likely."""


class EvaluationEntry(Reply):
    job_id: str
    """`GET /jobs/{id}/evaluation` gives all the figures."""
    model: ModelVersion
    created_at: datetime
    filename: str | None
    rows: int
    auc: Estimate | None
    compared_with: int | None
    warnings: tuple[Notice, ...]


class EvaluationPage(Page):
    items: list[EvaluationEntry]


class ReviseRequest(RevisionOptions, LocalTable):
    """Another threshold, horizon or outcome rate, or risks recalibrated on a local table."""

    version: Version | None = None
    """The version to start from. Without it, the one that is live when the job is accepted."""
    dataset_id: Name | None = None
    """A local table with outcomes. The risks are recalibrated on it, and the card is from it."""
    promote: bool = False
    """Make the new version live at once."""
    reason: Reason = None
    """Why this version is made, for the model's history."""

    def check_has_no_mapping(self) -> None:
        for name in LocalTable.model_fields.keys() - RevisionOptions.model_fields.keys():
            if getattr(self, name) not in (None, {}, []):
                template = "{name} is about a table to revise on. Give that table too."
                raise InputError("invalid_option", say(template, name=option(name)), name)
