"""The scikit-learn estimator that learns one halfspace from a poisoned table."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logit

from refclass.core.data.cohort import Cohort
from refclass.core.estimator import TableClassifier
from refclass.core.linear.baseline import LogisticBaseline
from refclass.core.linear.halfspace import excess
from refclass.core.metrics.caveats import weaknesses
from refclass.core.model import Progress, unwatched
from refclass.core.options import RobustOptions
from refclass.core.robust.card import cross_validate, fit_baseline
from refclass.core.robust.fit import LinearFit
from refclass.core.robust.model import RobustModel
from refclass.core.robust.paper import PaperMethod
from refclass.core.robust.tuned import TunedMethod
from refclass.core.screening.scale import robust_scale
from refclass.core.screening.weights import explain_flags, noise_notices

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
        random_state: int | None = 0,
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
        options = RobustOptions.from_parameters(self.get_params())
        cohort = self._read_cohort(X, y)
        values, outcome = cohort.features.values(cohort.cells), cohort.outcome
        threshold = options.threshold
        method, gaps = _method(options), cohort.features.gaps(cohort.cells)
        fit = method.learn(values, gaps, outcome)
        progress(FIT_SHARE)
        self.card_ = cross_validate(
            method,
            values,
            gaps,
            outcome,
            groups,
            threshold,
            options.seed,
            lambda share: progress(FIT_SHARE + (1 - FIT_SHARE) * share),
        )
        self.screening_ = explain_flags(
            cohort.features,
            values,
            robust_scale(values) if self.method == "paper" else fit.scale,
            fit.flags,
            fit.duality_gap,
        )
        self.warnings_ = (
            *weaknesses(outcome, self.card_),
            *noise_notices(outcome, options.max_noise_rate),
        )
        baseline = fit_baseline(values, outcome, options.seed)
        features = cohort.features.ranging_over(cohort.cells, self.screening_.trusted)
        self._model = _publish(fit, replace(cohort, features=features), threshold, baseline)
        progress(1.0)
        return self


def _method(options: RobustOptions) -> PaperMethod | TunedMethod:
    if options.method == "tuned":
        return TunedMethod(options.max_noise_rate, options.seed)
    return PaperMethod(options.max_noise_rate, options.standardize, **options.paper_constants)


def _publish(
    fit: LinearFit, cohort: Cohort, decision_threshold: float, baseline: LogisticBaseline
) -> RobustModel:
    """Return the fit's rule in the table's own units."""
    with np.errstate(over="ignore"):
        weights = np.nan_to_num(fit.slopes / fit.scale.spreads)
    at_centre = float(logit(decision_threshold)) - fit.intercept
    return RobustModel(
        cohort.features,
        cohort.negative_label,
        cohort.positive_label,
        decision_threshold,
        weights,
        excess(weights, -at_centre, fit.scale.centres),
        baseline,
    )
