import numpy as np
import pytest
from lifelines import KaplanMeierFitter
from sksurv.nonparametric import cumulative_incidence_competing_risks, kaplan_meier_estimator

from refclass.core.data.outcome import FollowUp, Horizon, Outcome
from refclass.core.metrics.censoring import (
    can_judge,
    censoring_curve,
    censoring_weights,
    incidence,
    rate,
    uncensored,
)
from refclass.core.metrics.intervals import Z, wilson


def followed(times, ends, horizon=5.0, weights=None, patients=None):
    follow_up = FollowUp(np.asarray(times, float), np.asarray(ends), Horizon(horizon))
    return Outcome.of(follow_up, weights, patients)


def tied(kinds=2, rows=2000):
    """Whole years, from 0 up, so that events tie with censoring and with the horizon."""
    random = np.random.default_rng(0)
    return random.integers(0, 10, rows), random.integers(0, kinds, rows)


def test_the_risk_and_its_interval_match_lifelines_kaplan_meier():
    times, ends = tied()
    fitted = KaplanMeierFitter().fit(times, ends)
    for time, found in enumerate(incidence(followed(times, ends), range(9))):
        assert found.estimate == pytest.approx(fitted.cumulative_density_.iloc[time, 0])
        bounds = sorted(fitted.confidence_interval_cumulative_density_.iloc[time])
        assert [found.low, found.high] == pytest.approx(bounds, abs=1e-3)


def test_with_a_competing_event_the_risk_and_its_error_match_scikit_survivals():
    times, ends = tied(kinds=3)
    _, risks, bounds = cumulative_incidence_competing_risks(ends, times, conf_type="log-log")
    found = incidence(followed(times, ends), range(9))
    assert [one.estimate for one in found] == pytest.approx(risks[1, :9])
    errors = (bounds[1, 1, :9] - bounds[1, 0, :9]) / (2 * Z)
    assert [(one.high - one.low) / (2 * Z) for one in found] == pytest.approx(errors, rel=0.02)


def test_the_censoring_curve_matches_scikit_survivals():
    times, ends = tied()
    steps, chances = kaplan_meier_estimator(ends == 1, times, reverse=True)
    assert censoring_curve(followed(times, ends)).at(steps) == pytest.approx(chances)


def test_a_weight_of_two_counts_as_the_row_twice():
    times, ends = tied(kinds=3, rows=200)
    weights = 1 + np.arange(200) % 3
    repeated = followed(times.repeat(weights), ends.repeat(weights))
    weighted = followed(times, ends, weights=weights.astype(float))
    assert rate(weighted).estimate == pytest.approx(rate(repeated).estimate)


def test_copies_of_a_patients_row_do_not_narrow_the_interval():
    times, ends = tied(rows=400)
    once = rate(followed(times, ends))
    copies = rate(followed(times.repeat(5), ends.repeat(5), patients=np.arange(400).repeat(5)))
    assert (copies.low, copies.high) == pytest.approx((once.low, once.high), abs=0.002)


@pytest.mark.parametrize("horizon", [0.5, 5, 9, 20])
def test_the_weighted_share_with_the_event_is_the_aalen_johansen_risk(horizon):
    outcome = followed(*tied(kinds=3), horizon)
    assert rate(uncensored(outcome)).estimate == pytest.approx(rate(outcome).estimate)


def test_with_nobody_censored_early_the_weights_are_one_and_the_interval_is_wilsons():
    outcome = followed([1] * 30 + [5] * 70, [1] * 30 + [0] * 70)
    assert (censoring_weights(outcome) == 1).all()
    assert vars(rate(outcome)) == pytest.approx(vars(wilson(0.3, 100)), abs=1e-3)


def test_beyond_all_follow_up_the_risk_may_be_anything_higher():
    outcome = followed([1] * 10 + [2] * 90, [1] * 10 + [0] * 90)
    assert (rate(outcome).estimate, rate(outcome).high) == pytest.approx((0.1, 1))
    assert not can_judge(outcome)
    assert can_judge(outcome.at(Horizon(2)))
