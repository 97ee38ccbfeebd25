"""The baseline log odds as a function of time: rising, and piecewise linear in log time."""

import math
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from refclass.core.data.arrays import Floats
from refclass.core.data.outcome import Horizon, Outcome
from refclass.core.metrics.censoring import LEAST_FOLLOWED

MOST_PIECES = 12  # with half as many, the mean risk at a late horizon can be a point off
EVENTS_A_PIECE = 15
LEAST_TIMES = 8  # on a patient's curve


@dataclass(frozen=True)
class Timing:
    horizon: Horizon
    knots: Floats
    """(n_knots,): times, from the first event's to the last's."""
    levels: Floats
    """(n_knots,): the baseline at each."""
    covariance: Floats
    """(n_knots, n_functions + n_knots): of the levels, with the coefficients and themselves."""
    latest: float
    """The longest horizon that the table could vouch for."""

    def baseline(self, times: ArrayLike) -> Floats:
        """Return the log odds of a patient with no points, (n_times,).

        Before the first event the odds are in proportion to time. After the last they stay level.
        """
        first = self.knots[0]
        with np.errstate(divide="ignore"):
            early = np.log(np.clip(times, 0, first) / first) if first else 0.0
        return np.vecdot(self._interpolation(times), self.levels) + early

    def shifts(self, times: ArrayLike) -> Floats:
        """Return what each time adds to the log odds at the horizon, (n_times,)."""
        return self.baseline(times) - self.baseline([self.horizon.time])

    def covariances(self, times: ArrayLike) -> Floats:
        """Return each time's last row of `Additive.covariance`, (n_times, n_functions + 1)."""
        shares, width = self._interpolation(times), -len(self.knots)
        rows = np.vecmat(shares, self.covariance)
        return np.column_stack([rows[:, :width], np.vecdot(rows[:, width:], shares)])

    @cached_property
    def times(self) -> Floats:
        """Round times up to twice the horizon, and the horizon itself. None is a patient's own."""
        end = min(2 * self.horizon.time, self.latest)
        power = math.floor(math.log10(end / LEAST_TIMES))
        step = max(size for size in (1, 2, 5) if size * 10.0**power <= end / LEAST_TIMES * 1.0001)
        multiples = range(step, int(end / 10.0**power * 1.0001) + 1, step)
        return np.union1d([float(f"{one}e{power}") for one in multiples], self.horizon.time)

    def _interpolation(self, times: ArrayLike) -> Floats:
        """Return each knot's share in the baseline at each time, (n_times, n_knots)."""
        return -np.diff(ramps(self.knots, times), axis=1, prepend=1, append=0)


def learn_knots(event_times: Floats, events: Floats) -> Floats:
    """Return quantiles of the event times, the first and the last included. events: at each."""
    pieces = int(np.clip(events.sum() // EVENTS_A_PIECE, 1, MOST_PIECES))
    places = np.searchsorted(events.cumsum(), events.sum() * (np.arange(pieces) / pieces + 1e-12))
    return np.union1d(event_times[places], event_times[[0, -1]])


def ramps(knots: Floats, times: ArrayLike) -> Floats:
    """Return how far each time is through each piece, from 0 to 1, (n_times, n_knots − 1).

    That is by log(time), or by log(time + the second knot) if the first is 0.
    """
    shift = 0.0 if knots[0] else np.append(knots, 1)[1]
    within = np.clip(np.asarray(times, float)[:, None], knots[:-1], knots[1:])
    starts = knots[:-1] + shift
    return np.log1p((within - knots[:-1]) / starts) / np.log1p(np.diff(knots) / starts)


def latest_horizon(outcome: Outcome) -> float:
    """Return `Timing.latest`, rounded down so that it is no patient's time."""
    outcome = outcome.take(outcome.weights > 0)
    assert outcome.follow_up is not None
    followed = np.zeros(outcome.n_patients)
    np.maximum.at(followed, outcome.patient_codes, outcome.follow_up.times)
    last = float(np.sort(followed)[-LEAST_FOLLOWED:][0])
    rounded = float(Context(3, ROUND_FLOOR).create_decimal(repr(last)))
    return max(rounded, outcome.follow_up.horizon.time)
