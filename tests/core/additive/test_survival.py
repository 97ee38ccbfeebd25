"""The risk from censored follow-up, against other libraries and against planted truth."""

import numpy as np
import pandas as pd
import pytest
from lifelines import LogLogisticAFTFitter
from scipy.special import expit
from sksurv.nonparametric import cumulative_incidence_competing_risks, kaplan_meier_estimator

from refclass.core.additive.learning import learn_risk
from refclass.core.additive.proportionality import check_proportional_odds
from refclass.core.data.cohort import Cohort
from refclass.core.data.features import learn_features
from refclass.core.data.outcome import FollowUp, Horizon, Outcome
from refclass.core.metrics.intervals import Z
from tests.planted_times import HORIZON, planted_times


def cohort_of(inputs, times, ends, weights=None, horizon=HORIZON):
    follow_up = FollowUp(np.asarray(times, float), np.asarray(ends, int), Horizon(horizon))
    return Cohort(
        *learn_features(inputs, {}), Outcome.of(follow_up, weights), "no", "yes", "status"
    )


def learnt(*table, **options):
    return learn_risk(cohort_of(*table, **options), sparsity=2, seed=0)


def risks(risk, inputs):
    return expit(risk.log_odds(risk.features.read_table(inputs)))


@pytest.fixture(scope="module")
def table():
    return planted_times("proportional odds", 3000, seed=0, width=4)


@pytest.fixture(scope="module")
def risk(table):
    return learnt(table.inputs, table.times, table.ends)


@pytest.mark.filterwarnings("ignore:Starting with pandas version 4")  # lifelines' own calls
def test_the_risks_are_those_of_lifelines_log_logistic_model(table, risk):
    frame = table.inputs.assign(time=table.times, had=table.ends)
    oracle = LogLogisticAFTFitter().fit(frame, "time", "had")
    expected = 1 - oracle.predict_survival_function(table.inputs, risk.times).to_numpy().T
    found = expit(risk.over_time(table.inputs.to_numpy())[0])
    assert np.abs(found - expected).mean(axis=0).max() < 0.02


@pytest.mark.parametrize("kind", ["proportional hazards", "competing events", "fading effect"])
def test_the_risk_and_its_interval_find_the_truth_where_odds_are_not_proportional(kind):
    train, new = planted_times(kind, 4000, seed=0, width=4), planted_times(kind, 500, 1, width=4)
    found = learnt(train.inputs, train.times, train.ends).breakdown(new.inputs.to_numpy())
    low, high = expit(found.log_odds + np.outer([-Z, Z], np.sqrt(found.variance)))
    assert np.abs(expit(found.log_odds) - new.risks).mean() < 0.035
    assert np.mean((low <= new.risks) & (new.risks <= high)) >= 0.9
    assert np.mean(high - low) < 0.18


def test_with_tied_times_and_times_of_zero_the_baseline_is_kaplan_and_meiers(table):
    times, flat = np.floor(table.times), pd.DataFrame({"ward": ["a"] * 3000})
    at, free = kaplan_meier_estimator(table.ends == 1, times)
    risk = learnt(flat, times, table.ends)
    assert at[0] == 0
    assert expit(risk.timing.baseline(at[:8])) == pytest.approx(1 - free[:8], abs=0.005)


def test_with_a_competing_event_the_baseline_is_aalen_and_johansens():
    table, flat = planted_times("competing events", 3000, seed=0), pd.DataFrame({"w": [1.0] * 3000})
    times = table.times.round(1)
    at, incidences = cumulative_incidence_competing_risks(table.ends, times)
    found = expit(learnt(flat, times, table.ends).timing.baseline(at[at <= 8]))
    assert found == pytest.approx(incidences[1, at <= 8], abs=0.01)


def test_a_weight_counts_as_repeating_the_row_in_any_order():
    table, weights = planted_times("competing events", 400, seed=0, width=3), np.arange(400) % 3
    rows = np.random.default_rng(0).permutation(np.arange(400).repeat(weights))
    weighted = learnt(table.inputs, table.times, table.ends, weights.astype(float))
    repeated = learnt(table.inputs.iloc[rows], table.times[rows], table.ends[rows])
    np.testing.assert_allclose(risks(weighted, table.inputs), risks(repeated, table.inputs))


def test_the_unit_of_time_changes_no_risk(table, risk):
    in_days = learnt(table.inputs, table.times * 365, table.ends, horizon=HORIZON * 365)
    np.testing.assert_allclose(risks(in_days, table.inputs), risks(risk, table.inputs), atol=1e-4)


def test_if_every_event_has_one_time_the_risk_is_that_of_a_yes_or_no_table(table):
    had = np.random.default_rng(0).random(3000) < table.risks
    plain = Cohort(*learn_features(table.inputs, {}), Outcome.of(had), "no", "yes", "status")
    found = risks(learnt(table.inputs, np.where(had, 2, 6), had), table.inputs)
    assert found == pytest.approx(risks(learn_risk(plain, 2, 0), table.inputs), abs=0.01)


def test_the_year_of_entry_earns_no_points_though_it_tells_who_left_early(table):
    closed = np.random.default_rng(5).uniform(0, 7, 3000)
    closed = np.where(table.ends == 0, np.minimum(closed, table.times), closed)
    inputs = table.inputs.assign(entered=(2020 - closed).round())
    risk = learnt(inputs, np.minimum(table.times, closed), table.ends * (table.times < closed))
    assert risk.importances[-1] < 0.02


def test_another_horizon_gives_that_point_of_the_curve(table, risk):
    cells = table.inputs.to_numpy()[:50]
    log_odds, variance = risk.over_time(cells)
    assert (np.diff(log_odds) > 0).all()
    for place, time in enumerate(risk.times):
        moved = risk.at(Horizon(time)).breakdown(cells)
        np.testing.assert_allclose(moved.log_odds, log_odds[:, place])
        np.testing.assert_allclose(moved.variance, variance[:, place], rtol=1e-4)


def test_a_table_too_large_to_fit_whole_is_sampled_without_bias(table, risk, monkeypatch):
    monkeypatch.setattr("refclass.core.additive.learning.MOST_CELLS", 0)
    monkeypatch.setattr("refclass.core.additive.learning.LEAST_ROWS", 1200)
    found = risks(learnt(table.inputs, table.times, table.ends), table.inputs)
    assert found.mean() == pytest.approx(risks(risk, table.inputs).mean(), abs=0.015)


def warning_on(kind, rows, seed):
    table = planted_times(kind, rows, seed, width=4)
    cohort = cohort_of(table.inputs, table.times, table.ends)
    return check_proportional_odds(learn_risk(cohort, 2, 0), cohort)


def test_an_effect_that_fades_is_named():
    warning = warning_on("fading effect", 3000, seed=0)
    assert (warning.code, warning.feature) == ("odds_not_proportional", "lab_0")
    assert "fades" in warning.message


@pytest.mark.parametrize("kind", ["proportional odds", "competing events"])
def test_steady_effects_earn_no_warning(kind):
    assert not any(warning_on(kind, 1000, seed) for seed in range(8))
