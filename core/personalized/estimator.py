"""Personalized prediction as a scikit-learn estimator."""

from collections.abc import Mapping
from typing import Any, Self

from numpy.typing import ArrayLike

from refclass.core.estimator import TableClassifier
from refclass.core.model import Progress, unwatched
from refclass.core.options import PersonalizedOptions
from refclass.core.parallel import one_thread
from refclass.core.personalized.cost import check_cost, sized
from refclass.core.personalized.model import PersonalizedModel
from refclass.core.personalized.training import train


class PersonalizedClassifier(TableClassifier):
    """Answers each patient with a sparse rule, and the class of past patients it holds on.

    Takes data frames with numbers, categories and missing cells. `explain` gives the whole answer.

    Parameters
    ----------
    method : "tuned", or "paper" for the published algorithms, which are far slower.
    sparsity : how many terms a rule may have: 1, 2 or 3.
    class_terms : how many terms a reference class may have. By default, any number.
    decision_threshold : the risk from which the prediction is positive. By default, 0.5.
    min_sensitivity : find the threshold, out of fold, that catches this share of new positives.
    max_noise_rate : screen the rows first, taking up to this share to be poisoned.
    list_rows : for "paper", the rows that the list's rules pass through. By default, as many as
        keep a prediction near half a second.
    steps, step_size : of the descent. By default, the method's own.
    positive_label : the outcome that `risk` is about. By default, the last of `classes_`.
    columns : what is known of each column, as {name: {type, label, unit, min, max, required,
        missing_values}}.
    random_state : the seed of the sample, the list and the folds.

    Attributes
    ----------
    card_ : out-of-fold figures, beside logistic regression and the best single rule.
    decision_threshold_ : the one in use, such as `min_sensitivity` found.
    warnings_ : what training found to be wary of.
    screening_ : each row's weight and suspicion; None without `max_noise_rate`.
    subgroups_ : the groups that a simple rule predicts best, with held-out errors.
    """

    _model: PersonalizedModel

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
        self, X: Any, y: Any, groups: ArrayLike | None = None, progress: Progress = unwatched
    ) -> Self:
        """Build the candidate list, and measure it out of fold.

        groups: (n_rows,), such as each admission's patient. No split parts a group's rows.
        progress: called with the share of the work that is done.
        """
        options = PersonalizedOptions.from_parameters(self.get_params())
        cohort = self._read_cohort(X, y)
        shape = len(cohort.outcome), len(cohort.features.features)
        check_cost(options, *shape)
        with one_thread():
            training = train(cohort, groups, sized(options, *shape), progress)
        self._model = training.model
        self.card_ = training.card
        self.warnings_ = training.warnings
        self.screening_ = training.screening
        self.subgroups_ = training.subgroups
        return self
