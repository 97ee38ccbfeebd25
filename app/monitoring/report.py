"""What the monitor's worker runs: from a version's history to its figures and alerts."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from typing import Any

import numpy as np

from refclass.app.monitoring.alerts import outcome_alerts, patient_alerts
from refclass.app.monitoring.bins import load_bins
from refclass.app.schemas.descriptions import DESCRIPTION, Description
from refclass.app.schemas.monitoring import Alert, CardBands, Period, PeriodLength
from refclass.app.store.folders import Folder
from refclass.app.store.outcomes import History, OutcomeDay, Pairs
from refclass.app.store.tallies import Block
from refclass.core.data.outcome import Outcome
from refclass.core.drift.bins import Bins
from refclass.core.drift.decay import flagged_share
from refclass.core.drift.evidence import SHORTEST
from refclass.core.metrics.card import Performance
from refclass.core.metrics.intervals import wilson
from refclass.core.metrics.performance import performance
from refclass.core.present.figures import count

SAMPLED_OUTCOMES = 20_000  # they give an AUC to within 0.01, and are read in a tenth of a second
MOST_PERIODS = 60
MONTH = 30
EPOCH = date(1970, 1, 1)


def standing_alerts(name: str, bins: Bins, card: Performance, history: History) -> list[Alert]:
    patients, outcomes = _monthly_volumes(history)
    return [
        *patient_alerts(bins, card, history.blocks, patients),
        *outcome_alerts(name, card, history.latest, outcomes),
    ]


def alerts_of(version: Folder, name: str, history: History) -> list[Alert]:
    card = version.read(DESCRIPTION, Description).card.performance
    return standing_alerts(name, load_bins(version), card, history)


def report(
    version: Folder, name: str, history: History, length: PeriodLength | None
) -> dict[str, Any]:
    """Return the fields of a `Monitor` that rest on the version and its history."""
    description, bins = version.read(DESCRIPTION, Description), load_bins(version)
    card, threshold = description.card.performance, description.decision_threshold
    days = sorted({block.day for block in history.blocks})
    length = length or _fitting_length(days)
    starts = _period_starts(days, length)
    patients, outcomes = _monthly_volumes(history)
    periods = []
    for start, (blocks, outcome_days, pairs) in zip(starts, _split(history, starts), strict=True):
        alerts = patient_alerts(bins, card, blocks, patients, whole=True)
        alerts += outcome_alerts(name, card, pairs, outcomes, whole=True)
        figures = _figures(blocks, outcome_days, pairs, threshold)
        periods.append(Period(start=EPOCH + timedelta(start), alerts=alerts, **figures))
    whole = _figures(history.blocks, history.outcome_days, history.sample, threshold)
    return whole | {
        "alerts": standing_alerts(name, bins, card, history),
        "card": CardBands(
            positive_share=flagged_share(card),
            observed_less_expected=card.calibration.observed_less_expected,
            auc=card.auc,
        ),
        "period": length,
        "periods": periods,
        "notes": _notes(bins, history.blocks, whole["with_outcome"]),
    }


def _monthly_volumes(history: History) -> tuple[int, int]:
    patients = _monthly((block.day, block.patients) for block in history.blocks)
    return patients, _monthly((day.day, day.outcomes) for day in history.outcome_days)


def _monthly(counts: Iterable[tuple[int, int]]) -> int:
    """Add up the (day, count) pairs of the month that ends with the latest of them."""
    found = list(counts)
    latest = max((day for day, _ in found), default=0)
    return sum(many for day, many in found if day > latest - MONTH)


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


def _split(
    history: History, starts: Sequence[int]
) -> Iterable[tuple[list[Block], list[OutcomeDay], Pairs]]:
    def by_period(parts: Sequence[Any]) -> dict[int, list[Any]]:
        found = defaultdict(list)
        places = np.searchsorted(starts, [part.day for part in parts], side="right") - 1
        for place, part in zip(places.tolist(), parts, strict=True):
            found[place].append(part)
        return found

    blocks, outcome_days = by_period(history.blocks), by_period(history.outcome_days)
    sample = history.sample
    places = np.searchsorted(starts, sample.days, side="right") - 1
    for place in range(len(starts)):
        own = places == place
        pairs = Pairs(sample.days[own], sample.risks[own], sample.outcome[own])
        yield blocks[place], outcome_days[place], pairs


def _figures(
    blocks: Sequence[Block], days: Sequence[OutcomeDay], pairs: Pairs, threshold: float
) -> dict[str, Any]:
    patients, linked = sum(block.patients for block in blocks), sum(day.outcomes for day in days)
    flagged, positives = sum(block.flagged for block in blocks), sum(day.positives for day in days)
    figures = (
        performance(Outcome.of(pairs.outcome), pairs.risks, threshold) if len(pairs.risks) else None
    )
    return {
        "predictions": patients + sum(block.repeats for block in blocks),
        "positive_share": wilson(flagged / patients, patients) if patients else None,
        "with_outcome": linked,
        "observed": wilson(positives / linked, linked) if linked else None,
        "expected": sum(day.expected for day in days) / linked if linked else None,
        "performance": figures,
    }


def _notes(bins: Bins, blocks: Sequence[Block], outcomes: int) -> list[str]:
    notes = []
    if sum(block.patients for block in blocks) < SHORTEST:
        notes.append(f"The columns are checked once this version has given {SHORTEST} answers.")
    if repeats := sum(block.repeats for block in blocks):
        notes.append(
            f"The positive share and the columns' checks leave out {count(repeats, 'answer')} "
            "that only repeated an earlier one for the same encounter."
        )
    if outcomes < SHORTEST:
        notes.append(f"Calibration and AUC are checked once {SHORTEST} answers have an outcome.")
    if outcomes > SAMPLED_OUTCOMES:
        notes.append(f"AUC and the like are from a random {SAMPLED_OUTCOMES:,} of the outcomes.")
    if bins.ranges_only:
        notes.append(
            "This version was stored in format 1, without its training table's bins. A number is "
            "only checked for blanks and against its training range. Train it again to see shifts."
        )
    return notes
