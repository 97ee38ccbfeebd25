import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from refclass.core.data.outcome import Outcome
from refclass.core.metrics.intervals import wilson
from refclass.core.metrics.performance import fit_logistic_baseline, performance


def judged(outcome, risks, threshold):
    return performance(Outcome.of(outcome), risks, threshold)


def scored(rows, seed, exaggeration=1.0):
    rng = np.random.default_rng(seed)
    log_odds = rng.normal(-0.5, 1.5, rows)
    return rng.random(rows) < expit(log_odds), expit(exaggeration * log_odds)


def test_the_figures_of_a_case_worked_on_paper():
    outcome = np.array([1, 1, 1, 0, 0, 0, 0, 0], dtype=bool)
    found = performance(
        Outcome.of(outcome), np.array([0.9, 0.4, 0.1, 0.6, 0.5, 0.3, 0.2, 0.1]), 0.4
    )
    assert (found.rows, found.positives) == (8, 3)
    assert found.error.estimate == 3 / 8
    assert (found.sensitivity.estimate, found.specificity.estimate) == (2 / 3, 3 / 5)
    assert found.positive_predictive_value.estimate == 2 / 4
    assert found.negative_predictive_value.estimate == 3 / 4
    assert found.auc.estimate == pytest.approx(8.5 / 15)


def test_auc_and_brier_score_match_scikit_learn():
    outcome, risks = scored(500, seed=0)
    found = performance(Outcome.of(outcome), risks.round(1), 0.5)
    assert found.auc.estimate == pytest.approx(roc_auc_score(outcome, risks.round(1)))
    assert found.brier.estimate == pytest.approx(brier_score_loss(outcome, risks.round(1)))
    ends = [(point.false_positive_rate, point.sensitivity) for point in found.roc]
    assert (ends[0], ends[-1]) == ((0, 0), (1, 1))
    assert sum(part.rows for part in found.calibration.bins) == 500


def test_intervals_cover_the_truth_about_nineteen_times_in_twenty():
    def figures(found):
        return found.error, found.auc, found.brier, found.calibration.slope

    truths = [figure.estimate for figure in figures(judged(*scored(200_000, 999), 0.5))]
    covered = [
        [f.low <= truth <= f.high for f, truth in zip(figures(found), truths, strict=True)]
        for found in (judged(*scored(200, seed), 0.5) for seed in range(200))
    ]
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.04)


def test_risks_twice_too_sure_have_a_calibration_slope_of_a_half():
    slope = judged(*scored(5000, seed=0, exaggeration=2), 0.5).calibration.slope
    assert 0.4 < slope.low < 0.5 < slope.high < 0.6


@pytest.mark.filterwarnings("error")
def test_figures_that_one_outcome_cannot_give_are_null():
    found = performance(Outcome.of(np.array([False])), np.array([0.2]), 0.5)
    assert found.sensitivity is found.auc is found.positive_predictive_value is None
    assert (found.calibration.slope, found.roc, found.specificity.estimate) == (None, (), 1)


@pytest.mark.parametrize(("hits", "rows"), [(0, 10), (3, 17), (40, 40)])
def test_wilson_intervals_match_scipy(hits, rows):
    found = wilson(hits / rows, rows)
    expected = binomtest(hits, rows).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(expected)


def test_the_logistic_baseline_is_scikit_learns_in_any_units():
    rng = np.random.default_rng(0)
    values = rng.normal(5, 2, (200, 3))
    outcome = values[:, 0] + rng.normal(size=200) > 5
    expected = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-10)).fit(values, outcome)
    rescaled = values * [1e300, 1, 1e-9]
    found = fit_logistic_baseline(rescaled, Outcome.of(outcome)).risks(rescaled)
    np.testing.assert_allclose(found, expected.predict_proba(values)[:, 1], atol=1e-4)


def test_a_weighted_rows_figures_are_those_of_its_copies():
    outcome, risks = scored(300, seed=0)
    copies = np.random.default_rng(0).integers(0, 4, 300) * np.where(outcome, 1, 3)
    found = performance(Outcome.of(outcome, copies / 7), risks, 0.3)
    expected = judged(outcome.repeat(copies), risks.repeat(copies), 0.3)

    def figures(one):
        calibration = one.calibration.slope, one.calibration.observed_less_expected
        shares = one.error, one.sensitivity, one.positive_predictive_value, one.rate
        benefits = [point.net_benefit for point in one.decision_curve]
        return [
            figure.estimate for figure in (*shares, one.auc, one.brier, *calibration)
        ] + benefits

    assert (found.weighted, expected.weighted) == (True, False)
    assert figures(found) == pytest.approx(figures(expected), abs=1e-6)
    assert found.auc.low < expected.auc.low
