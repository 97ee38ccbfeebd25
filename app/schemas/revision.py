"""Adding a version without training one."""

from typing import Annotated

from pydantic import Field

from refclass.app.schemas.base import Name, Reason, Version
from refclass.app.schemas.scoring import LocalTable
from refclass.core.notices import InputError
from refclass.core.training.options import Positive, Share


class ReviseRequest(LocalTable):
    """Another threshold, risks that are recalibrated on a local table, or both."""

    version: Version | None = None
    """The version to start from. Without it, the one that is live when the job is accepted."""
    decision_threshold: Share | None = None
    """The risk from which the prediction is the positive label. Without it, it stays."""
    min_sensitivity: Annotated[float, Field(gt=0, le=1)] | None = None
    """In place of `decision_threshold`: find the threshold that catches this share of positives."""
    dataset_id: Name | None = None
    """A local table with outcomes. The risks are recalibrated on it, and the card is from it."""
    horizon: Positive | None = None
    """For a time-to-event model, another time by which the risk is given."""
    outcome_rate: Share | None = None
    """The population's rate, if the local table, or else training's, was sampled by outcome."""
    recalibrate: bool = True
    """If false, the risks stay, and the table only sets and measures the threshold."""
    promote: bool = False
    """Make the new version live at once."""
    reason: Reason = None
    """Why this version is made, for the model's history."""

    @property
    def recalibrates(self) -> bool:
        return self.recalibrate and self.dataset_id is not None

    def check(self) -> None:
        """Refuse options that contradict each other, or that change nothing."""
        if self.decision_threshold and self.min_sensitivity:
            message = "Give decision_threshold or min_sensitivity, not both."
            raise InputError("invalid_option", message, "min_sensitivity")
        if not (self.decision_threshold or self.min_sensitivity or self.recalibrates):
            message = (
                "That would change nothing. Give decision_threshold, min_sensitivity, or a table "
                "to recalibrate on."
            )
            raise InputError("invalid_option", message, "decision_threshold")
        if self.target is not None and self.dataset_id is None:
            message = "The target is a column of a table to revise on. Give that table too."
            raise InputError("invalid_option", message, "target")
