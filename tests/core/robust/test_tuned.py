"""The default method, on a table whose honest risks and poisoned rows are known."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from benchmarks.attacks import FIXED_ATTACKS, Adversary
from refclass.core.robust.fit import TrainingRows
from refclass.core.robust.tuned import TunedMethod
from refclass.core.screening.flags import CROWDED

SLOPES = np.array([2.0, -1.5, 1.0, 0.5, 0, 0, 0, 0])
UNITS = 10.0 ** np.arange(-3, 5)


def draw(rows, seed, intercept=-0.5):
    rng = np.random.default_rng(seed)
    standard = rng.normal(size=(rows, len(SLOPES)))
    risks = expit(standard @ SLOPES + intercept)
    return (standard + 5) * UNITS, rng.random(rows) < risks, risks


VALUES, OUTCOME, _ = draw(1000, seed=0)
NEW_VALUES, _, NEW_RISKS = draw(5000, seed=1)


def learn(values, outcome):
    gaps, directions = np.zeros(values.shape, bool), np.zeros(values.shape[1])
    rows = TrainingRows(values, gaps, outcome, np.ones(len(values)), directions)
    return TunedMethod(0.1, random_state=0).learn(rows)


def regret(log_odds):
    """The error beyond that of knowing each patient's true risk."""
    return np.mean(np.abs(2 * NEW_RISKS - 1) * ((log_odds >= 0) != (NEW_RISKS >= 0.5)))


def test_a_clean_table_loses_next_to_no_weight_and_gives_true_risks():
    fit = learn(VALUES, OUTCOME)
    assert fit.flags.weights.mean() > 0.98
    assert np.abs(expit(fit.log_odds(NEW_VALUES)) - NEW_RISKS).mean() < 0.04
    assert fit.duality_gap < 1e-4


def test_a_rare_outcomes_real_rows_are_not_taken_for_poison():
    values, outcome, _ = draw(2000, seed=2, intercept=-5.5)
    assert outcome.mean() < 0.06
    assert learn(values, outcome).flags.weights[outcome].mean() > 0.9


@pytest.mark.parametrize(
    "attack", ["far cluster", "copied record", "decoy column", "surest flips", "subgroup flips"]
)
def test_poison_that_misleads_logistic_regression_is_found_and_does_little_harm(attack):
    case = FIXED_ATTACKS[attack](Adversary(VALUES, OUTCOME, 100, np.random.default_rng(0)))
    fit = learn(case.values, case.outcome)
    plain = LogisticRegression().fit(case.values / UNITS - 5, case.outcome)
    ours = expit(fit.log_odds(NEW_VALUES))
    theirs = plain.predict_proba(NEW_VALUES / UNITS - 5)[:, 1]
    assert np.abs(ours - NEW_RISKS).mean() < np.abs(theirs - NEW_RISKS).mean() / 1.5
    assert regret(fit.log_odds(NEW_VALUES)) < 0.015
    assert roc_auc_score(case.is_poison, fit.flags.suspicion) > 0.9


@pytest.mark.parametrize("absurd", [1e300, -1.7e308])
def test_absurd_cells_neither_overflow_nor_change_the_other_rows_scaling(absurd):
    values = VALUES.copy()
    values[:20, 0], values[20:30] = absurd, absurd
    with np.errstate(over="raise", invalid="raise"):
        fit = learn(values, OUTCOME)
    without = learn(VALUES[30:], OUTCOME[30:])
    assert fit.flags.weights[:30].tolist() == [0] * 30
    assert fit.scale.centres.tolist() == without.scale.centres.tolist()
    assert fit.flags.scale.spreads.tolist() == without.flags.scale.spreads.tolist()
    assert fit.log_odds(NEW_VALUES) == pytest.approx(without.log_odds(NEW_VALUES), abs=0.05)


def test_units_change_no_risk():
    usual, converted = learn(VALUES, OUTCOME), learn(VALUES / UNITS * 7 + 100, OUTCOME)
    expected = usual.log_odds(NEW_VALUES)
    assert converted.log_odds(NEW_VALUES / UNITS * 7 + 100) == pytest.approx(expected, abs=1e-2)


def test_rows_that_are_alike_by_nature_are_no_crowd():
    rng = np.random.default_rng(0)
    flags = 1.0 * (rng.random((1000, 4)) < [0.5, 0.2, 0.1, 0.05])
    outcome = rng.random(1000) < expit(flags @ [2, 1, 1, 0] - 1.5)
    assert learn(flags, outcome).flags.weights.mean() > 0.95
    thrice = learn(np.tile(VALUES[:300], (3, 1)), np.tile(OUTCOME[:300], 3))
    assert np.mean(thrice.flags.losses[CROWDED] == 0) > 0.95


def test_real_exceptions_keep_the_risks_from_being_too_sure():
    def with_exceptions(rows, seed):
        rng = np.random.default_rng(seed)
        values = rng.normal(size=(rows, 4))
        return values, rng.random(rows) < 0.04 + 0.92 * expit(4 * values[:, :2].sum(axis=1))

    fit, (new, outcome) = learn(*with_exceptions(1000, 0)), with_exceptions(5000, 1)
    slope = LogisticRegression().fit(fit.log_odds(new)[:, None], outcome).coef_[0, 0]
    assert slope == pytest.approx(1, abs=0.2)
