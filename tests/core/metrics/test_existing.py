import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from refclass.core.data.outcome import Outcome
from refclass.core.metrics.existing import ScoreColumn, compare
from tests.core.metrics.test_censored_figures import cohort

random = np.random.default_rng(0)
LOG_ODDS = random.normal(-1, 1.5, 1500)
SICK = random.random(1500) < expit(LOG_ODDS)
POINTS = (LOG_ODDS + random.normal(0, 2, 1500)).round() + 10


def compared(values, risks=None):
    risks = expit(LOG_ODDS) if risks is None else risks
    return compare(Outcome.of(SICK), risks, ScoreColumn("ward score", values))


def benefits(curve):
    return np.array([point.net_benefit for point in curve])


def test_both_aucs_are_from_the_rows_that_have_a_score():
    given = np.arange(1500) % 3 > 0
    found = compared(np.where(given, POINTS, np.nan))
    score, model = (roc_auc_score(SICK[given], own[given]) for own in (POINTS, LOG_ODDS))
    assert (found.rows, found.blank, found.better) == (1000, 500, "model")
    assert (found.auc.estimate, found.model_auc.estimate) == pytest.approx((score, model))
    assert found.difference.estimate == pytest.approx(model - score)
    assert found.verdict.startswith("The model ranks patients better than 'ward score'")


def test_a_score_for_which_lower_is_worse_does_as_well_as_its_mirror():
    rising, falling = compared(POINTS), compared(30 - POINTS)
    assert (rising.lower_is_worse, falling.lower_is_worse) == (False, True)
    assert vars(falling.difference) == pytest.approx(vars(rising.difference))
    assert benefits(falling.decision_curve) == pytest.approx(benefits(rising.decision_curve))


@pytest.mark.parametrize("score", [expit(LOG_ODDS), np.append(999, 3 * LOG_ODDS[1:])])
def test_a_score_that_is_the_model_on_another_scale_is_no_better_and_no_worse(score):
    found = compared(score)
    assert found.better is None
    assert found.verdict.startswith("Neither")
    assert benefits(found.decision_curve)[:60] == pytest.approx(
        benefits(found.model_decision_curve)[:60], abs=0.01
    )


@pytest.mark.parametrize("score", [LOG_ODDS, SICK.astype(float)])
def test_a_better_score_is_said_to_be_better(score):
    assert compared(score, expit(POINTS - 10)).better == "score"


def test_a_constant_score_ranks_as_a_coin_does():
    assert compared(np.ones(1500)).auc.estimate == pytest.approx(0.5)


@pytest.mark.parametrize("given", [SICK, np.zeros(1500, bool)])
def test_a_score_that_one_outcome_lacks_is_not_compared(given):
    found = compared(np.where(given, POINTS, np.nan))
    assert (found.auc, found.better, found.decision_curve) == (None, None, ())


def test_with_censoring_a_scores_auc_is_the_one_that_whole_follow_up_gives():
    outcome, risks, whole = cohort(6000)
    score = (4 * risks + np.random.default_rng(1).normal(size=6000)).round()
    found = compare(outcome, risks, ScoreColumn("stage", score))
    assert found.auc.estimate == pytest.approx(roc_auc_score(whole.positive, score), abs=0.012)
