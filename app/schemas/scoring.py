"""Using a version on a whole dataset: to score it, or to measure the version."""

from dataclasses import dataclass
from datetime import datetime

from refclass.app.schemas.base import ModelVersion, Name, Page, Reply, Strict, Text, Version
from refclass.core.drift.comparison import Difference
from refclass.core.metrics.card import Baseline, Performance
from refclass.core.metrics.intervals import Estimate
from refclass.core.notices import Notice


class ScoreRequest(Strict):
    """A prediction for every row of a dataset."""

    dataset_id: Name
    version: Version | None = None
    """Without it, the version that is live when the job is accepted."""
    id_column: Text | None = None
    """The column that names each row. Without it, the one named in training, if there is one."""
    explain: bool = True
    """False gives only each row's risk, prediction and warnings of its cells, far sooner."""


class EvaluateRequest(Strict):
    """The model card's figures on another dataset."""

    dataset_id: Name
    version: Version | None = None
    """Without it, the version that is live when the job is accepted."""
    target: Text | None = None
    """The column that holds the outcome, if its name is not what it was in training."""
    by: Text | None = None
    """A column, such as sex or site, to give the figures for each level of."""
    group_column: Text | None = None
    """The column that names each patient. Without it, training's, if the dataset has it."""
    compare_with: Version | None = None
    """Another version of the model, to measure on the same rows."""
    keep: bool = False
    """Keep the figures when the dataset is deleted. They then go with the version."""


@dataclass(frozen=True)
class GroupPerformance:
    level: str
    performance: Performance


@dataclass(frozen=True)
class ColumnDifference:
    """A column whose values are clearly not as they were in training."""

    feature: str
    distance: float
    """The share of rows that would have to change for its bins to match training's."""
    message: str


@dataclass(frozen=True)
class Comparison:
    """Two versions on the rows that both can take."""

    version: int
    """The other one."""
    performance: Performance
    other: Performance
    difference: Difference
    """This version's figures less the other's."""


@dataclass(frozen=True)
class Evaluation:
    """How a version does on a dataset."""

    performance: Performance
    baselines: tuple[Baseline, ...]
    """The simpler models that were fitted beside this one, on the same rows."""
    by: str | None
    groups: tuple[GroupPerformance, ...]
    """The figures for each level of `by`."""
    warnings: tuple[Notice, ...]
    filename: str | None = None
    """The dataset's. Null in format 1, as are `fingerprint` and `differences`."""
    fingerprint: str | None = None
    differences: tuple[ColumnDifference, ...] | None = None
    """Up to ten columns, those that differ most from training first."""
    comparison: Comparison | None = None
    """Null without `compare_with`."""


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
