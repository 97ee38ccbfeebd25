"""The likelihood of censored follow-up under proportional odds (Royston and Parmar, 2002).

    logit P(event by t) = z(t) = baseline(t) + Σ points

An event at t is taken to fall after the event time before it, s, so tied times and times of zero
are exact, as in ordinal regression (McCullagh, 1980). Its chance is

    σ(z(t)) − σ(z(s)) = σ(z(t)) × (1 − σ(z(s))) × (1 − exp(baseline(s) − baseline(t)))

and that of a row censored at c is 1 − σ(z(c)). So the fit is a logistic regression on up to two
*sightings* of each row, with a last factor that has only the baseline in it.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from scipy.special import chdtrc, logit

from refclass.core.additive.basis import Basis
from refclass.core.additive.evidence import Posterior, fit_by_evidence
from refclass.core.additive.timing import Timing, learn_knots, ramps
from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.outcome import CENSORED, COMPETING, EVENT, Outcome
from refclass.core.linear.logistic import LogLoss, Ridge, softplus
from refclass.core.linear.newton import scores_of
from refclass.core.metrics.censoring import censoring_curve

COPY_QUANTILES = np.array([1, 3, 5]) / 6  # the middles of thirds
CALENDAR = 0.5  # a column that explains this share of the censoring times' variance is a calendar
LEAST_CENSORED = 30  # among fewer, chance alone could explain as much
CLEAR = 0.01  # the p-value that a calendar's effect must reach
# The standard error of a patient's points, as a share of them, that no number of rows removes. If
# hazards are proportional and odds are not, intervals without it hold as few as 71% of true risks.
SCALE_ERROR = 0.2


@dataclass(frozen=True)
class Sightings:
    """Times at which a row was known to have had the event, or to be free of it."""

    rows: Ints
    """(n_sightings,)"""
    places: Ints
    """(n_sightings,): the last of `event_times` that each reached."""
    loss: LogLoss
    """Its targets say whether the event had come."""
    event_times: Floats
    """Distinct and rising."""
    events: Floats
    """The weight of the events at each."""

    @classmethod
    def of(cls, outcome: Outcome) -> Self:
        """outcome: has follow-up, and every row has weight."""
        assert outcome.follow_up is not None
        had = np.flatnonzero(outcome.follow_up.ends == EVENT)
        event_times, at = np.unique(outcome.follow_up.times[had], return_inverse=True)
        event_times = event_times if len(had) else np.zeros(1)
        free, until, shares = _last_seen_free(outcome)
        places = np.concatenate([at, at - 1, event_times.searchsorted(until, "right") - 1])
        rows, kept = np.concatenate([had, had, free]), places >= 0
        weights = outcome.weights[rows] * np.append(np.ones(2 * len(had)), shares)
        loss = LogLoss((np.arange(len(rows)) < len(had))[kept], weights[kept])
        events = np.bincount(at, outcome.weights[had], 1).astype(float)
        return cls(rows[kept], places[kept], loss, event_times, events)


@dataclass(frozen=True)
class RisingBaseline:
    """A ridge, plus the likelihood's last factor: −Σ events × log(1 − exp(−the baseline's step)).

    That is infinite unless the baseline rises. Its rise over each piece is a coefficient, and these
    come last but for the intercept.
    """

    ridge: Ridge
    shares: Floats
    """(n_event_times − 1, n_pieces): how much of each piece lies between two event times."""
    events: Floats
    """(n_event_times − 1,): at the later of the two."""

    def value(self, coefficients: Floats) -> float:
        steps = self.shares @ coefficients[self._rises]
        if (steps <= 0).any():
            return np.inf
        return self.ridge.value(coefficients) - float(self.events @ np.log(-np.expm1(-steps)))

    def minimise(self, hessian: Floats, gradient: Floats, here: Floats) -> Floats:
        gradient = gradient.copy()
        gradient[self._rises] -= (self.events * self._odds(here)) @ self.shares
        return self.ridge.minimise(self._with_own(hessian, here), gradient, here)

    def covariance(self, hessian: Floats, here: Floats) -> Floats:
        return self.ridge.covariance(self._with_own(hessian, here))

    @property
    def _rises(self) -> slice:
        return slice(-1 - self.shares.shape[1], -1)

    def _odds(self, here: Floats) -> Floats:
        """1 / (exp(step) − 1), which is the slope of log(1 − exp(−step))."""
        steps = self.shares @ here[self._rises]
        return np.exp(-steps) / -np.expm1(-steps)

    def _with_own(self, hessian: Floats, here: Floats) -> Floats:
        odds, total = self._odds(here), hessian.copy()
        curvatures = self.events * odds * (1 + odds)
        total[self._rises, self._rises] += (self.shares.T * curvatures) @ self.shares
        return total


def fit_follow_up(
    design: Floats, basis: Basis, outcome: Outcome, nonnegative: Bools, latest: float
) -> tuple[Posterior, LogLoss, Timing]:
    """Return the fit at the horizon, each row's chance of the event by then, and the baseline.

    Proportional odds borrow strength from all times, but miss an effect that fades or grows. So a
    logistic regression also learns from those chances, which are 0 or 1 unless the row left early,
    and the two are averaged. Their disagreement adds to the covariance (Buckland et al., 1997).

    design: (n_rows, n_functions). Functions that must go unused are set to 0 in it.
    latest: as in `Timing`.
    """
    assert outcome.follow_up is not None
    horizon, width = outcome.follow_up.horizon, design.shape[1]
    knots, joint = _fit_proportional_odds(design, basis, outcome, nonnegative)
    if (unproven := _unproven_calendar(design, basis, outcome, joint)).any():
        design[:, unproven] = 0
        knots, joint = _fit_proportional_odds(design, basis, outcome, nonnegative)
        joint.covariance[np.flatnonzero(unproven)] = joint.covariance[:, :width][:, unproven] = 0
    timing = Timing(horizon, knots, joint.coefficients[width:], joint.covariance[width:], latest)
    odds = np.append(joint.coefficients[:width], timing.baseline([horizon.time]))

    free, until, shares = _last_seen_free(outcome)
    log_odds = scores_of(design, odds)[free]
    on_leaving = log_odds + timing.baseline(np.minimum(until, horizon.time)) - odds[-1]
    later = -np.expm1(softplus(on_leaving) - softplus(log_odds)) * (until < horizon.time)
    chances = outcome.positive + np.bincount(free, shares * later, len(outcome))
    loss = LogLoss(chances.astype(np.float32), outcome.weights)
    half = (fit_by_evidence(design, basis, loss, nonnegative, odds).coefficients - odds) / 2

    shift, scale = np.pad(half, (0, len(knots) - 1), "edge"), np.pad(odds[:-1], (0, len(knots)))
    covariance = joint.covariance + np.outer(shift, shift) + SCALE_ERROR**2 * np.outer(scale, scale)
    timing = replace(timing, levels=timing.levels + half[-1], covariance=covariance[width:].copy())
    at_horizon = covariance[: width + 1, : width + 1].copy()
    at_horizon[-1] = at_horizon[:, -1] = timing.covariances([horizon.time])[0]
    return Posterior(odds + half, at_horizon), loss, timing


def _fit_proportional_odds(
    design: Floats, basis: Basis, outcome: Outcome, nonnegative: Bools
) -> tuple[Floats, Posterior]:
    """Return the knots, and the posterior of the coefficients and then the knots' levels."""
    seen, width = Sightings.of(outcome), design.shape[1]
    knots = learn_knots(seen.event_times, seen.events)
    through = ramps(knots, seen.event_times)
    # The intercept is the baseline at the last knot, where its ridge matters least.
    rows = np.hstack([design[seen.rows], (through - 1).astype(design.dtype)[seen.places]])
    by_knot = seen.events.cumsum()[seen.event_times.searchsorted(knots)]
    floor = 1e-9 * outcome.weights.sum() * np.arange(1, len(knots) + 1)
    crude = logit((by_knot + floor) / (1.01 * outcome.weights.sum()))
    start = np.concatenate([np.zeros(width), np.diff(crude), crude[-1:]])
    prior = partial(RisingBaseline, shares=np.diff(through, axis=0), events=seen.events[1:])
    found = fit_by_evidence(rows, basis, seen.loss, nonnegative, start, prior)
    to_levels = np.eye(len(start))
    to_levels[width:, width:] = np.column_stack([ramps(knots, knots) - 1, np.ones(len(knots))])
    covariance = to_levels @ found.covariance @ to_levels.T
    return knots, Posterior(to_levels @ found.coefficients, covariance)


def _unproven_calendar(design: Floats, basis: Basis, outcome: Outcome, fit: Posterior) -> Bools:
    """Return the functions of columns that tell when follow-up ended, and have no clear effect.

    Such a column is the year of entry. Late entrants were never seen at the horizon, so chance in
    their first months would set the risk of every new patient. Its effect must pass Wald's test.
    """
    assert outcome.follow_up is not None
    left, unproven = outcome.follow_up.ends == CENSORED, np.zeros(design.shape[1], bool)
    if outcome.known.all() or outcome.weights[left].sum() < LEAST_CENSORED:
        return unproven
    weights = outcome.weights[left] / outcome.weights[left].sum()
    times = outcome.follow_up.times[left] / (outcome.follow_up.times[left].max() or 1)
    times, rows = times - weights @ times, design[left] - weights @ design[left]
    telling = ((weights * times) @ rows) ** 2 > CALENDAR * (weights @ times**2) * (
        weights @ rows**2
    ) + 1e-12
    for column in np.unique(basis.columns[telling]):
        own = np.flatnonzero(basis.columns == column)
        effect = fit.coefficients[own]
        wald = effect @ np.linalg.solve(fit.covariance[np.ix_(own, own)], effect)
        unproven[own] = chdtrc(len(own), wald) > CLEAR
    return unproven


def _last_seen_free(outcome: Outcome) -> tuple[Ints, Floats, Floats]:
    """Return the rows with no event, until when each is known to be free of it, and its share.

    A row with a competing event stays free until it would have been censored (Fine and Gray, 1999).
    It comes three times, at quantiles of the censoring curve beyond its own time.
    """
    assert outcome.follow_up is not None
    times, ends, copies = outcome.follow_up.times, outcome.follow_up.ends, len(COPY_QUANTILES)
    left, competing = np.flatnonzero(ends == CENSORED), np.flatnonzero(ends == COMPETING)
    curve = censoring_curve(outcome)
    wanted = curve.before(times[competing])[:, None] * COPY_QUANTILES
    unseen = np.append(curve.times, np.inf)[np.searchsorted(-curve.chances, -wanted)]
    rows = np.append(left, competing.repeat(copies))
    return rows, np.append(times[left], unseen), np.where(ends[rows] == COMPETING, 1 / copies, 1)
