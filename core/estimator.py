"""The scikit-learn manners that both estimators share."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from refclass.core.answer import Answer
from refclass.core.arrays import Bools, Floats
from refclass.core.data.cells import count_levels, is_missing, level_key
from refclass.core.data.cohort import Cohort
from refclass.core.data.columns import UNSEEN, Declaration
from refclass.core.data.features import learn_features
from refclass.core.model import Model
from refclass.core.notices import InputError, Notice
from refclass.core.screening.leakage import find_leaks


class TableClassifier(ClassifierMixin, BaseEstimator):
    """A binary classifier of tables with numbers, categories and missing cells."""

    positive_label: Any
    columns: Mapping[str, Mapping[str, Any]] | None
    _model: Model
    _finds_leaks = False  # the service looks before it trains; the public estimators look in `fit`

    def predict_proba(self, X: Any) -> Floats:
        """Return each row's chance of each of `classes_`, (n_rows, 2)."""
        risks = self._risks(X)
        both = np.column_stack([1 - risks, risks])
        return both if self._positive else both[:, ::-1]

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's label: the positive one when its risk reaches the threshold."""
        positive = self._risks(X) >= self._model.decision_threshold
        return self.classes_[np.where(positive, self._positive, 1 - self._positive)]

    def explain(self, patient: Mapping[str, Any] | pd.Series | pd.DataFrame | Floats) -> Answer:
        """Answer one patient, given as a mapping, a row of a data frame or a row of an array."""
        check_is_fitted(self)
        features = self._model.features
        if isinstance(patient, pd.DataFrame):
            if len(patient) != 1:
                raise InputError("not_one_patient", "explain takes one patient: give it one row.")
            patient = patient.iloc[0]
        names = [column.name for column in features.columns]
        if isinstance(patient, pd.Series) and not hasattr(self, "feature_names_in_"):
            patient = patient.to_numpy()
        if isinstance(patient, Mapping | pd.Series):
            return self._model.explain(features.read_patient(dict(patient)))
        if len(patient) != len(names):
            raise InputError("not_one_patient", f"A patient has {len(names)} values in this model.")
        return self._model.explain(features.read_patient(dict(zip(names, patient, strict=True))))

    @property
    def decision_threshold_(self) -> float:
        """The risk from which the prediction is positive: as given, or as training found it."""
        check_is_fitted(self)
        return self._model.decision_threshold

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def _read_cohort(self, X: Any, y: Any, sample_weight: Any = None) -> Cohort:
        """Read the training table, and set the attributes that scikit-learn expects of `fit`."""
        if y is None:
            raise ValueError("This classifier requires y to be passed, but the target y is None.")
        table = self._table(X, reset=True)
        name = getattr(y, "name", None)
        target = name if name and isinstance(name, str) else Cohort.target
        y = column_or_1d(y, warn=True)
        check_consistent_length(table, y)
        outcome, negative, positive = self._read_outcome(y)
        weights = None if sample_weight is None else _read_weights(sample_weight, outcome)
        declarations = {name: Declaration(**said) for name, said in (self.columns or {}).items()}
        return Cohort(
            *learn_features(table, declarations), outcome, negative, positive, weights, target
        )

    def _warn_of_leaks(self, cohort: Cohort) -> tuple[Notice, ...]:
        """Warn the caller of `fit` of columns that give the outcome away, and return those."""
        if not self._finds_leaks:
            return ()
        leaks = find_leaks(cohort.table(), cohort.outcome)
        for leak in leaks:
            warnings.warn(leak.message, stacklevel=3)
        return tuple(leaks)

    def _read_outcome(self, y: np.ndarray) -> tuple[Bools, str, str]:
        codes, distinct = pd.factorize(y)
        if (codes < 0).any() or any(map(is_missing, distinct)):
            raise InputError("missing_outcome", "y contains NaN or blanks. Leave those rows out.")
        if y.dtype.kind == "f":
            check_classification_targets(y)
        labels = list(count_levels(pd.Series(y)))
        if len(labels) != 2:
            found = "one class" if len(labels) == 1 else f"{len(labels)} classes"
            message = f"Only binary classification is supported, but y has {found}."
            raise InputError("target_not_binary", message, "target")
        keys = np.array([level_key(label) for label in distinct])
        examples = [np.flatnonzero(keys == level_key(label))[0] for label in labels]
        order = sorted((0, 1), key=lambda i: _sortable(distinct[examples[i]]))
        labels = [labels[i] for i in order]
        self.classes_ = distinct[[examples[i] for i in order]].astype(y.dtype)
        wanted = level_key(labels[1] if self.positive_label is None else self.positive_label)
        if wanted not in keys:
            message = f"positive_label must be '{labels[0]}' or '{labels[1]}'."
            raise InputError("unknown_label", message, "positive_label")
        self._positive = int(wanted == level_key(labels[1]))
        return (keys == wanted)[codes], labels[1 - self._positive], labels[self._positive]

    def _risks(self, X: Any) -> Floats:
        check_is_fitted(self)
        features = self._model.features
        cells = features.read_table(self._table(X, reset=False))
        for column, values in zip(features.columns, cells.T, strict=True):
            if column.type == "category" and UNSEEN in values:
                warnings.warn(f"'{column.name}' has a level that training never saw.", stacklevel=3)
        return self._model.risks(cells)

    def _table(self, X: Any, reset: bool) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame) and X.size:
            known = getattr(self, "feature_names_in_", None)
            if not reset and known is not None and set(known) == set(X.columns):
                X = X[known]
            validate_data(self, X, reset=reset, skip_check_array=True)
        else:
            X = pd.DataFrame(
                validate_data(self, X, reset=reset, dtype=float, ensure_all_finite="allow-nan"),
                copy=False,
            )
        unnamed = [f"x{index}" for index in range(X.shape[1])]
        return X.set_axis(getattr(self, "feature_names_in_", unnamed), axis="columns")


def _read_weights(sample_weight: Any, outcome: Bools) -> Floats | None:
    """Return the rows' weights, (n_rows,), or None if each is 1."""
    if np.isscalar(sample_weight):
        sample_weight = np.full(len(outcome), sample_weight)
    weights: Floats = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, copy=True, input_name="sample_weight"
    )
    if weights.shape != outcome.shape:
        problem = f"must have one number for each of the {len(outcome):,} rows"
    elif (weights < 0).any():
        problem = "must not be negative"
    elif not (weights[outcome].any() and weights[~outcome].any()):
        problem = "is zero for every row of a class. Each class needs a non-zero weight"
    else:
        return None if (weights == 1).all() else weights
    raise InputError("invalid_weights", f"sample_weight {problem}.", "sample_weight")


def _sortable(label: Any) -> tuple[bool, Any]:
    """Order labels as numpy would, which scikit-learn's metrics assume of `classes_`."""
    return isinstance(label, str), label
