"""What a version's folder says about its model, readable without loading the model."""

from dataclasses import dataclass
from typing import Any

from refclass.core.data.columns import Column
from refclass.core.linear.halfspace import Condition
from refclass.core.metrics.card import Card
from refclass.core.notices import Notice
from refclass.core.screening.weights import ScreeningReport

DESCRIPTION, SUBGROUPS, ROW_WEIGHTS = "description.json", "subgroups.json", "row-weights.csv"
CURVES, FINDINGS = "curves.json", "findings.json"


@dataclass(frozen=True)
class ModelCard(Card):
    """Out-of-fold figures, and the circumstances of the training."""

    screening: ScreeningReport | None
    """What the screen for poisoned rows did. Null if the rows were not screened."""
    warnings: tuple[Notice, ...]
    seed: int
    software: dict[str, str]
    """The versions of refclass and of the libraries that trained the model."""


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
    """The SHA-256 of the uploaded file."""
    card: ModelCard
    rule: Condition | None = None
    """A robust model's one rule. Null for a personalized model, or a version in format 1."""
