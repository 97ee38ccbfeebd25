"""What a user may ask a job to do. These are the request bodies, and each job's row keeps one."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from app.tables.limits import MAX_COLUMNS, MAX_NAME_CHARACTERS
from app.tables.selection import Selection
from core.columns import Declaration
from core.estimator import TableClassifier
from core.personalized.cost import check_cost
from core.personalized.estimator import PersonalizedClassifier
from core.robust.estimator import RobustHalfspaceClassifier, check_options

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"
LARGEST_INTEGER = 2**31 - 1  # what both databases hold

Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]
Version = Annotated[int, Field(ge=1, le=LARGEST_INTEGER)]
Text = Annotated[str, StringConstraints(max_length=2 * MAX_NAME_CHARACTERS)]
Names = Annotated[list[Text], Field(max_length=MAX_COLUMNS)]
Share = Annotated[float, Field(gt=0, lt=1)]
NoiseRate = Annotated[float, Field(gt=0, le=0.25)]
Positive = Annotated[float, Field(gt=0, le=1e9)]
Count = Annotated[int, Field(ge=1, le=LARGEST_INTEGER)]


class Strict(BaseModel):
    """A request body. A misspelt option is refused, or it would be ignored in silence."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class ColumnDeclaration(Strict):
    """What you know about a column."""

    type: Literal["number", "category"] | None = None
    """Overrides how the upload read it, as for levels that are coded 1, 2, 3."""
    label: Text | None = None
    """The column's name in rules and forms."""
    unit: Text | None = None
    min: float | None = None
    """Lower values are refused."""
    max: float | None = None
    """Higher values are refused."""
    required: bool = False
    """A patient who lacks this value is refused."""
    missing_values: Annotated[tuple[Text | float, ...], Field(max_length=100)] = ()
    """Values that stand for "not measured", such as 0 or 999."""


class Training(Strict):
    """What both kinds of training take."""

    name: Name
    """The model to add a version to: letters, digits, `.`, `_` and `-`."""
    dataset_id: Name
    target: Text
    """The column that holds the outcome. It must have two values."""
    positive_label: Text | bool | int | float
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
    """With `max_noise_rate`: the column, such as the site, by which removed weight is reported."""
    method: Literal["tuned", "paper"] = "tuned"
    """`paper` follows the published algorithm to the letter, and is there for comparison."""
    decision_threshold: Share | None = None
    """The risk from which the prediction is the positive label. One half if left out."""
    seed: Annotated[int, Field(ge=0, le=LARGEST_INTEGER)] = 0
    promote: bool = False
    """Make the new version live at once. A name's first version always goes live."""

    def selection(self) -> Selection:
        declared = {name: Declaration(**dict(said)) for name, said in self.columns.items()}
        return Selection(
            target=self.target,
            positive_label=self.positive_label,
            features=self.features,
            exclude=self.exclude,
            id_column=self.id_column,
            group_column=self.group_column,
            report_by=self.report_by,
            columns=declared,
        )

    def _learner_options(self, learner: type[TableClassifier]) -> dict[str, Any]:
        names = set(learner().get_params()) - {"columns", "positive_label"}
        return self.model_dump(include=names) | {"random_state": self.seed}


class TrainRequest(Training):
    """A personalized model: a sparse rule and a reference class for each patient."""

    sparsity: Annotated[int, Field(ge=1, le=3)] = 2
    """How many variables a rule has."""
    class_terms: Count | None = None
    """The most variables that a reference class may have. Without it, all."""
    min_sensitivity: Share | None = None
    """In place of `decision_threshold`: find the threshold that catches this share of positives."""
    max_noise_rate: NoiseRate | None = None
    """Screen the rows first, as if up to this share were poisoned."""
    list_rows: Count | None = None
    """`paper` only: how many rows the candidate list is drawn through."""
    steps: Count | None = None
    """`paper` only: the descent's steps."""
    step_size: Positive | None = None
    """`paper` only."""

    def learner(self) -> PersonalizedClassifier:
        return PersonalizedClassifier(**self._learner_options(PersonalizedClassifier))

    def check(self, rows: int, width: int) -> None:
        """Refuse options that contradict each other, or that would cost too much on this table."""
        check_cost(self.learner(), rows, width)


class RobustTrainRequest(Training):
    """A robust model: one halfspace, from a table that may be partly poisoned."""

    max_noise_rate: NoiseRate = 0.1
    """The largest share of the rows that may be poisoned (η₀)."""
    margin: Positive | None = None
    """`paper` only: γ."""
    radius: Positive | None = None
    """`paper` only: r, the bound on the norm of the clusters' means."""
    failure_probability: Share | None = None
    """`paper` only: δ."""
    standardize: bool = True
    """`paper` only: false takes the table as it is, for data that fits the paper's assumptions."""

    def learner(self) -> RobustHalfspaceClassifier:
        return RobustHalfspaceClassifier(**self._learner_options(RobustHalfspaceClassifier))

    def check(self, rows: int, width: int) -> None:
        check_options(self.learner())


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


TRAININGS: dict[str, type[TrainRequest | RobustTrainRequest]] = {
    "train": TrainRequest,
    "robust-train": RobustTrainRequest,
}
