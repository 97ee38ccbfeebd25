"""What the monitor's worker runs: from a version's history to its figures and alerts."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from itertools import pairwise
from typing import Any

from refclass.app.monitoring.alerts import Watch
from refclass.app.monitoring.entries import load_bins
from refclass.app.monitoring.follow_up import COMPLETE, Followed, follow
from refclass.app.schemas.monitoring import Alert, CardBands, Period, PeriodLength
from refclass.app.store.folders import Folder
from refclass.app.store.ledgers import day_of
from refclass.app.store.outcomes import Encounters, History, OutcomeDay
from refclass.app.store.tallies import Block
from refclass.core.data.follow_up import DAYS
from refclass.core.data.outcome import Horizon
from refclass.core.drift.decay import flagged_share
from refclass.core.drift.evidence import LONGEST, SHORTEST
from refclass.core.metrics.card import Performance
from refclass.core.metrics.censoring import can_judge
from refclass.core.metrics.intervals import wilson
from refclass.core.metrics.performance import performance
from refclass.core.present.figures import count

SAMPLED_ANSWERS = 20_000  # they give an AUC to within 0.01, and are read in a fifth of a second
LATEST_ANSWERS = 2 * LONGEST  # some are repeats, or have no outcome
MOST_PERIODS = 60
MONTH = 30
EPOCH = date(1970, 1, 1)


def alerts_of(version: Folder, history: History) -> list[Alert]:
    """Return the alerts that stand now."""
    watch = _watch(version, history)
    # In a busy ledger, none of the latest answers has reached the horizon.
    encounters = history.sample if watch.card.follow_up else history.latest
    return watch.alerts(history.blocks, _followed(encounters, watch.card))


def report(
    version: Folder, history: History, length: PeriodLength | None, keep_days: int | None
) -> dict[str, Any]:
    """Return the fields of a `Monitor` that rest on the version and its history."""
    threshold = version.description().decision_threshold
    watch = replace(_watch(version, history), whole=True)
    card, followed = watch.card, _followed(history.sample, watch.card)
    days = sorted({block.day for block in history.blocks})
    length = length or _fitting_length(days)
    periods = []
    for start, end in pairwise([*_period_starts(days, length), math.inf]):
        blocks = [block for block in history.blocks if start <= block.day < end]
        outcome_days = [day for day in history.outcome_days if start <= day.day < end]
        own = followed.take((start <= followed.days) & (followed.days < end))
        figures, alerts = _figures(blocks, outcome_days, own, threshold), watch.alerts(blocks, own)
        periods.append(Period(start=EPOCH + timedelta(start), alerts=alerts, **figures))
    whole = _figures(history.blocks, history.outcome_days, followed, threshold)
    return whole | {
        "alerts": alerts_of(version, history),
        "horizon": card.follow_up and card.follow_up.horizon,
        "time_unit": card.follow_up and card.follow_up.time_unit,
        "card": CardBands(
            positive_share=flagged_share(card),
            observed_less_expected=card.calibration.observed_less_expected,
            auc=card.auc,
        ),
        "keep_days": keep_days,
        "period": length,
        "periods": periods,
        "notes": list(_notes(watch, history, followed, whole, keep_days)),
    }


def _watch(version: Folder, history: History) -> Watch:
    latest = max((block.day for block in history.blocks), default=0)
    monthly = sum(block.patients for block in history.blocks if block.day > latest - MONTH)
    card = version.description().card.performance
    return Watch(load_bins(version), card, monthly)


def _followed(encounters: Encounters, card: Performance) -> Followed:
    horizon = Horizon(card.follow_up.horizon, card.follow_up.time_unit) if card.follow_up else None
    return follow(encounters, horizon, day_of(time.time()))


def _fitting_length(days: Sequence[int]) -> PeriodLength:
    span = days[-1] - days[0] if days else 0
    return "day" if span <= 45 else "week" if span <= 365 else "month"


def _period_starts(days: Sequence[int], length: PeriodLength) -> list[int]:
    """Return the first day of each period, also of one without answers. A week begins on Monday."""
    every = (EPOCH + timedelta(day) for day in range(days[0], days[-1] + 1)) if days else ()
    starts = {
        (day - EPOCH).days - {"day": 0, "week": day.weekday(), "month": day.day - 1}[length]
        for day in every
    }
    return sorted(starts)[-MOST_PERIODS:]


def _figures(
    blocks: Sequence[Block], days: Sequence[OutcomeDay], followed: Followed, threshold: float
) -> dict[str, Any]:
    patients, linked = sum(block.patients for block in blocks), sum(day.outcomes for day in days)
    flagged, is_complete = sum(block.flagged for block in blocks), bool(followed.complete.any())
    judged = followed.take(followed.complete) if is_complete else followed
    figures = observed = expected = None
    if can_judge(judged.outcome):
        figures = performance(judged.outcome, judged.risks, threshold)
        observed, expected = figures.rate, float(judged.risks.mean())
    if linked and judged.outcome.follow_up is None and len(judged.risks) == len(followed.risks):
        # The days' sums are of every outcome, and not of a sample.
        observed = wilson(sum(day.positives for day in days) / linked, linked)
        expected = sum(day.expected for day in days) / linked
    return {
        "predictions": patients + sum(block.repeats for block in blocks),
        "positive_share": wilson(flagged / patients, patients) if patients else None,
        "with_outcome": linked,
        "outcomes_complete": is_complete,
        "observed": observed,
        "expected": expected,
        "performance": figures,
    }


def _notes(
    watch: Watch, history: History, followed: Followed, whole: dict[str, Any], keep_days: int | None
) -> Iterator[str]:
    timed = watch.card.follow_up
    needed = timed.horizon * DAYS[timed.time_unit] if timed and timed.time_unit else 0
    if keep_days and keep_days < needed:
        yield "The ledger deletes its answers before they reach the horizon. Keep them for longer."
    if sum(block.patients for block in history.blocks) < SHORTEST:
        yield f"The columns are checked once this version has given {SHORTEST} answers."
    if repeats := sum(block.repeats for block in history.blocks):
        yield (
            f"The alert rate and the columns' checks leave out {count(repeats, 'answer')} "
            "that only repeated an earlier one for the same encounter."
        )
    known, complete = len(followed.risks), int(followed.complete.sum())
    if whole["with_outcome"] < SHORTEST:
        yield f"Calibration and AUC are checked once {SHORTEST} answers have an outcome."
    elif complete < SHORTEST:
        yield (
            f"Calibration cannot be judged: only {known:,} of {len(history.sample.risks):,} "
            "encounters have an outcome, and they may be the cases. Send every patient's outcome."
        )
    elif complete < known:
        yield (
            f"Calibration leaves out {count(known - complete, 'outcome')} from times at which "
            f"under {COMPLETE:.0%} of the encounters have one."
        )
    if known and whole["performance"] is None:
        yield "Calibration and AUC cannot be judged until more patients reach the horizon."
    if known and whole["predictions"] > SAMPLED_ANSWERS:
        yield f"AUC and the like are from a random {SAMPLED_ANSWERS:,} of the answers."
    if watch.bins.ranges_only:
        yield (
            "This version was stored in format 1, without its training table's bins. A number is "
            "only checked for blanks and against its training range. Train it again to see shifts."
        )
