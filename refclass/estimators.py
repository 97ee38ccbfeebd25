"""The public estimators: their parameters, their outcomes, and their ways to predict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags, assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from refclass.base import Estimator
from refclass.core.data.arrays import Floats
from refclass.core.data.cells import count_levels, is_missing, level_key
from refclass.core.data.cohort import NO_EVENT, Cohort
from refclass.core.data.outcome import EVENT, Horizon, Outcome, TimeUnit
from refclass.core.metrics.discrimination import c_index
from refclass.core.notices import InputError
from refclass.core.training.options import PersonalizedOptions, RobustOptions, TimeOptions, checked
from refclass.survival import SurvivalCurve, label_list, outcome_of, read_ends, read_follow_up


class _Classifier(ClassifierMixin, Estimator):
    positive_label: Any

    def predict_proba(self, X: Any) -> Floats:
        """Return each row's chance of each of `classes_`, (n_rows, 2)."""
        risks = self._model.risks(self._read_patients(X))
        both = np.column_stack([1 - risks, risks])
        return both if self._positive else both[:, ::-1]

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's label: the positive one when its risk reaches the threshold."""
        positive = self._model.risks(self._read_patients(X)) >= self.decision_threshold_
        return self.classes_[np.where(positive, self._positive, 1 - self._positive)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _learn_outcome(self, y: Any) -> tuple[Outcome, tuple[str, str, str], dict[str, Any]]:
        name = getattr(y, "name", None)
        y = column_or_1d(y, warn=True)
        codes, distinct = _labelled(y)
        if y.dtype.kind == "f":
            assert_all_finite(y, input_name="y")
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
        target = name if name and isinstance(name, str) else Cohort.target
        named = labels[1 - self._positive], labels[self._positive], target
        return Outcome.of((keys == wanted)[codes]), named, {}

    def _read_outcome(self, y: Any, positive_label: Any = None) -> Outcome:
        codes, distinct = _labelled(column_or_1d(y, warn=True))
        keys, model = [level_key(label) for label in distinct], self._model
        wanted = level_key(model.positive_label if positive_label is None else positive_label)
        rest = set(keys) - {wanted}
        ours = rest <= {level_key(model.negative_label)}
        if not (ours if positive_label is None else wanted in keys and len(rest) <= 1):
            message = (
                f"y must hold '{model.positive_label}' and '{model.negative_label}', or two other "
                "labels of which positive_label names one."
            )
            raise InputError("unknown_label", message, "positive_label")
        return Outcome.of((np.array(keys) == wanted)[codes])


@dataclass(repr=False, eq=False)
class PersonalizedClassifier(_Classifier):
    """Answers each patient with a sparse rule, and the class of past patients it holds on.

    Takes data frames with numbers, categories and missing cells. `explain` gives the whole answer.

    Parameters
    ----------
    method : "tuned", or "paper" for the published algorithms, which are far slower.
    sparsity : how many terms a rule may have: 1, 2 or 3.
    class_terms : how many terms a reference class may have. By default, three, or more
        where they clearly pay.
    decision_threshold : the risk from which the prediction is positive. By default, 0.5.
    min_sensitivity : find the threshold, out of fold, that catches this share of new positives.
    max_noise_rate : screen the rows first, taking up to this share to be poisoned.
    list_rows : for "paper", the rows that the list's rules pass through. By default, as many as
        give a million rules, and at most 204.
    shortlist : for "paper", keep this many rules, with the least training error. By default 200;
        0 keeps all.
    steps, step_size : of the descent. By default, the method's own.
    positive_label : the outcome that `risk` is about. By default, the last of `classes_`.
    columns : what is known of each column, as {name: {type, label, unit, min, max, required,
        missing_values, direction, exact}}.
    random_state : the seed of the sample, the list and the folds.
    remedy : blank the cells and leave out the rows that the audit convicts. False only reports.
    max_columns : use at most so many columns, which are chosen inside the folds too.
    chart_lines : the most lines of `chart_`.
    outcome_rate : the population's rate of the outcome, if the table was sampled by outcome.
    """

    _kind, _options = "personalized", PersonalizedOptions

    method: str = "tuned"
    sparsity: int = 2
    class_terms: int | None = None
    decision_threshold: float | None = None
    min_sensitivity: float | None = None
    max_noise_rate: float | None = None
    list_rows: int | None = None
    steps: int | None = None
    step_size: float | None = None
    positive_label: Any = None
    columns: Mapping[str, Mapping[str, Any]] | None = None
    random_state: int | None = 0
    shortlist: int | None = None
    remedy: bool = True
    max_columns: int | None = None
    chart_lines: int = 8
    outcome_rate: float | None = None


@dataclass(repr=False, eq=False)
class RobustHalfspaceClassifier(_Classifier):
    """One linear rule, learned from a table of which an adversary may have written a share.

    Parameters
    ----------
    max_noise_rate : float in (0, 0.25]
        The largest share of rows, values and label alike, that may be wrong: the paper's η₀.
    method : "tuned" or "paper"
        "paper" is Algorithms 1 and 2 as published, after the audit.
    margin, radius, failure_probability : float, optional
        The paper's γ, r and δ, for "paper" only. By default 0.1, 0.5 and 0.05.
    standardize : bool
        False, for "paper" only, takes the rows as they are and learns no intercept.

    The others are those of `PersonalizedClassifier`.
    """

    _kind, _options = "robust", RobustOptions

    max_noise_rate: float = 0.1
    method: str = "tuned"
    decision_threshold: float | None = None
    margin: float | None = None
    radius: float | None = None
    failure_probability: float | None = None
    standardize: bool = True
    positive_label: Any = None
    columns: Mapping[str, Mapping[str, Any]] | None = None
    random_state: int | None = 0
    remedy: bool = True
    max_columns: int | None = None
    chart_lines: int = 8
    outcome_rate: float | None = None


@dataclass(repr=False, eq=False)
class PersonalizedSurvival(Estimator):
    """The personalized learner for censored follow-up, with scikit-survival's manners.

    y is a structured array or a data frame of two columns: each row's status, and then its time.

    Parameters
    ----------
    horizon : the time by which the risk is given. By default, about the events' median time.
    time_unit : "days", "months" or "years", if that is what the times count.
    positive_label : the status that is the event. By default True or 1, beside False or 0.
    competing_labels : the statuses after which the event cannot happen. The one left is censored.

    The others are those of `PersonalizedClassifier`.
    """

    _kind, _options = "personalized", PersonalizedOptions

    horizon: float | None = None
    time_unit: TimeUnit | None = None
    positive_label: Any = None
    competing_labels: Sequence[Any] = ()
    sparsity: int = 2
    class_terms: int | None = None
    decision_threshold: float | None = None
    min_sensitivity: float | None = None
    max_noise_rate: float | None = None
    steps: int | None = None
    step_size: float | None = None
    columns: Mapping[str, Mapping[str, Any]] | None = None
    random_state: int | None = 0
    remedy: bool = True
    max_columns: int | None = None
    chart_lines: int = 8
    outcome_rate: float | None = None

    def predict(self, X: Any) -> Floats:
        """Return each row's risk of the event by the horizon, (n_rows,)."""
        return self._model.risks(self._read_patients(X))

    def predict_survival_function(self, X: Any, return_array: bool = False) -> np.ndarray:
        """Return each row's chance of not yet having had the event, as a function of time.

        return_array: give its values at `unique_times_` instead, (n_rows, n_times).
        """
        log_odds, times = logit(self.predict(X)), self.unique_times_
        if return_array:
            return expit(-log_odds[:, None] - self._model.shifts(times))
        return np.array([SurvivalCurve(times, one, self._model) for one in log_odds], object)

    def score(self, X: Any, y: Any) -> float:
        """Return Uno's C index, up to the horizon."""
        found = c_index(self._read_outcome(y), self.predict(X))
        return found.estimate if found else np.nan

    @property
    def unique_times_(self) -> Floats:
        rows = self._model.training_rows()
        assert rows is not None and rows[1].follow_up is not None
        return np.unique(rows[1].follow_up.times)

    def _learn_outcome(self, y: Any) -> tuple[Outcome, tuple[str, str, str], dict[str, Any]]:
        asked = checked(TimeOptions, horizon=self.horizon, time_unit=self.time_unit)
        status, times = read_follow_up(y)
        competing, named = label_list(self.competing_labels), self.positive_label
        event, censored = (True, False) if named is None else (named, None)
        ends, left = read_ends(status, event, competing, censored)
        if EVENT not in ends:
            message = "No row of y has the event. Name its status as positive_label."
            raise InputError("unknown_label", message, "positive_label")
        time = asked.horizon or float(f"{np.median(times[ends == EVENT]):.2g}")
        if time == 0:
            raise InputError(
                "invalid_option", "Most events are at time 0: give horizon.", "horizon"
            )
        labels = NO_EVENT, str(status.iloc[np.argmax(ends == EVENT)]), str(status.name)
        origin = {"censored_label": left, "competing_labels": tuple(map(str, competing))}
        return outcome_of(status, times, ends, Horizon(time, asked.time_unit)), labels, origin

    def _read_outcome(
        self, y: Any, positive_label: Any = None, competing_labels: Any = None
    ) -> Outcome:
        model, trained, (status, times) = self._model, self._version.description, read_follow_up(y)
        competing = trained.competing_labels if competing_labels is None else competing_labels
        event, censored = positive_label, None
        if positive_label is None:
            event, censored = model.positive_label, trained.censored_label
        ends, _ = read_ends(status, event, label_list(competing), censored)
        if positive_label is not None and EVENT not in ends:
            raise InputError(
                "unknown_label", "No row of y has that positive_label.", "positive_label"
            )
        assert model.horizon is not None
        return outcome_of(status, times, ends, model.horizon)


def _labelled(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    codes, distinct = pd.factorize(y)
    if (codes < 0).any() or any(map(is_missing, distinct)):
        raise InputError("missing_outcome", "y contains NaN or blanks. Leave those rows out.")
    return codes, distinct


def _sortable(label: Any) -> tuple[bool, Any]:
    """Order labels as numpy would, which scikit-learn's metrics assume of `classes_`."""
    return isinstance(label, str), label
