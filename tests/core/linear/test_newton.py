import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from refclass.core.linear.logistic import LogLoss, Ridge
from refclass.core.linear.newton import NotConverged, newton, newton_step

RANDOM = np.random.default_rng(0)
ROWS = RANDOM.normal(size=(300, 3))
LOSS = LogLoss(RANDOM.random(300) < expit(ROWS @ [1, -0.5, 0] - 1))
RIDGE = Ridge(np.array([1, 1, 1, 0.0]))


def test_the_minimum_is_scikit_learns():
    oracle = LogisticRegression(tol=1e-10).fit(ROWS, LOSS.targets)
    expected = np.append(oracle.coef_, oracle.intercept_)
    np.testing.assert_allclose(newton(ROWS, LOSS, RIDGE).coefficients, expected, atol=1e-5)


def test_the_gap_says_how_far_the_objective_had_to_fall():
    best = newton(ROWS, LOSS, RIDGE)
    near = best.coefficients + 0.05
    above = LOSS.value(ROWS @ near[:-1] + near[-1]) + RIDGE.value(near) - best.objective
    assert newton_step(ROWS, LOSS, RIDGE, near).gap == pytest.approx(above, rel=0.05)
    assert best.gap < 1e-9


def test_a_fit_with_no_minimum_is_refused():
    with pytest.raises(NotConverged, match="did not converge"):
        newton(ROWS, LogLoss(ROWS[:, 0] > 0), Ridge(np.full(4, 1e-300)))


def test_a_step_that_was_halved_away_is_no_convergence():
    class Misleading(LogLoss):
        def derivatives(self, scores):
            slopes, curvatures = super().derivatives(scores)
            return -slopes, curvatures

    with pytest.raises(NotConverged):
        newton(ROWS, Misleading(LOSS.targets), RIDGE)
