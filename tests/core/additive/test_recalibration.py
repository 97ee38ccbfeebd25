import numpy as np
import pytest
from lifelines import KaplanMeierFitter
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from refclass.core.additive.recalibration import Recalibration, learn_recalibration
from refclass.core.data.outcome import FollowUp, Horizon, Outcome
from refclass.core.metrics.intervals import Z
from refclass.core.notices import InputError


def site(rows, intercept, slope, seed=0):
    rng = np.random.default_rng(seed)
    log_odds = rng.normal(-0.5, 1.5, rows)
    return rng.random(rows) < expit(intercept + slope * log_odds), expit(log_odds)


def fitted(outcome, risks, weights=None, patients=None):
    return learn_recalibration(Outcome.of(outcome, weights, patients), risks)


@pytest.mark.parametrize("weights", [None, 1.0 + np.arange(2000) % 5])
def test_the_line_is_that_of_a_plain_logistic_regression(weights):
    outcome, risks = site(2000, -1, 0.6)
    oracle = LogisticRegression(C=np.inf, tol=1e-10).fit(logit(risks)[:, None], outcome, weights)
    line = fitted(outcome, risks, weights)
    assert line.intercept == pytest.approx(oracle.intercept_[0], abs=1e-4)
    assert line.slope == pytest.approx(oracle.coef_[0, 0], abs=1e-4)


def test_few_outcomes_move_only_the_intercept():
    outcome, risks = site(100, -1.5, 0.6)
    line = fitted(outcome, risks)
    assert line.slope == 1
    assert expit(line.intercept + logit(risks)).mean() == pytest.approx(outcome.mean())


def test_a_modest_table_moves_the_slope_only_if_it_is_clearly_off():
    assert fitted(*site(200, 0, 1)).slope == 1
    assert fitted(*site(200, 0, 0.45)).slope < 0.7


def test_the_lines_interval_covers_the_true_one():
    lines = [fitted(*site(600, -0.5, 0.7, seed)) for seed in range(200)]
    found = [(line.intercept + 2 * line.slope, line) for line in lines]
    covered = [abs(at - 0.9) <= Z * line.variance(at) ** 0.5 for at, line in found]
    assert 0.91 <= np.mean(covered) <= 0.99


def test_swapped_labels_and_too_few_outcomes_are_refused():
    outcome, risks = site(400, 0, 1)
    with pytest.raises(InputError, match="Check its labels"):
        fitted(~outcome, risks)
    with pytest.raises(InputError, match="at least 10"):
        fitted(np.arange(400) < 9, risks)


def test_two_lines_make_one():
    both = Recalibration(1, 2).after(Recalibration(3, 0.25))
    assert (both.intercept, both.slope) == (7, 0.5)


def test_on_a_censored_table_the_mean_risk_is_kaplan_and_meiers():
    rng = np.random.default_rng(0)
    log_odds = rng.normal(-0.5, 1.5, 3000)
    onset = 5 * np.exp(rng.logistic(size=3000) + 0.5 - 0.7 * log_odds)
    left = rng.uniform(0, 9, 3000)
    times, had = np.minimum(onset, left).round(1), onset < left
    line = fitted(FollowUp(times, had.astype(int), Horizon(5.0)), expit(log_odds))
    expected = 1 - KaplanMeierFitter().fit(times, had).predict(5.0)
    assert expit(line.intercept + line.slope * log_odds).mean() == pytest.approx(expected, abs=2e-3)
    assert (line.intercept, line.slope) == pytest.approx((-0.5, 0.7), abs=0.1)


def test_repeating_each_patient_makes_the_line_no_surer():
    outcome, risks = site(80, -0.5, 1)
    rows = np.arange(80).repeat(4)
    once, repeated = fitted(outcome, risks), fitted(outcome[rows], risks[rows], patients=rows)
    assert vars(repeated) == pytest.approx(vars(once))
