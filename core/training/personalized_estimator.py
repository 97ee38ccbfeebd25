"""Personalized prediction as a scikit-learn estimator."""

from collections.abc import Mapping
from typing import Any, Self

from numpy.typing import ArrayLike

from refclass.core.data.parallel import one_thread
from refclass.core.explain.model import Progress, unwatched
from refclass.core.explain.subgroups import Subgroup
from refclass.core.metrics.card import Card
from refclass.core.notices import Notice
from refclass.core.screening.findings import Findings
from refclass.core.screening.screen import screen
from refclass.core.screening.weights import Screening
from refclass.core.training.cost import check_cost, sized
from refclass.core.training.estimator import TableClassifier
from refclass.core.training.options import PersonalizedOptions
from refclass.core.training.pipeline import train


class PersonalizedClassifier(TableClassifier):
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

    Attributes
    ----------
    card_ : out-of-fold figures, beside logistic regression and the best single rule.
    decision_threshold_ : the one in use, such as `min_sensitivity` found.
    warnings_ : what training found to be wary of.
    findings_ : the accidents that the audit found in the table.
    screening_ : each row's weight and suspicion; None without `max_noise_rate`.
    subgroups_ : the groups that a simple rule predicts best, with held-out errors.
    """

    card_: Card
    warnings_: tuple[Notice, ...]
    findings_: Findings
    screening_: Screening | None
    subgroups_: tuple[Subgroup, ...]
    _keeps_held_out = True  # for the service, which stores it with the version

    def __init__(
        self,
        method: str = "tuned",
        sparsity: int = 2,
        class_terms: int | None = None,
        decision_threshold: float | None = None,
        min_sensitivity: float | None = None,
        max_noise_rate: float | None = None,
        list_rows: int | None = None,
        steps: int | None = None,
        step_size: float | None = None,
        positive_label: Any = None,
        columns: Mapping[str, Mapping[str, Any]] | None = None,
        random_state: int | None = 0,
        shortlist: int | None = None,
    ) -> None:
        self.method = method
        self.sparsity = sparsity
        self.class_terms = class_terms
        self.decision_threshold = decision_threshold
        self.min_sensitivity = min_sensitivity
        self.max_noise_rate = max_noise_rate
        self.list_rows = list_rows
        self.steps = steps
        self.step_size = step_size
        self.positive_label = positive_label
        self.columns = columns
        self.random_state = random_state
        self.shortlist = shortlist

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
        """Learn the risk and the candidate list, and measure them out of fold.

        groups: (n_rows,), such as each admission's patient. No split parts a group's rows.
        progress: called with the share of the work that is done.
        sample_weight: (n_rows,), how many patients each row stands for.
        report_by: (n_rows,), such as each row's site or date, by which the table is audited.
        validate_by: (n_rows,), each row's site or date. `card_.validation` then has each site, or
            each later period, as scored by a model that was built without it.
        """
        options = PersonalizedOptions.from_parameters(self.get_params())
        cohort = self._read_cohort(X, y, groups, sample_weight)
        shape = len(cohort.outcome), len(cohort.features.features)
        check_cost(options, *shape)
        with one_thread():
            leaks = self._warn_of_leaks(cohort)
            screened = screen(cohort, report_by, options.max_noise_rate, options.seed)
            training = train(screened, sized(options, *shape), progress, validate_by)
        self._model = training.model
        self.card_ = training.card
        if self._keeps_held_out:
            self._held_out = training.held_out
        self.warnings_ = (*leaks, *training.warnings, *screened.warnings)
        self.findings_ = screened.findings
        self.screening_ = screened.screening
        self.subgroups_ = training.subgroups
        return self
