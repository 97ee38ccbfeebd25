import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

from refclass.core.metrics.sample_size import greatest_r_squared, r_squared_at, sample_size


def test_the_criteria_match_a_case_worked_by_hand():
    # 24 / (0.1 × −ln(1 − 0.288 / 0.9)); the same with 0.288 / (0.288 + 0.05 × 0.6033) for 0.9;
    # and 39.2² × 0.174 × 0.826.
    size = sample_size(24, 0.174, 0.288)
    assert (size.for_shrinkage, size.for_optimism, size.for_overall_risk) == (623, 662, 221)
    assert size.needed == 662


def test_the_greatest_r_squared_of_an_even_outcome_is_three_quarters():
    assert greatest_r_squared(0.5) == pytest.approx(0.75)
    assert r_squared_at(1.0, 0.5) == pytest.approx(0.75, abs=1e-3)


def test_the_r_squared_of_an_auc_is_that_of_a_simulated_cohort():
    rng = np.random.default_rng(0)
    outcome = rng.random(100_000) < 0.2
    scores = (rng.normal(size=len(outcome)) + 1.3 * outcome)[:, None]
    risks = LogisticRegression().fit(scores, outcome).predict_proba(scores)[:, 1]
    gain = log_loss(outcome, np.full(len(outcome), outcome.mean())) - log_loss(outcome, risks)
    found = r_squared_at(roc_auc_score(outcome, risks), outcome.mean())
    assert found == pytest.approx(1 - np.exp(-2 * gain), abs=0.003)
