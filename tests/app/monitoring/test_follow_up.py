import numpy as np
import pytest

from refclass.app.monitoring.follow_up import follow
from refclass.app.store.outcomes import UNKNOWN, Encounters
from refclass.core.data.outcome import CENSORED, EVENT, Horizon
from refclass.core.metrics.censoring import rate

TODAY, HORIZON = 20_000, Horizon(100, "days")
AGES = np.arange(4000) // 20
EVENTS = np.random.default_rng(0).exponential(200, 4000)
TRUTH = (EVENTS <= 100).mean()


def ward(has_event, is_cleared, horizon=HORIZON):
    """Return what is known of 200 days' patients, of whom the feed has reported these."""
    ends = np.select([has_event, is_cleared], [EVENT, CENSORED], UNKNOWN)
    times = np.select([has_event, is_cleared], [EVENTS, 100], np.nan)
    return follow(Encounters(TODAY - AGES, np.zeros(4000), ends, times), horizon, TODAY)


def observed(followed):
    return rate(followed.take(followed.complete).outcome).estimate


@pytest.mark.parametrize("horizon", [HORIZON, Horizon(100), None])
def test_events_that_are_reported_at_once_do_not_raise_the_rate(horizon):
    followed = ward(np.minimum(AGES, 100) >= EVENTS, AGES >= 100, horizon)
    assert observed(followed) == pytest.approx(TRUTH, abs=0.02)


def test_an_answer_whose_horizon_has_not_passed_is_censored_at_its_age():
    followed = ward(np.minimum(AGES, 100) >= EVENTS, AGES >= 100)
    early = ~followed.outcome.known
    assert early.sum() > 1400
    assert (followed.outcome.follow_up.times[early] == TODAY - followed.days[early]).all()


def test_answers_of_which_nothing_is_reported_yet_do_not_lower_the_rate():
    followed = ward((EVENTS <= 100) & (AGES >= 100), AGES >= 100)
    assert len(followed.risks) == 2000
    assert observed(followed) == pytest.approx(TRUTH, abs=0.02)


@pytest.mark.parametrize("horizon", [Horizon(100), None])
def test_the_cases_alone_are_never_complete(horizon):
    assert not ward(EVENTS <= 100, AGES < 0, horizon).complete.any()
    assert not ward(AGES < 10, AGES < 0, horizon).complete.any()
