"""The scikit-learn estimator that learns one halfspace from a poisoned table."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logit

from refclass.core.additive.blanks import learn_blanks
from refclass.core.data.arrays import Bools
from refclass.core.data.cohort import Cohort
from refclass.core.data.sampling import some_rows
from refclass.core.explain.model import Progress, unwatched
from refclass.core.linear.baseline import LogisticBaseline
from refclass.core.linear.halfspace import excess
from refclass.core.robust.fit import LinearFit, TrainingRows
from refclass.core.robust.model import RobustModel, column_points
from refclass.core.robust.paper import PaperMethod
from refclass.core.robust.tuned import TunedMethod
from refclass.core.screening.audit import audit
from refclass.core.screening.remedy import mend, whole_table, with_copies_joined
from refclass.core.screening.weights import explain_flags, noise_notices
from refclass.core.training.caveats import of_weights, weaknesses
from refclass.core.training.estimator import TableClassifier
from refclass.core.training.options import RobustOptions
from refclass.core.training.robust_card import cross_validate, fit_baseline, score_groups
from refclass.core.training.validation import design_validation, validated

SUMMARY_ROWS = 5000  # that show how much each column's points vary
FIT_SHARE = 0.4  # of the work; the card is the rest


class RobustHalfspaceClassifier(TableClassifier):
    """One linear rule, learned from a table of which an adversary may have written a share.

    Parameters
    ----------
    max_noise_rate : float in (0, 0.25]
        The largest share of rows, values and label alike, that may be wrong: the paper's η₀.
    method : "tuned" or "paper"
        "paper" is Algorithms 1 and 2 as published, after the audit.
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
    findings_ : Findings
        The likely accidents in the table, which were blanked or left out.
    screening_ : Screening
        Each training row's weight, suspicion and reason.
    card_ : Card
        Out-of-fold figures.
    warnings_ : tuple of Notice
    """

    _model: RobustModel
    _keeps_held_out = True  # for the service, which stores it with the version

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
        self,
        X: Any,
        y: Any,
        groups: ArrayLike | None = None,
        progress: Progress = unwatched,
        sample_weight: ArrayLike | None = None,
        report_by: ArrayLike | None = None,
        validate_by: ArrayLike | None = None,
    ) -> Self:
        """Audit and screen the rows, learn the rule and cross-validate it.

        groups: (n_rows,); rows of one group, such as one patient's admissions, share a fold.
        sample_weight: (n_rows,), how many patients each row stands for.
        report_by: (n_rows,), each row's site or date, by which the table is audited.
        validate_by: (n_rows,), each row's site or date. `card_.validation` then has each site, or
            each later period, as scored by a model that was built without it.
        """
        options = RobustOptions.from_parameters(self.get_params())
        cohort = self._read_cohort(X, y, groups, sample_weight)
        leaks = self._warn_of_leaks(cohort)
        found = audit(cohort, report_by, options.seed)
        cohort, method = with_copies_joined(mend(cohort, found), found), _method(options)
        design = None
        if validate_by is not None:
            design = design_validation(validate_by, cohort, found.kept)
        table = TrainingRows.of(cohort)
        kept = table.take(np.flatnonzero(found.kept))
        fit = method.learn(kept)
        progress(FIT_SHARE)
        counted = np.flatnonzero(table.weights)
        card, held_out = cross_validate(
            method,
            table.take(counted),
            found.kept[counted],
            cohort.outcome.take(counted),
            options.threshold,
            options.seed,
            lambda share: progress(FIT_SHARE + (1 - FIT_SHARE) * share),
        )
        if design is not None:
            scored = score_groups(method, table, design.folds, options.seed)
            card, held_out = validated(
                card, held_out, design, scored, cohort.outcome, options.threshold
            )
        screening = explain_flags(cohort.features, kept.values, fit.flags, fit.duality_gap)
        self.findings_, self.screening_ = found.findings, whole_table(screening, found)
        self.card_ = card
        if self._keeps_held_out:
            rows = counted[held_out.scored.rows]
            own, trusted = replace(held_out.scored, rows=rows), self.screening_.trusted[rows]
            self._held_out = replace(held_out, scored=own, trusted=trusted)
        self.warnings_ = (
            *leaks,
            *self.findings_.warnings,
            *of_weights(cohort),
            *weaknesses(kept.outcome, self.card_),
            *noise_notices(kept.outcome, options.max_noise_rate),
        )
        baseline = fit_baseline(table.values, table.outcome, options.seed)
        self._model = _publish(fit, cohort, self.screening_.trusted, options, baseline)
        progress(1.0)
        return self


def _method(options: RobustOptions) -> PaperMethod | TunedMethod:
    if options.method == "tuned":
        return TunedMethod(options.max_noise_rate, options.seed)
    return PaperMethod(options.max_noise_rate, options.standardize, **options.paper_constants)


def _publish(
    fit: LinearFit,
    cohort: Cohort,
    trusted: Bools,
    options: RobustOptions,
    baseline: LogisticBaseline,
) -> RobustModel:
    """Return the fit's rule in the table's own units."""
    with np.errstate(over="ignore"):
        weights = np.nan_to_num(fit.slopes / fit.scale.spreads) + 0.0
    at_centre = float(logit(options.threshold)) - fit.intercept
    features = cohort.features.ranging_over(cohort.cells, trusted)
    random = np.random.default_rng(options.seed)
    rows = np.flatnonzero(trusted | ~trusted.any())
    # The row with the most blanks says how many are too many.
    emptiest = rows[np.isnan(cohort.cells).sum(axis=1)[rows].argmax()]
    cells = cohort.cells[np.union1d(some_rows(rows, SUMMARY_ROWS, random), emptiest)]
    points = column_points(features, weights, cells)
    return RobustModel(
        features,
        cohort.negative_label,
        cohort.positive_label,
        options.threshold,
        weights,
        excess(weights, -at_centre, fit.scale.centres),
        baseline,
        fit.scale,
        fit.covariance,
        learn_blanks(cells, points, random),
        np.abs(points / len(points)).sum(axis=0),
    )
