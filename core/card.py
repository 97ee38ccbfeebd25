"""How good a model is on rows that it did not learn from."""

from dataclasses import dataclass

from core.answer import Estimate


@dataclass(frozen=True)
class RocPoint:
    false_positive_rate: float
    sensitivity: float


@dataclass(frozen=True)
class CalibrationBin:
    """Rows of similar risk, and what happened to them."""

    rows: int
    mean_risk: float
    observed: Estimate
    """The share that had the positive outcome."""


@dataclass(frozen=True)
class Calibration:
    slope: Estimate | None
    """1 is ideal; under 1, the risks are too extreme."""
    observed_less_expected: Estimate
    """The outcome's rate less the mean risk. 0 is ideal."""
    bins: tuple[CalibrationBin, ...]


@dataclass(frozen=True)
class Performance:
    """Figures with 95% intervals. One that these rows cannot give is null."""

    rows: int
    positives: int
    error: Estimate
    sensitivity: Estimate | None
    specificity: Estimate | None
    positive_predictive_value: Estimate | None
    negative_predictive_value: Estimate | None
    auc: Estimate | None
    brier: Estimate
    calibration: Calibration
    roc: tuple[RocPoint, ...]


@dataclass(frozen=True)
class Baseline:
    """A simpler model on the same folds."""

    name: str
    """`logistic_regression` or `best_sparse_rule`. Later releases may add others."""
    performance: Performance


@dataclass(frozen=True)
class Card:
    """Out-of-fold figures."""

    folds: int
    performance: Performance
    baselines: tuple[Baseline, ...]
    notes: tuple[str, ...]
    """How to read these figures."""
