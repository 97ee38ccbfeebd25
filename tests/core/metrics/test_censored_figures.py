"""The figures at a horizon, against other libraries with tied times, and a planted truth."""

import numpy as np
import pandas as pd
import pytest
from dcurves import dca
from lifelines import KaplanMeierFitter
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix
from sksurv import metrics
from sksurv.nonparametric import CensoringDistributionEstimator
from sksurv.util import Surv

from refclass.core.data.outcome import COMPETING, EVENT, FollowUp, Horizon, Outcome
from refclass.core.metrics.censoring import censoring_curve, rate
from refclass.core.metrics.discrimination import c_index
from refclass.core.metrics.performance import performance

HORIZON = 5


def cohort(rows, seed=0, leaving=0.0, competing=1e-9):
    """Return the outcome in whole years, the true risks, and the outcome had nobody left."""
    random = np.random.default_rng(seed)
    score = random.normal(size=rows).round(1)
    hazard = 0.3 * expit(1.5 * score - 0.7)
    hazards = np.array([hazard, np.full(rows, competing), 0.12 * np.exp(leaving * score)])
    times = np.ceil(random.exponential(1 / hazards))
    risks = hazard / (hazard + competing) * -np.expm1(-HORIZON * (hazard + competing))
    seen, whole = (
        Outcome.of(FollowUp(own.min(axis=0), (own.argmin(axis=0) + 1) % 3, Horizon(HORIZON)))
        for own in (times, times[:2])
    )
    return seen, risks, whole


@pytest.fixture(scope="module")
def tied():
    outcome, risks, _ = cohort(600)
    figures = performance(outcome, risks, 0.4)
    assert not figures.follow_up.censoring_depends_on_risk
    return outcome.follow_up.times, outcome.follow_up.ends == EVENT, risks, figures


def for_sksurv(times, events):
    """It reads G after a tie's censoring, so it is told that the censoring came a moment later."""
    y = Surv.from_arrays(events, np.where(events & (times <= HORIZON), times, times + 0.1))
    y["event"] &= times <= HORIZON
    y["time"][times > HORIZON] = HORIZON + 1
    return y


def test_auc_brier_score_and_c_index_match_scikit_survivals(tied):
    times, events, risks, figures = tied
    y = for_sksurv(times, events)
    auc = metrics.cumulative_dynamic_auc(y, y, risks, [HORIZON])[0][0]
    assert figures.auc.estimate == pytest.approx(auc)
    brier = metrics.brier_score(y, y, 1 - risks, [HORIZON])[1][0]
    assert figures.brier.estimate == pytest.approx(brier)
    uno = metrics.concordance_index_ipcw(y, y, risks, tau=HORIZON + 0.05)[0]
    assert figures.follow_up.c_index.estimate == pytest.approx(uno)


def test_the_figures_at_a_threshold_and_the_slope_are_those_by_scikit_survivals_weights(tied):
    times, events, risks, figures = tied
    y, flagged = for_sksurv(times, events), risks >= 0.4
    cases, followed = y["event"], CensoringDistributionEstimator().fit(y)
    beyond = (y["time"] > HORIZON) / followed.predict_proba(np.array([HORIZON]))
    weights = np.where(cases, followed.predict_ipcw(y), beyond)
    table = confusion_matrix(cases, flagged, sample_weight=weights)
    found = figures.specificity, figures.sensitivity
    assert [one.estimate for one in found] == pytest.approx(table.diagonal() / table.sum(axis=1))
    found = figures.negative_predictive_value, figures.positive_predictive_value
    assert [one.estimate for one in found] == pytest.approx(table.diagonal() / table.sum(axis=0))
    error = metrics.brier_score(y, y, 1.0 - flagged, [HORIZON])[1][0]
    assert figures.error.estimate == pytest.approx(error)
    line = LogisticRegression(C=np.inf, tol=1e-10).fit(logit(risks)[:, None], cases, weights)
    assert figures.calibration.slope.estimate == pytest.approx(line.coef_.item(), abs=1e-4)


def test_observed_risks_match_lifelines_in_all_and_in_each_bin(tied):
    times, events, risks, figures = tied

    def observed(rows):
        return 1 - KaplanMeierFitter().fit(times[rows], events[rows]).predict(HORIZON)

    order, bins = np.argsort(risks), figures.calibration.bins
    bias = figures.calibration.observed_less_expected.estimate
    assert bias == pytest.approx(observed(order) - risks.mean())
    parts = np.split(order, np.cumsum([one.rows for one in bins])[:-1])
    assert [one.observed.estimate for one in bins] == pytest.approx(list(map(observed, parts)))


def test_follow_up_and_numbers_at_risk_match_lifelines(tied):
    times, events, _, figures = tied
    fitted = KaplanMeierFitter().fit(times, events)
    table, found = fitted.event_table.loc[:HORIZON], figures.follow_up
    assert [one.at_risk for one in found.at_risk] == table["at_risk"].tolist()
    assert [one.events for one in found.at_risk] == table["observed"].cumsum().tolist()
    assert figures.rate.estimate == pytest.approx(1 - fitted.predict(HORIZON))
    reverse = KaplanMeierFitter().fit(times - 0.1 * events, ~events)
    assert found.median_follow_up == reverse.median_survival_time_
    assert (found.events, found.censored) == (events.sum(), table["censored"][:HORIZON].sum())


def test_net_benefits_agree_with_dcurves(tied):
    times, events, risks, figures = tied
    curve = pd.DataFrame(figures.decision_curve).iloc[9:60:10]
    table = pd.DataFrame({"event": events.astype(int), "years": times, "risk": risks})
    thresholds = curve["threshold"].tolist()
    found = dca(table, "event", ["risk"], thresholds, time=HORIZON, time_to_outcome_col="years")
    own, everyone = (found[found["model"] == name]["net_benefit"] for name in ("risk", "all"))
    np.testing.assert_allclose(curve["treat_all"], everyone, atol=1e-9)
    # It fits a Kaplan–Meier curve to those who are flagged, which differs from weights by chance.
    np.testing.assert_allclose(curve["net_benefit"], own, atol=0.015)


def test_with_a_competing_event_the_c_index_is_that_of_a_loop_over_pairs():
    outcome, risks, _ = cohort(80, competing=0.1)
    outcome = outcome.with_weights(1.0 + np.arange(80) % 3)
    times, ends, weights = outcome.follow_up.times, outcome.follow_up.ends, outcome.weights
    chance, pairs = censoring_curve(outcome).before(times), []
    for i in np.flatnonzero(outcome.positive):
        for j in range(80):
            outlasted = times[j] > times[i] or (times[j] == times[i] and ends[j] != EVENT)
            if outlasted or ends[j] == COMPETING:
                weight = weights[i] * weights[j] / chance[i] / chance[i if outlasted else j]
                pairs.append(((1 + np.sign(risks[i] - risks[j])) / 2, weight))
    in_order, weight = np.transpose(pairs)
    assert c_index(outcome, risks).estimate == pytest.approx(np.average(in_order, weights=weight))


def test_when_the_sickest_leave_first_the_figures_are_still_the_whole_cohorts():
    outcome, risks, whole = cohort(20_000, leaving=0.7)
    found, truth = performance(outcome, risks, 0.4), performance(whole, risks, 0.4)
    assert found.follow_up.censoring_depends_on_risk
    assert rate(outcome).estimate < truth.rate.estimate - 0.02
    for figure in ("rate", "auc", "brier", "sensitivity", "specificity"):
        expected = getattr(truth, figure).estimate
        assert getattr(found, figure).estimate == pytest.approx(expected, abs=0.012), figure


@pytest.mark.parametrize("ends", [[0, 0, 0], [1, 1, 1], [2, 2, 0], [1, 0, 0]])
def test_rows_that_nobody_follows_to_the_horizon_still_give_figures(ends):
    outcome = Outcome.of(FollowUp(np.array([0.0, 1, 1]), np.array(ends), Horizon(HORIZON)))
    found = performance(outcome, np.array([0.5, 0.2, 0.1]), 0.4)
    assert found.rate.estimate == pytest.approx(ends.count(EVENT) / 3)
