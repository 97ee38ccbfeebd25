"""The scikit-learn estimator that learns one halfspace from a poisoned table."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logit

from core.caveats import weaknesses
from core.estimator import Cohort, TableClassifier
from core.halfspace import excess
from core.logistic_baseline import LogisticBaseline
from core.model import Progress, unwatched
from core.notices import InputError
from core.robust.card import cross_validate, fit_baseline
from core.robust.lesson import Lesson
from core.robust.model import RobustModel
from core.robust.paper import PaperMethod
from core.robust.scale import robust_scale
from core.robust.screening import check_noise_rate, explain_findings, noise_notices
from core.robust.tuned import TunedMethod

PAPER_RANGES = {"margin": (1e-6, 1e6), "radius": (0, 1e6), "failure_probability": (0, 1)}
FIT_SHARE = 0.4  # of the work; the card is the rest


class RobustHalfspaceClassifier(TableClassifier):
    """One linear rule, learned from a table of which an adversary may have written a share.

    Parameters
    ----------
    max_noise_rate : float in (0, 0.25]
        The largest share of rows, values and label alike, that may be wrong: the paper's η₀.
    method : "tuned" or "paper"
        "paper" is Algorithms 1 and 2 as published.
    decision_threshold : float in (0, 1), optional
        The risk from which the positive label is predicted. One half by default.
    margin, radius, failure_probability : float, optional
        The paper's γ, r and δ, for "paper" only. By default 0.1, 0.5 and 0.05.
    standardize : bool
        False, for "paper" only, takes the rows as they are and learns no intercept.
    positive_label : optional
        The label whose risk is reported. By default the last of `classes_`.
    columns : mapping, optional
        Declarations by column name, such as ``{"age": {"unit": "years", "min": 0}}``.
    random_state : int
        Seeds the card's folds and the screen's samples.

    Attributes
    ----------
    screening_ : Screening
        Each training row's weight, suspicion and reason.
    card_ : Card
        Out-of-fold figures.
    warnings_ : tuple of Notice
    """

    _model: RobustModel

    def __init__(
        self,
        max_noise_rate: float = 0.1,
        method: str = "tuned",
        decision_threshold: float | None = None,
        margin: float | None = None,
        radius: float | None = None,
        failure_probability: float | None = None,
        standardize: bool = True,
        positive_label: Any = None,
        columns: Mapping[str, Mapping[str, Any]] | None = None,
        random_state: int = 0,
    ) -> None:
        self.max_noise_rate = max_noise_rate
        self.method = method
        self.decision_threshold = decision_threshold
        self.margin = margin
        self.radius = radius
        self.failure_probability = failure_probability
        self.standardize = standardize
        self.positive_label = positive_label
        self.columns = columns
        self.random_state = random_state

    def fit(
        self, X: Any, y: Any, groups: ArrayLike | None = None, progress: Progress = unwatched
    ) -> Self:
        """Screen the rows, learn the rule and cross-validate it.

        groups: (n_rows,); rows of one group, such as one patient's admissions, share a fold.
        """
        check_options(self)
        cohort = self._read_cohort(X, y)
        values, outcome = cohort.features.values(cohort.cells), cohort.outcome
        threshold = 0.5 if self.decision_threshold is None else float(self.decision_threshold)
        method, gaps = self._method(), cohort.features.gaps(cohort.cells)
        lesson = method.learn(values, gaps, outcome)
        progress(FIT_SHARE)
        self.card_ = cross_validate(
            method,
            values,
            gaps,
            outcome,
            groups,
            threshold,
            self.random_state,
            lambda share: progress(FIT_SHARE + (1 - FIT_SHARE) * share),
        )
        self.screening_ = explain_findings(
            cohort.features,
            values,
            robust_scale(values) if self.method == "paper" else lesson.scale,
            lesson.findings,
            lesson.duality_gap,
        )
        self.warnings_ = (
            *weaknesses(outcome, self.card_),
            *noise_notices(outcome, self.max_noise_rate),
        )
        baseline = fit_baseline(values, outcome, self.random_state)
        features = cohort.features.ranging_over(cohort.cells, self.screening_.trusted)
        self._model = _publish(lesson, replace(cohort, features=features), threshold, baseline)
        progress(1.0)
        return self

    def _method(self) -> PaperMethod | TunedMethod:
        if self.method == "tuned":
            return TunedMethod(float(self.max_noise_rate), self.random_state)
        return PaperMethod(float(self.max_noise_rate), self.standardize, **_paper_options(self))


def check_options(estimator: RobustHalfspaceClassifier) -> None:
    """Refuse options that are out of range or contradict one another."""
    check_noise_rate(estimator.max_noise_rate)
    if estimator.method not in ("tuned", "paper"):
        raise _refusal("method", "must be 'tuned' or 'paper'")
    if estimator.decision_threshold is not None:
        _check_between("decision_threshold", estimator.decision_threshold, 0, 1)
    if not isinstance(estimator.standardize, bool | np.bool_):
        raise _refusal("standardize", "must be true or false")
    if not isinstance(estimator.random_state, Integral) or estimator.random_state < 0:
        raise _refusal("random_state", "must be a whole number, 0 or more")
    for name, value in _paper_options(estimator).items():
        if estimator.method != "paper":
            raise _refusal(name, "is for the method 'paper'. Choose that method, or leave it out")
        _check_between(name, value, *PAPER_RANGES[name])
    if estimator.method != "paper" and not estimator.standardize:
        raise _refusal("standardize", "can be false only with the method 'paper'")


def _paper_options(estimator: RobustHalfspaceClassifier) -> dict[str, Any]:
    given = {name: getattr(estimator, name) for name in PAPER_RANGES}
    return {name: value for name, value in given.items() if value is not None}


def _check_between(name: str, value: Any, low: float, high: float) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not low < float(value) < high:
        raise _refusal(name, f"must be a number above {low:g} and below {high:g}")


def _refusal(name: str, problem: str) -> InputError:
    return InputError("invalid_option", f"{name} {problem}.", name)


def _publish(
    lesson: Lesson, cohort: Cohort, decision_threshold: float, baseline: LogisticBaseline
) -> RobustModel:
    """Return the lesson's rule in the table's own units."""
    with np.errstate(over="ignore"):
        weights = np.nan_to_num(lesson.slopes / lesson.scale.spreads)
    at_centre = float(logit(decision_threshold)) - lesson.intercept
    return RobustModel(
        cohort.features,
        cohort.negative_label,
        cohort.positive_label,
        decision_threshold,
        weights,
        excess(weights, -at_centre, lesson.scale.centres),
        baseline,
    )
