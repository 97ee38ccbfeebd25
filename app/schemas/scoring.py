"""Using a version on a whole dataset: to score it, or to measure the version."""

from dataclasses import dataclass

from refclass.app.schemas.base import Name, Strict, Text, Version
from refclass.core.metrics.card import Baseline, Performance
from refclass.core.notices import Notice


class ScoreRequest(Strict):
    """A prediction for every row of a dataset."""

    dataset_id: Name
    version: Version | None = None
    """Without it, the version that is live when the job is accepted."""
    id_column: Text | None = None
    """The column that names each row. Without it, the one named in training, if there is one."""


class EvaluateRequest(Strict):
    """The model card's figures on another dataset."""

    dataset_id: Name
    version: Version | None = None
    """Without it, the version that is live when the job is accepted."""
    target: Text | None = None
    """The column that holds the outcome, if its name is not what it was in training."""
    by: Text | None = None
    """A column, such as sex or site, to give the figures for each level of."""


@dataclass(frozen=True)
class GroupPerformance:
    level: str
    performance: Performance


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
