"""The scikit-learn manners that both estimators share."""

import warnings
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.cells import count_levels, is_missing, level_key
from refclass.core.data.cohort import Cohort
from refclass.core.data.declarations import ColumnDeclaration, Declaration, check_declaration
from refclass.core.data.features import learn_features
from refclass.core.data.frames import read_patients, text_cells, to_pandas
from refclass.core.data.outcome import Outcome
from refclass.core.explain.answer import Answer
from refclass.core.explain.model import Model
from refclass.core.notices import InputError, Notice
from refclass.core.screening.leakage import find_leaks


class TableClassifier(ClassifierMixin, BaseEstimator):
    """A binary classifier of tables with numbers, categories and missing cells."""

    positive_label: Any
    columns: Mapping[Any, Mapping[str, Any]] | None
    _model: Model
    _headings: tuple[str, ...] | None = None
    """The training frame's column names, of whatever type, as text. None for an array."""
    _warns = False  # of the training table, in `fit`. The service has looked at it before.

    def predict_proba(self, X: Any) -> Floats:
        """Return each row's chance of each of `classes_`, (n_rows, 2)."""
        risks = self._risks(X)
        both = np.column_stack([1 - risks, risks])
        return both if self._positive else both[:, ::-1]

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's label: the positive one when its risk reaches the threshold."""
        positive = self._risks(X) >= self._model.decision_threshold
        return self.classes_[np.where(positive, self._positive, 1 - self._positive)]

    def explain(self, patient: Any) -> Answer:
        """Answer one patient, given as a mapping, a row of a data frame or a row of an array."""
        if not self.__sklearn_is_fitted__():  # scikit-learn's own check is slow
            check_is_fitted(self)
        features, named = self._model.features, self._named(to_pandas(patient))
        answer = self._model.explain(features.read_patient(named))
        notices = features.reading_notices(named)
        return replace(answer, warnings=(*answer.warnings, *notices)) if notices else answer

    def explain_all(self, X: Any) -> list[Answer]:
        """Answer each row of a table as `explain` does. A refusal names the row, from 0."""
        check_is_fitted(self)
        answers = []
        for row, patient in enumerate(self._table(X, reset=False).to_dict("records")):
            try:
                answers.append(self.explain(patient))
            except InputError as error:
                raise InputError(error.code, f"Row {row}: {error}", error.field) from None
        return answers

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

    def _read_cohort(self, X: Any, y: Any, groups: Any, sample_weight: Any) -> Cohort:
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
        declared = self._renamed(self.columns or {})
        declarations = {str(name): _declared(name, said) for name, said in declared.items()}
        features, cells = learn_features(table, declarations)
        for notice in features.training_notices(table) if self._warns else ():
            warnings.warn(notice.message, stacklevel=3)
        return Cohort(
            features, cells, Outcome.of(outcome, weights, groups), negative, positive, target
        )

    def _warn_of_leaks(self, cohort: Cohort) -> tuple[Notice, ...]:
        """Warn the caller of `fit` of columns that give the outcome away, and return those."""
        if not self._warns:
            return ()
        leaks = find_leaks(cohort.table(), cohort.outcome.positive)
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
        cells, notices = read_patients(self._model.features.columns, self._table(X, reset=False))
        for code in dict.fromkeys(notice.code for notice in notices):  # one of a kind, however wide
            warnings.warn(" ".join(n.message for n in notices if n.code == code), stacklevel=3)
        return self._model.risks(cells)

    def _table(self, X: Any, reset: bool) -> pd.DataFrame:
        """Return a table with the model's columns, under the model's names for them."""
        X = to_pandas(X)
        if reset:
            self._headings = tuple(map(str, X.columns)) if isinstance(X, pd.DataFrame) else None
        if isinstance(X, pd.DataFrame) and X.size:
            X = X if reset else self._in_order(X)
            validate_data(self, X, reset=reset, skip_check_array=True)
        elif (texts := text_cells(X)) is not None:
            cells = validate_data(self, texts, reset=reset, dtype=None, ensure_all_finite=False)
            X = pd.DataFrame(cells).infer_objects()
        else:
            cells = validate_data(self, X, reset=reset, dtype=float, ensure_all_finite="allow-nan")
            X = pd.DataFrame(cells, copy=False)
        return X.set_axis(self._names(), axis="columns")

    def _names(self) -> list[str]:
        """Columns that have no text for a name are named by their place, as in scikit-learn."""
        unnamed = (f"x{index}" for index in range(self.n_features_in_))
        return list(getattr(self, "feature_names_in_", unnamed))

    def _in_order(self, table: pd.DataFrame) -> pd.DataFrame:
        """Match columns by name. scikit-learn checks only names that are text."""
        named = hasattr(self, "feature_names_in_")
        known, given = self._names() if named else self._headings, list(map(str, table.columns))
        if known is None or given == list(known):
            return table
        if sorted(given) == sorted(known):
            return table.iloc[:, pd.Index(given).get_indexer(pd.Index(known))]
        if not named and len(given) == len(known):
            if any(name in known and name != own for name, own in zip(given, known, strict=True)):
                message = f"The columns must be those that `fit` had: {', '.join(known)}."
                raise InputError("unknown_column", message)
            message = "The columns are not named as in `fit`, so they are matched by position."
            warnings.warn(message, stacklevel=5)
        return table

    def _renamed(self, by_heading: Mapping[Any, Any]) -> dict[str, Any]:
        """Return a mapping whose keys are columns, such as 0 and 1, under the model's names."""
        names = dict(zip(self._headings or (), self._names(), strict=False))
        return {names.get(str(key), key): value for key, value in by_heading.items()}

    def _named(self, patient: Any) -> dict[str, Any]:
        if isinstance(patient, pd.DataFrame):
            if len(patient) != 1:
                message = "explain takes one patient: give it one row, or use explain_all."
                raise InputError("not_one_patient", message)
            patient = patient.astype(object).iloc[0]
        if isinstance(patient, pd.Series) and not hasattr(self, "feature_names_in_"):
            patient = self._in_order(patient.to_frame().T).iloc[0].to_numpy()
        if isinstance(patient, Mapping | pd.Series):
            return self._renamed(dict(patient))
        if len(patient) != self.n_features_in_:
            message = f"A patient has {self.n_features_in_} values in this model."
            raise InputError("not_one_patient", message)
        return dict(zip(self._names(), patient, strict=True))


def _declared(name: str, said: Any) -> Declaration:
    try:
        declared = Declaration(**said)
        check_declaration(name, declared)
    except TypeError:
        known = ", ".join(field.name for field in fields(ColumnDeclaration))
        message = f"Declare '{name}' by a dict with keys among {known}. min and max are numbers."
        raise InputError("invalid_declaration", message, "columns") from None
    return declared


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
