"""What every trained model is and does."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import logit

from refclass.core.additive.curves import Curve
from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.features import FeatureMap
from refclass.core.data.outcome import Horizon, Outcome
from refclass.core.explain.answer import Answer
from refclass.core.linear.halfspace import Condition
from refclass.core.present.naming import outcome_name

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
    target: str = field(default="outcome", kw_only=True)
    """The outcome's column, by its declared label or else its name."""
    horizon: Horizon | None = field(default=None, kw_only=True)
    """The time by which the risk is given, if the model learnt from follow-up."""

    @abstractmethod
    def explain(self, cells: Floats) -> Answer:
        """Answer one patient. cells: (n_columns,)."""

    def explain_all(self, cells: Floats) -> list[Answer]:
        """Return what `explain` gives each row of cells, (n_rows, n_columns), at less cost."""
        return [self.explain(row) for row in cells]

    @abstractmethod
    def risks(self, cells: Floats) -> Floats:
        """Return the `risk` that `explain` gives each row of cells, (n_rows, n_columns)."""

    def log_odds(self, cells: Floats) -> Floats:
        """Return those of `risks`, with the digits that a risk near 1 has lost, if known."""
        return np.asarray(logit(self.risks(cells)))

    def with_threshold(self, threshold: float) -> Self:
        """Return this model with another decision threshold."""
        return replace(self, decision_threshold=threshold)

    def at(self, horizon: Horizon) -> Self:
        """Return a model that learnt from follow-up, with its risk by another time."""
        raise TypeError("Only a model with a horizon can be given another.")

    def shifts(self, times: Floats) -> Floats:
        """Return what each time adds to the log odds at the horizon, which the model must have."""
        raise TypeError("Only a model with a horizon gives risks by other times.")

    def reweighted(self, factor: float) -> Self:
        """Return this model with each case in its records counting `factor` times as much."""
        return self

    def training_rows(self) -> tuple[Floats, Outcome] | None:
        """Return the cells and outcomes that classes are counted on. None if it has no classes."""
        return None

    def too_many_blanks(self, cells: Floats) -> Bools:
        """Return which rows of cells have so many blanks that no bare risk may be given."""
        return np.zeros(len(cells), bool)

    def whole_rule(self) -> Condition | None:
        """Return the one rule that decides every patient, if the model is such a rule."""
        return None

    def curves(self) -> tuple[Curve, ...] | None:
        """Return each column's points by value, or None if the risk is no sum of such points."""
        return None

    def baseline_risks(self, cells: Floats) -> dict[str, Floats]:
        """Return the risks, (n_rows,), by each of the card's baselines, under its name."""
        return {}

    @cached_property
    def outcome_name(self) -> str:
        """What the risk is the risk of, such as "relapse within 5 years"."""
        time, unit = (self.horizon.time, self.horizon.unit) if self.horizon else (None, None)
        return outcome_name(self.target, self.positive_label, time, unit)

    @property
    def rule_prefix(self) -> str:
        """How a rule's text starts. Away from one half, it does not foretell the outcome."""
        return f"Predict {self.outcome_name} if " if self.decision_threshold == 0.5 else "Alert if "

    @cached_property
    def _labels(self) -> dict[str, str] | None:
        return {one.name: one.label for one in self.features.columns if one.label} or None

    def _answer(self, risk: float, **parts: Any) -> Answer:
        """Return an answer, with all that follows from the model and the risk filled in."""
        positive = risk >= self.decision_threshold
        return Answer(
            prediction=self.positive_label if positive else self.negative_label,
            positive_label=self.positive_label,
            risk=risk,
            decision_threshold=self.decision_threshold,
            outcome=self.outcome_name,
            horizon=self.horizon.time if self.horizon else None,
            time_unit=self.horizon.unit if self.horizon else None,
            labels=self._labels,
            **parts,
        )
