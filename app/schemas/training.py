"""The requests that train a model. Each job's row keeps its own."""

from typing import Annotated

from pydantic import Field

from refclass.app.schemas.base import (
    Name,
    Names,
    Reason,
    Strict,
    Text,
)
from refclass.app.schemas.limits import MAX_COLUMNS
from refclass.core.data.declarations import ColumnDeclaration
from refclass.core.training.options import PersonalizedOptions, RobustOptions, TimeOptions

Label = Text | bool | int | float
Labels = Annotated[list[Label], Field(max_length=20)]


class Selection(TimeOptions, Strict):
    """Which columns of a dataset play which part in training."""

    target: Text
    """The column that holds the outcome, with two values. With `time_column`, the status."""
    positive_label: Label
    """The outcome whose risk is predicted."""
    features: Names | None = None
    """The only columns to learn from. Name just those known at the time of prediction."""
    exclude: Names = []
    """Columns not to learn from."""
    columns: Annotated[dict[Text, ColumnDeclaration], Field(max_length=MAX_COLUMNS)] = {}
    id_column: Text | None = None
    """The column that names each row in reports."""
    group_column: Text | None = None
    """Rows that share a value here, such as one patient's admissions, are never split."""
    report_by: Text | None = None
    """The column, such as the site or a date, by which findings and removed weight are reported."""
    validate_by: Text | None = None
    """A column of sites, each held out in turn, or of dates. It is not learnt from."""
    time_column: Text | None = None
    """Each patient's follow-up, as a number, or as a date with `start_column`. Not learnt from."""
    start_column: Text | None = None
    """When follow-up began, as a date or a number. It is taken from `time_column`."""
    competing_labels: Labels = []
    """Ends of follow-up after which the event cannot happen. The label left means censored."""
    existing_score: Text | None = None
    """A column with a score that is already in use, to compare with. It is not learnt from."""


class Training(Selection):
    """What both kinds of training take."""

    name: Name
    """The model to add a version to: letters, digits, `.`, `_` and `-`."""
    dataset_id: Name
    promote: bool = False
    """Make the new version live at once. A name's first version always goes live."""
    reason: Reason = None
    """Why this version is made, for the model's history."""


class TrainRequest(PersonalizedOptions, Training):
    """A personalized model: a sparse rule and a reference class for each patient."""


class RobustTrainRequest(RobustOptions, Training):
    """A robust model: one halfspace, from a table that may be partly poisoned."""
