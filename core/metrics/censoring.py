"""Risks from follow-up that may end before the outcome is known.

At a tied time, events come first: a row censored at t was still at risk at t.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc

from refclass.core.data.arrays import Floats, Ints
from refclass.core.data.outcome import CENSORED, COMPETING, EVENT, FollowUp, Outcome
from refclass.core.metrics.intervals import Estimate, share_from, share_of

LEAST_FOLLOWED = 10  # patients still at risk at the horizon, for whom all the others are weighed
MOST_STRATA = 10  # tenths of risk leave about 5% of the bias that one curve for all would have
DEPENDENCE_CHANCE = 0.05  # strata that were not needed cost little, so the test is a lenient one


@dataclass(frozen=True)
class StepCurve:
    """A chance that starts at 1, and steps down at `times`."""

    times: Floats
    """(n_steps,), rising."""
    chances: Floats
    """(n_steps,): from each time on."""

    def at(self, times: ArrayLike) -> Floats:
        return np.append(1.0, self.chances)[np.searchsorted(self.times, times, "right")]

    def before(self, times: ArrayLike) -> Floats:
        return np.append(1.0, self.chances)[np.searchsorted(self.times, times, "left")]


@dataclass(frozen=True)
class LifeTable:
    """The weight of the rows that ended in each way, at each distinct time."""

    times: Floats
    """(n_times,), rising."""
    places: Ints
    """(n_rows,): each row's place in `times`."""
    ended: Floats
    """(3, n_times), by `CENSORED`, `EVENT` and `COMPETING`."""

    @classmethod
    def of(cls, follow_up: FollowUp, weights: Floats) -> Self:
        times, places = np.unique(follow_up.times, return_inverse=True)
        cells = follow_up.ends.astype(np.intp) * len(times) + places
        ended = np.bincount(cells, weights, 3 * len(times)).astype(float)
        return cls(times, places, ended.reshape(3, -1))

    @property
    def at_risk(self) -> Floats:
        return np.cumsum(self.ended.sum(axis=0)[::-1])[::-1]

    @property
    def censoring(self) -> StepCurve:
        lost, later = self.ended[CENSORED], np.append(self.at_risk[1:], 0.0)
        return StepCurve(self.times, np.cumprod(1 - _ratio(lost, lost + later)))


def rate(outcome: Outcome) -> Estimate:
    """Return the share of patients who have the outcome, by the horizon if there is one.

    It allows for weights, for censoring and for patients with several rows.
    outcome: has a row with weight.
    """
    if outcome.follow_up is None:
        return share_of(outcome.positive, outcome.patients, outcome.weights)
    return incidence(outcome, [outcome.follow_up.horizon.time])[0]


def incidence(outcome: Outcome, times: ArrayLike) -> tuple[Estimate, ...]:
    """Return the risk of the event by each time, or on it, with a 95% interval.

    F(t) = Σ over s ≤ t of S(s−) × events(s) / at risk(s), where S is the Kaplan–Meier chance of no
    event of any kind (Aalen and Johansen, 1978). With no competing event, F is 1 − S.

    The variance is the infinitesimal jackknife's, which is Greenwood's for plain rows, and it goes
    into Wilson's interval. Beyond the last row's follow-up F stays level, and its interval reaches
    up as far as if everyone who was left had the event.
    """
    follow_up, times = _follow_up(outcome), np.asarray(times, float)
    table = LifeTable.of(follow_up, outcome.weights)
    at_risk, failed = table.at_risk, table.ended[EVENT] + table.ended[COMPETING]
    hazard, any_hazard = _ratio(table.ended[EVENT], at_risk), _ratio(failed, at_risk)
    free = np.append(1.0, np.cumprod(1 - any_hazard))
    risks = np.cumsum(free[:-1] * hazard)
    direct, per_survivor = _ratio(free[:-1], at_risk), _ratio(np.ones(len(risks)), at_risk - failed)
    last_time, found = table.times[at_risk > 0][-1], []
    for time, steps in zip(times, np.searchsorted(table.times, times, "right"), strict=True):
        risk, reached = risks[steps - 1] if steps else 0.0, np.arange(len(risks)) < steps
        # ∂F / ∂weight: an event adds to F now, and an end of any kind takes from what comes later.
        now, later = direct * reached, (risk - risks) * per_survivor * reached
        exposed = np.cumsum(later * any_hazard - now * hazard)
        slopes = np.array([exposed, exposed + now - later, exposed - later])
        influences = outcome.weights * slopes[follow_up.ends, table.places]
        known = (follow_up.ends != CENSORED) | (follow_up.times >= time)
        one = share_from(min(risk, 1.0), influences, outcome.patients, outcome.weights * known)
        unfollowed = float(free[-1]) if time > last_time else 0.0
        found.append(replace(one, high=min(one.high + unfollowed, 1.0)))
    return tuple(found)


def censoring_curve(outcome: Outcome) -> StepCurve:
    """Return G, the chance of still being followed: Kaplan–Meier with censoring as the event."""
    return LifeTable.of(_follow_up(outcome), outcome.weights).censoring


def censoring_weights(outcome: Outcome, strata: Ints | None = None) -> Floats:
    """Return each row's inverse probability of censoring weight, (n_rows,). Its own is not in it.

    A row that ended at t ≤ horizon weighs 1 / G(t−), one followed to the horizon 1 / G(horizon−),
    and one censored earlier 0 (Graf et al., 1999). So weighed, the share with the event is exactly
    `incidence`. If nobody is followed to the horizon, the last to leave stand for those who would
    have been. strata: (n_rows,), numbered from 0. Each has a G of its own.
    """
    if outcome.known.all():
        return np.ones(len(outcome))
    if strata is not None:
        weights = np.zeros(len(outcome))
        for rows in (strata == stratum for stratum in np.unique(strata)):
            weights[rows] = censoring_weights(outcome.take(rows))
        return weights
    follow_up = _follow_up(outcome)
    until = min(follow_up.horizon.time, follow_up.times[outcome.weights > 0].max(initial=0.0))
    known = outcome.known | (follow_up.times >= until)
    return _ratio(known, censoring_curve(outcome).before(np.minimum(follow_up.times, until)))


def censoring_strata(outcome: Outcome, risks: Floats) -> Ints | None:
    """Return strata of risk, (n_rows,), if the chance of being censored differs between them.

    Censoring that depends on the columns biases a figure only through their bearing on the outcome,
    which the risk sums up, so G is conditioned on the risk (Blanche et al., 2013). A G from the
    columns themselves fails on the commonest case: given the year of entry, it is 0 or 1.
    """
    if outcome.known.all():
        return None
    for count in range(MOST_STRATA, 1, -1):
        cuts = np.quantile(risks, np.arange(1, count) / count)
        strata = np.unique(np.searchsorted(cuts, risks), return_inverse=True)[1]
        if all(can_judge(outcome.take(strata == one)) for one in range(strata.max() + 1)):
            return strata if _log_rank_chance(outcome, strata) < DEPENDENCE_CHANCE else None
    return None


def uncensored(outcome: Outcome, strata: Ints | None = None) -> Outcome:
    """Return the same rows as a weighted yes-or-no outcome, in which who left early weighs 0.

    It is right for figures, and wrong to learn from: a column may tell who was followed for long.
    """
    if outcome.follow_up is None:
        return outcome
    weights = outcome.weights * censoring_weights(outcome, strata)
    return replace(outcome, weights=weights, follow_up=None)


def judged_beside(outcome: Outcome, risks: Floats) -> Outcome:
    """Return the outcome `uncensored`, within strata of these risks if censoring goes with them."""
    return uncensored(outcome, censoring_strata(outcome, risks))


def can_judge(outcome: Outcome) -> bool:
    """Return whether enough patients were followed to the horizon to stand for those who left."""
    counted = outcome.weights > 0
    if (left := int(np.sum(counted & ~outcome.known))) == 0:
        return bool(counted.any())
    follow_up = _follow_up(outcome)
    followed = counted & (follow_up.times >= follow_up.horizon.time)
    return len(np.unique(outcome.patient_codes[followed])) >= min(LEAST_FOLLOWED, left)


def _log_rank_chance(outcome: Outcome, strata: Ints) -> float:
    """Return the log-rank test's p for one curve of censoring before the horizon in all strata.

    Σ (observed − expected)² / expected is about χ², with one degree fewer than there are strata.
    """
    left, follow_up = ~outcome.known, _follow_up(outcome)
    table = LifeTable.of(follow_up, np.ones(len(outcome)))
    hazards = table.ended[CENSORED] / table.at_risk * (table.times < follow_up.horizon.time)
    expected = np.bincount(strata, np.cumsum(hazards)[table.places]).astype(float)
    statistic = _ratio((np.bincount(strata, left) - expected) ** 2, expected).sum()
    return float(chdtrc(max(len(expected) - 1, 1), statistic))


def _follow_up(outcome: Outcome) -> FollowUp:
    assert outcome.follow_up is not None
    return outcome.follow_up


def _ratio(above: ArrayLike, below: Floats) -> Floats:
    """0 where nobody is left to divide by."""
    return np.divide(above, below, out=np.zeros(len(below)), where=below > 0)
