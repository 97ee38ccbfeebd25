"""Algorithm 2's weights against the semidefinite program, solved by cvxpy."""

import cvxpy as cp
import numpy as np
import pytest

from refclass.core.robust.outlier_removal import remove_outliers

NOISE_RATE = 0.2


@pytest.fixture(scope="module", params=range(3))
def rows(request):
    rng = np.random.default_rng(request.param)
    rows = rng.normal(size=(120, 5))
    rows[:8, 0] += 6
    rows[8:14, 1] -= 5
    return rows


@pytest.fixture(scope="module")
def least_variance(rows):
    weights = cp.Variable(len(rows), bounds=[0, 1])
    moments = rows.T @ cp.diag(weights) @ rows / len(rows)
    enough = cp.mean(weights) >= 1 - NOISE_RATE
    return cp.Problem(cp.Minimize(cp.lambda_max(moments)), [enough]).solve(solver=cp.CLARABEL)


def assert_allowed(found, rows):
    assert 0 <= found.weights.min() <= found.weights.max() <= 1
    assert found.weights.mean() >= 1 - NOISE_RATE - 1e-12
    widest = np.linalg.norm(rows * np.sqrt(found.weights)[:, None], ord=2) ** 2 / len(rows)
    assert found.variance == pytest.approx(widest)


@pytest.mark.parametrize("slack", [1.01, 1.5])
def test_a_feasible_program_is_solved(rows, least_variance, slack):
    found = remove_outliers(rows, NOISE_RATE, slack * least_variance)
    assert_allowed(found, rows)
    assert found.variance <= slack * least_variance


@pytest.mark.slow
def test_an_infeasible_program_reports_the_least_variance(rows, least_variance):
    found = remove_outliers(rows, NOISE_RATE, least_variance / 2)
    assert_allowed(found, rows)
    assert found.variance == pytest.approx(least_variance, rel=0.01)


def test_rows_that_meet_the_bound_keep_all_their_weight(rows):
    assert remove_outliers(rows, NOISE_RATE, bound=100).weights.tolist() == [1] * len(rows)
