"""From a column of times and a column of statuses to follow-up, or to a refusal of either."""

from collections.abc import Callable

import numpy as np

from refclass.core.data.arrays import Floats, Ints
from refclass.core.data.outcome import COMPETING, EVENT, FollowUp, Horizon, Outcome
from refclass.core.notices import InputError, Part, counted, option, say
from refclass.core.present.figures import number
from refclass.core.present.naming import within

LEAST_EVENTS = 10  # by the horizon; with fewer, the baseline's odds are not known within twofold
LEAST_FOLLOWED = 10  # to the horizon; fewer cannot stand for all who left before it
DAYS = {None: 1.0, "days": 1.0, "months": 365.25 / 12, "years": 365.25}

Where = Callable[[int], Part]
"""Points to a row, by its line in a file or its place in a frame."""


def follow_up_of(
    times: Floats, ends: Ints, horizon: Horizon, where: Where, starts: Floats | None = None
) -> FollowUp:
    """Return follow-up, or refuse the first time that cannot be. Each array is (n_rows,).

    starts: when each row's follow-up began, on the clock of `times`.
    """
    times = times if starts is None else times - starts
    if (bad := ~(np.isfinite(times) & (times >= 0))).any():
        row = int(bad.argmax())
        code, fault = "negative_time", "is negative"
        if not np.isfinite(times[row]):
            code, fault = "not_a_number", "is no finite number"
        elif starts is not None:
            code, fault = "end_before_start", "ends before it starts"
        message = say(
            "The follow-up {fault} on {row}. Correct it, or leave it blank. Rows at fault: {all}.",
            fault=fault,
            row=where(row),
            all=counted(bad.sum()),
        )
        raise InputError(code, message, "time_column")
    return FollowUp(times, ends, horizon)


def check_horizon(outcome: Outcome) -> None:
    """Refuse a horizon to which too few were followed, or by which too few had the event."""
    outcome = outcome.take(outcome.weights > 0)
    follow_up = outcome.follow_up
    assert follow_up is not None
    times, horizon = follow_up.times, follow_up.horizon
    by = within(horizon.time, horizon.unit)
    first_events = np.sort(times[follow_up.ends == EVENT])[:LEAST_EVENTS]
    if len(first_events) < LEAST_EVENTS:
        message = say(
            "{rows} both a time and the event, and at least {least} must. Check {time} and "
            "{event}, or add patients.",
            rows=counted(len(first_events), "row has", "rows have"),
            least=LEAST_EVENTS,
            time=option("time_column"),
            event=option("positive_label"),
        )
        raise InputError("too_few_events", message, "horizon")
    followed = outcome.take(times >= horizon.time).n_patients
    # Where nobody left early, every outcome is known, however few are still followed.
    spared = outcome.take((follow_up.ends == COMPETING) | (times >= horizon.time)).n_patients
    if (followed if follow_up.left_early.any() else spared) < LEAST_FOLLOWED or not followed:
        message = say(
            "{patients} followed for long enough to tell the risk {by}, and at least {least} must "
            "be. The longest {horizon} that the table allows is about {longest}.",
            patients=counted(followed, "patient was", "patients were"),
            by=by,
            least=LEAST_FOLLOWED,
            horizon=option("horizon"),
            longest=number(np.sort(times)[-LEAST_FOLLOWED:][0] * 0.95, 2),
        )
        raise InputError("horizon_too_long", message, "horizon")
    if (events := outcome.take(outcome.positive).n_patients) < LEAST_EVENTS:
        message = say(
            "{patients} the event {by}, and at least {least} must have. Check the unit: the "
            "shortest {horizon} that the table allows is about {shortest}.",
            patients=counted(events, "patient had", "patients had"),
            by=by,
            least=LEAST_EVENTS,
            horizon=option("horizon"),
            shortest=number(max(first_events[-1], horizon.time) * 1.05, 2),
        )
        raise InputError("too_few_events", message, "horizon")
