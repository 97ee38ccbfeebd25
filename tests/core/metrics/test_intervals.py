"""Intervals against a bootstrap of patients, and where the rows show no variance."""

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from refclass import PersonalizedClassifier, RobustHalfspaceClassifier
from refclass.core.data.outcome import Outcome
from refclass.core.drift.comparison import difference, shortfalls
from refclass.core.metrics.held_out import Scored
from refclass.core.metrics.intervals import Z
from refclass.core.metrics.performance import performance

PATIENTS, VISITS = 150, 5


def visits(seed=0):
    """A patient's rows share an outcome, and have similar risks."""
    rng, owners = np.random.default_rng(seed), np.arange(PATIENTS).repeat(VISITS)
    log_odds = rng.normal(-0.5, 1.3, PATIENTS)
    outcome = (rng.random(PATIENTS) < expit(log_odds))[owners]
    risks = expit(log_odds[owners] + rng.normal(0, 0.4, len(owners)))
    return Scored(np.arange(len(owners)), Outcome.of(outcome, patients=owners), risks)


def width(figure):
    return figure.high - figure.low


@pytest.mark.slow
def test_grouped_intervals_are_as_wide_as_a_bootstrap_of_patients():
    scored, rng = visits(), np.random.default_rng(1)
    other = expit(logit(scored.risks) + rng.normal(0, 1, PATIENTS)[scored.outcome.patients])

    def figures(part):
        found, gaps = part.performance(0.4), difference(part, 0.4, other[part.rows], 0.4)
        calibration = found.calibration
        return [
            *(found.auc, found.error, found.sensitivity, found.specificity, found.brier),
            *(calibration.slope, calibration.observed_less_expected),
            *(gaps.auc, gaps.brier, gaps.error),
        ]

    draws = rng.integers(PATIENTS, size=(200, PATIENTS, 1)) * VISITS + np.arange(VISITS)
    resampled = [[one.estimate for one in figures(scored.take(rows.ravel()))] for rows in draws]
    expected = 2 * Z * np.std(resampled, axis=0)
    assert list(map(width, figures(scored))) == pytest.approx(expected, rel=0.2)


@pytest.mark.parametrize("learner", [PersonalizedClassifier, RobustHalfspaceClassifier])
def test_a_card_counts_patients_and_not_their_rows(learner):
    scored = visits()
    table = logit(scored.risks)[:, None]
    by_row, by_patient = (
        learner().fit(table, scored.outcome.positive, groups).card_
        for groups in (None, scored.outcome.patients)
    )
    assert (by_row.performance.patients, by_patient.performance.patients) == (None, PATIENTS)
    assert width(by_patient.performance.auc) > 1.8 * width(by_row.performance.auc)
    assert by_patient.baselines[0].performance.patients == PATIENTS


@pytest.mark.parametrize("learner", [PersonalizedClassifier, RobustHalfspaceClassifier])
def test_an_auc_of_one_has_a_wide_interval_and_a_warning(learner):
    outcome = np.arange(60) < 20
    table = 10.0 * outcome + np.random.default_rng(0).random(60)
    with pytest.warns(UserWarning, match="outcome"):
        model = learner().fit(table[:, None], outcome)
    auc = model.card_.performance.auc
    assert (auc.estimate, auc.low) == (1, pytest.approx(20 / (20 + Z**2)))
    assert "perfect_auc" in [warning.code for warning in model.warnings_]


def test_one_misplaced_pair_does_not_narrow_the_interval_of_a_perfect_auc():
    outcome, risks = np.arange(60) >= 40, np.linspace(0.1, 0.9, 60)
    perfect = performance(Outcome.of(outcome), risks, 0.5).auc
    risks[[39, 40]] = risks[[40, 39]]
    assert performance(Outcome.of(outcome), risks, 0.5).auc.low == pytest.approx(
        perfect.low, abs=0.02
    )


def test_thirty_patients_without_a_case_do_not_refute_a_risk_of_five_percent():
    found = performance(Outcome.of(np.zeros(30, bool)), np.full(30, 0.05), 0.5)
    bias = found.calibration.observed_less_expected
    assert bias.low < 0 < bias.high


def test_the_calibration_slope_is_that_of_an_unpenalised_logistic_fit():
    scored = visits()
    fit = LogisticRegression(C=1e12, tol=1e-10).fit(
        logit(scored.risks)[:, None], scored.outcome.positive
    )
    assert scored.performance(0.5).calibration.slope.estimate == pytest.approx(
        fit.coef_[0, 0], 1e-5
    )


@pytest.mark.parametrize(
    ("rows", "share", "shift", "said"),
    [
        (3000, 1, 0, []),
        (12, 0.7, 0, []),
        (3000, 1.5, 0, []),
        (3000, 1, 1, ["too low"]),
        (3000, 0.4, 0, ["AUC", "sensitivity", "too extreme"]),
    ],
)
def test_only_a_clear_shortfall_is_told(rows, share, shift, said):
    def figures(rows, share, shift):
        rng = np.random.default_rng(rows)
        log_odds = rng.normal(0, 2, rows)
        outcome = rng.random(rows) < expit(share * log_odds + shift)
        return performance(Outcome.of(outcome), expit(log_odds), 0.5)

    found = [one.message for one in shortfalls(figures(2000, 1, 0), figures(rows, share, shift))]
    assert len(found) == len(said)
    assert all(words in message for words, message in zip(said, found, strict=True))
