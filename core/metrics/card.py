"""How good a model is on rows that it did not learn from."""

from dataclasses import dataclass, field
from typing import Literal

from refclass.core.data.outcome import TimeUnit
from refclass.core.metrics.intervals import Estimate


@dataclass(frozen=True)
class RocPoint:
    """What one decision threshold would give."""

    false_positive_rate: float
    """The share of negative rows that it flags."""
    sensitivity: float
    """The share of positive rows that it flags."""


@dataclass(frozen=True)
class CalibrationBin:
    """Rows of similar risk, and what happened to them."""

    rows: int
    """How many rows fall in the bin."""
    mean_risk: float
    """The mean of the risks that they were given."""
    observed: Estimate
    """The share that had the positive outcome."""


@dataclass(frozen=True)
class Calibration:
    """Whether risks can be taken at face value."""

    slope: Estimate | None
    """1 is ideal; under 1, the risks are too extreme."""
    observed_less_expected: Estimate
    """The outcome's rate less the mean risk. 0 is ideal."""
    bins: tuple[CalibrationBin, ...]
    """Up to ten bins of about equal size, from the lowest risks up."""


@dataclass(frozen=True)
class DecisionPoint:
    """What acting on every risk from one threshold up would give."""

    threshold: float
    net_benefit: float
    """True positives a row, less false ones at threshold / (1 − threshold) each."""
    treat_all: float
    """The net benefit of acting on everyone. That of acting on nobody is 0."""
    true_positives: int
    """How many positive rows reach the threshold."""
    false_positives: int
    """How many negative rows reach it."""
    true_positive_share: float | None = None
    """The share of all patients who reach it and have the outcome. Unlike the counts of rows, it
    allows for weights and censoring. Null in figures stored in formats 1 and 2."""
    false_positive_share: float | None = None
    """The share who reach it and do not have the outcome, likewise."""


@dataclass(frozen=True)
class AtRisk:
    """The rows at one time of their follow-up. For a predict key, a count under five is null."""

    time: float
    at_risk: int | None
    """How many were still followed, and had had no event before."""
    events: int | None
    """How many had had the event by then."""
    risk: Estimate
    """The Kaplan–Meier or Aalen–Johansen risk by then."""


@dataclass(frozen=True)
class FollowUpFigures:
    """What is known of the time to the event. For a predict key, a count under five is null."""

    horizon: float
    """The time at which all other figures are judged."""
    time_unit: TimeUnit | None
    events: int | None
    """How many rows had the event at any time. `positives` had it by the horizon."""
    competing: int | None
    """How many had a competing event by the horizon."""
    censored: int | None
    """How many left before the horizon, with their outcome unknown."""
    median_follow_up: float | None
    """By the reverse Kaplan–Meier curve. Null if that never falls to a half."""
    c_index: Estimate | None
    """Uno's C, up to the horizon: the chance that the earlier of two events had the higher risk."""
    at_risk: tuple[AtRisk, ...]
    """At evenly spaced times, from 0 to the horizon."""
    censoring_depends_on_risk: bool
    """Whether who left early differed in risk. If so, the figures allow for it."""


@dataclass(frozen=True)
class Performance:
    """Figures with 95% intervals. One that these rows cannot give is null."""

    rows: int
    """How many rows were scored."""
    positives: int
    """How many of them had the positive outcome."""
    error: Estimate
    """The share of wrong predictions."""
    sensitivity: Estimate | None
    """The share of positive rows that were predicted positive."""
    specificity: Estimate | None
    """The share of negative rows that were predicted negative."""
    positive_predictive_value: Estimate | None
    """The share of positive predictions that were right."""
    negative_predictive_value: Estimate | None
    """The share of negative predictions that were right."""
    auc: Estimate | None
    """The chance that a positive row gets a higher risk than a negative one."""
    brier: Estimate
    """The mean squared difference between risk and outcome. Lower is better."""
    calibration: Calibration
    """How the risks compare with what happened."""
    roc: tuple[RocPoint, ...]
    """The ROC curve, from (0, 0) to (1, 1). Empty if the rows have one outcome."""
    decision_curve: tuple[DecisionPoint, ...] = ()
    """By rising threshold. Empty in figures that were stored in format 1."""
    patients: int | None = None
    """How many groups of `group_column` the rows are, if fewer. The intervals allow for it."""
    positive_patients: int | None = None
    """With `patients`, how many of them have a positive row."""
    negative_patients: int | None = None
    """With `patients`, how many of them have a negative row."""
    rate: Estimate | None = None
    """The share with the outcome, allowing for weights and censoring. Null in figures stored in
    formats 1 and 2, where it is `positives` over `rows`."""
    weighted: bool = False
    """Whether the figures are those of the population that the rows' weights stand for."""
    follow_up: FollowUpFigures | None = None
    """Null for a yes-or-no outcome."""

    @property
    def outcome_share(self) -> float:
        return self.positives / self.rows if self.rate is None else self.rate.estimate


@dataclass(frozen=True)
class ExistingScore:
    """A score that is already in use, beside the model, on the rows that have one."""

    column: str
    rows: int | None
    """How many rows were compared. For a predict key, a count under five is null."""
    blank: int | None
    """How many were left out of both sides, because they have no score."""
    lower_is_worse: bool
    """Whether low scores go with the outcome. The score's figures are for it read that way."""
    auc: Estimate | None
    """The score's. Null, as the next two are, unless the rows have both outcomes."""
    model_auc: Estimate | None
    """The model's, on the same rows."""
    difference: Estimate | None
    """The model's AUC less the score's, with a paired interval."""
    decision_curve: tuple[DecisionPoint, ...]
    """The score's, once a logistic curve through these rows has turned it into a risk."""
    model_decision_curve: tuple[DecisionPoint, ...]
    """The model's, at the same thresholds."""
    better: Literal["model", "score"] | None
    """Which has the higher AUC. Null if the interval of the difference holds 0."""
    verdict: str
    """One sentence on which is better, and how sure that is."""


@dataclass(frozen=True)
class Baseline:
    """A simpler model on the same folds."""

    name: str
    """`logistic_regression` or `best_sparse_rule`. Later releases may add others."""
    performance: Performance
    """Its figures, on the same rows and at the same decision threshold."""


@dataclass(frozen=True)
class ValidationGroup:
    """One site or period, scored by a model that was built without it."""

    level: str
    performance: Performance
    trained_on: int
    """How many rows that model learnt from."""


@dataclass(frozen=True)
class Validation:
    """How the way of training carries over to another site, or to a later time."""

    by: str
    """The column that was given as `validate_by`."""
    groups: tuple[ValidationGroup, ...]
    in_time: bool
    """Whether each group was scored by a model of the rows before it, and not of all others."""
    notes: tuple[str, ...]
    """How the groups were made, and which rows were left out."""


@dataclass(frozen=True)
class Card:
    """Out-of-fold figures."""

    folds: int
    """How many parts the rows were split into. Each was held out once."""
    performance: Performance
    """The model's own figures."""
    baselines: tuple[Baseline, ...]
    """Simpler models, for comparison."""
    notes: tuple[str, ...]
    """How to read these figures."""
    validation: Validation | None = field(default=None, kw_only=True)
    """Each group of `validate_by`, held out in turn. Null without that option."""
    existing_score: ExistingScore | None = field(default=None, kw_only=True)
    """The comparison with the column `existing_score`. Null without that option."""
