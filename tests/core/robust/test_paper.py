"""The published algorithm, on rows drawn under its own assumptions."""

import math
import re

import numpy as np
import pytest
from sklearn.svm import LinearSVC

from refclass import RobustHalfspaceClassifier
from refclass.core.notices import InputError

WIDTH, RADIUS, MARGIN, NOISE_RATE = 20, 0.5, 0.1, 0.1
# The paper assumes that a line separates the rows, which in a real table is a leak.
pytestmark = pytest.mark.filterwarnings("ignore:.*the outcome away", "ignore:.*training range")


def honest(rows, seed):
    """Two clusters of covariance under I/d and means of norm r, with a margin on the first axis."""
    rng = np.random.default_rng(seed)
    drawn = rng.normal(size=(3 * rows, WIDTH)) / math.sqrt(WIDTH)
    drawn[:, 0] += rng.choice([-RADIUS, RADIUS], len(drawn))
    values = drawn[np.abs(drawn[:, 0]) >= MARGIN][:rows]
    return values, values[:, 0] > 0


def poisoned(distance, seed=0):
    values, outcome = honest(1000, seed)
    planted = slice(round(NOISE_RATE * len(values)))
    values[planted] *= 0.1
    values[planted, 0] -= distance
    outcome[planted] = True
    return values, outcome, planted


def paper(**options):
    usual = {"margin": MARGIN, "radius": RADIUS, "standardize": False, "remedy": False}
    return RobustHalfspaceClassifier(NOISE_RATE, "paper", **(usual | options))


@pytest.mark.parametrize("distance", [10, 50], ids=["within the pruning limit", "beyond it"])
@pytest.mark.parametrize("seed", range(2))
def test_a_far_cluster_that_ruins_an_svm_leaves_it_under_two_percent(distance, seed):
    values, outcome, _ = poisoned(distance, seed)
    new = honest(2000, seed=9)
    assert 1 - LinearSVC().fit(values, outcome).score(*new) > 0.25
    assert 1 - paper().fit(values, outcome).score(*new) < 0.02


def test_the_weights_meet_algorithm_twos_constraints():
    values, outcome, planted = poisoned(10)
    screening = paper().fit(values, outcome).screening_
    weights = screening.weights
    variance = np.linalg.eigvalsh((values.T * weights) @ values / len(values))[-1]
    assert 0 <= weights.min() <= weights.max() <= 1
    assert weights.mean() >= 1 - 2 * NOISE_RATE
    assert variance <= 2 * (1 / WIDTH + RADIUS**2) < screening.variance_before
    assert screening.variance_after == pytest.approx(variance)
    assert weights[planted].mean() < 0.05
    assert screening.duality_gap < 1e-3


@pytest.mark.parametrize("failure_probability", [0.05, 1e-6])
def test_rows_are_pruned_exactly_at_the_papers_length(failure_probability):
    values, outcome = honest(1000, seed=0)
    limit = RADIUS + math.log(9 * len(values) / failure_probability)
    values[:2] = np.eye(WIDTH)[1:3] * [[0.999 * limit], [1.001 * limit]]
    model = paper(failure_probability=failure_probability).fit(values, outcome)
    pruned = ["far from all" in reason for reason in model.screening_.reasons]
    assert np.flatnonzero(pruned).tolist() == [1]


def test_an_infeasible_program_names_the_variance_the_bound_and_a_radius_that_works():
    values, outcome = honest(300, seed=0)
    with pytest.raises(InputError, match=r"down to [\d.]+, but the bound .* is 0\.6\.") as refusal:
        paper().fit(3 * values, outcome)
    assert (refusal.value.code, refusal.value.field) == ("infeasible_program", "radius")
    advised = float(re.search(r"Raise radius to ([\d.]+)", str(refusal.value))[1])
    assert paper(radius=advised).fit(3 * values, outcome).score(3 * values, outcome) > 0.95


def test_the_advised_radius_works_though_it_lets_pruned_rows_back():
    rng = np.random.default_rng(0)
    skewed = np.exp(2 * rng.normal(size=(300, 1)) + rng.normal(size=(300, 4)) / 2)
    model, outcome = RobustHalfspaceClassifier(0.02, "paper"), skewed[:, 0] > 1
    with pytest.raises(InputError) as refusal:
        model.fit(skewed, outcome)
    advised = float(re.search(r"Raise radius to ([\d.]+)", str(refusal.value))[1])
    screening = model.set_params(radius=advised).fit(skewed, outcome).screening_
    assert screening.variance_after <= 2 * (1 / 5 + advised**2) < screening.variance_before


def test_raw_units_need_standardising_and_the_refusal_says_so():
    values, outcome = honest(300, seed=0)
    raw = 40 * values + 120
    with pytest.raises(InputError, match="Leave standardize on"):
        paper().fit(raw, outcome)
    assert paper(standardize=True).fit(raw, outcome).score(raw, outcome) > 0.95
