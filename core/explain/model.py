"""What every trained model is and does."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from refclass.core.additive.curves import Curve
from refclass.core.data.arrays import Floats
from refclass.core.data.features import FeatureMap
from refclass.core.explain.answer import Answer

Progress = Callable[[float], None]
"""Told the share of some work that is done, from 0 to 1."""


def unwatched(share: float) -> None:
    """The `Progress` of work that nobody follows."""


@dataclass(frozen=True)
class Model(ABC):
    """What was learnt from a table.

    The fields are the stored format: plain values, arrays, and tuples and dataclasses of those.
    """

    features: FeatureMap
    negative_label: str
    positive_label: str
    decision_threshold: float

    @abstractmethod
    def explain(self, cells: Floats) -> Answer:
        """Answer one patient. cells: (n_columns,)."""

    @abstractmethod
    def risks(self, cells: Floats) -> Floats:
        """Return the `risk` that `explain` gives each row of cells, (n_rows, n_columns)."""

    def with_threshold(self, threshold: float) -> Self:
        """Return this model with another decision threshold."""
        return replace(self, decision_threshold=threshold)

    def curves(self) -> tuple[Curve, ...] | None:
        """Return each column's points by value, or None if the risk is no sum of such points."""
        return None

    def baseline_risks(self, cells: Floats) -> dict[str, Floats]:
        """Return the risks, (n_rows,), by each of the card's baselines, under its name."""
        return {}
