import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from refclass.core.linear.logistic import LogLoss
from refclass.core.linear.stepwise import Stepwise


def test_each_step_takes_the_candidate_that_refitting_them_all_would():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(1000, 6)) + rng.normal(size=(1000, 1))
    outcome = rng.random(1000) < expit(rows @ [0.3, 0, 1, 0, 0.6, 0] - 1)

    def refitted(chosen):
        fit = LogisticRegression(C=np.inf, tol=1e-8).fit(rows[:, chosen], outcome)
        return log_loss(outcome, fit.predict_proba(rows[:, chosen])), chosen, fit.coef_[0]

    search = Stepwise(rows, LogLoss(outcome))
    subset = search.empty()
    for _ in range(3):
        others = set(range(6)) - set(subset.chosen)
        _, chosen, slopes = min(refitted([*subset.chosen, other]) for other in others)
        subset = search.grown(subset)
        assert subset.chosen == chosen
        assert subset.fit.coefficients[:-1] == pytest.approx(slopes, abs=1e-3)


def test_a_candidate_that_would_lower_the_log_odds_is_never_taken():
    rows = np.random.default_rng(0).normal(size=(200, 1))
    search = Stepwise(rows, LogLoss(expit(-rows[:, 0])))
    assert search.grown(search.empty()) is None
