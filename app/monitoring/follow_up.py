"""What is known of a ledger's encounters, and where it is complete enough to judge calibration."""

from dataclasses import dataclass

import numpy as np

from refclass.app.store.outcomes import UNKNOWN, Encounters
from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.follow_up import DAYS
from refclass.core.data.outcome import CENSORED, EVENT, FollowUp, Horizon, Outcome

# With under half as cases, a tenth of outcomes missing raise the odds less than the least change.
COMPLETE = 0.9
STRETCH = 50  # encounters: so many in a row are not all cases by chance


@dataclass(frozen=True)
class Followed:
    """The encounters whose outcome is known or censored, the newest first."""

    days: Ints
    risks: Floats
    outcome: Outcome
    complete: Bools
    """Whether nearly all the encounters around it are here too."""

    def take(self, rows: Bools) -> "Followed":
        outcome = self.outcome.take(rows)
        return Followed(self.days[rows], self.risks[rows], outcome, self.complete[rows])


def follow(encounters: Encounters, horizon: Horizon | None, today: int) -> Followed:
    ends, times = encounters.ends, encounters.times
    if horizon and horizon.unit and (ends != UNKNOWN).any():
        ages = _ages(encounters, DAYS[horizon.unit], today)
        waiting = (ends == UNKNOWN) & (ages > 0) & (ages < horizon.time)
        ends, times = np.where(waiting, CENSORED, ends), np.where(waiting, ages, times)
    known = ends != UNKNOWN
    seen = ends[known] == EVENT if horizon is None else FollowUp(times[known], ends[known], horizon)
    complete = _complete(known) & (known.all() or (ends[known] != EVENT).any())
    return Followed(
        encounters.days[known], encounters.risks[known], Outcome.of(seen), complete[known]
    )


def _ages(encounters: Encounters, unit: float, today: int) -> Floats:
    """Return for how long no event has been reported of each encounter. unit: in days.

    Silence counts only while outcomes were coming: up to the latest day that one of them reaches,
    and for no answer that is newer than all that have one.
    """
    days, linked = encounters.days, encounters.ends != UNKNOWN
    until = min(today, (days + unit * encounters.times)[linked].max())
    ages: Floats = np.where(days <= days[linked].max(), (until - days) / unit, 0.0)
    return ages


def _complete(known: Bools) -> Bools:
    """Mark the stretches, from the first outcome to the last, in which nearly all are known."""
    complete = np.zeros(len(known), bool)
    if len(places := np.flatnonzero(known)):
        span = np.arange(places[0], places[-1] + 1)
        for stretch in np.array_split(span, max(len(span) // STRETCH, 1)):
            complete[stretch] = known[stretch].mean() >= COMPLETE
    return complete
