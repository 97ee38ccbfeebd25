"""The changes that earn an alert, in words. A message holds shares, and no patient's value."""

from collections.abc import Sequence

import numpy as np

from refclass.app.monitoring.follow_up import Followed
from refclass.app.schemas.monitoring import Alert
from refclass.app.store.tallies import Block, total
from refclass.core.data.arrays import Floats, Ints
from refclass.core.data.outcome import Outcome
from refclass.core.drift import decay
from refclass.core.drift.bins import Bins
from refclass.core.drift.columns import drifts
from refclass.core.drift.evidence import SHORTEST, windows
from refclass.core.drift.wording import notice_of, rough_percent
from refclass.core.metrics.card import Performance
from refclass.core.notices import Notice, Part, say

REVISE = "POST /models/{name}/revise"
CODES = (
    "unit_change",
    "shift",
    "new_level",
    "more_blanks",
    "positive_share",
    "calibration",
    "auc",
)


def patient_alerts(
    bins: Bins, card: Performance, blocks: Sequence[Block], monthly: int, whole: bool = False
) -> list[Alert]:
    """Return the alerts about the columns and the predictions. The blocks come newest first.

    monthly: the patients of the latest month.
    whole: judge the blocks together, as a period, and try no shorter window.
    """
    reached = np.cumsum([block.patients for block in blocks], dtype=int)
    if not len(ends := _ends(reached, whole)):
        return []
    parts = zip([0, *ends + 1], ends + 1, strict=False)
    counts = np.cumsum([total(blocks[start:end], bins.starts[-1]) for start, end in parts], axis=0)
    which = "" if whole else "the last "
    found = [
        _alert(notice_of(drift, which, "the feed"), drift.effect)
        for drift in drifts(bins, counts, reached[ends], monthly)
    ]
    flagged = np.cumsum([block.flagged for block in blocks])[ends]
    if moved := decay.flags_moved(card, flagged, reached[ends], monthly):
        message = (
            f"{rough_percent(moved.found)} of {which}{moved.patients:,} answers reach the alert "
            f"threshold, against {rough_percent(moved.expected)} on the card."
        )
        found.append(_alert(Notice("positive_share", message)))
    return found


def outcome_alerts(
    name: str, card: Performance, followed: Followed, monthly: int, whole: bool = False
) -> list[Alert]:
    """Return the alerts about calibration and AUC, as `patient_alerts` does."""

    def asked(some: Followed) -> tuple[Performance, Outcome, Floats, Ints, int]:
        reached = np.arange(1, len(some.risks) + 1)
        ends = _ends(reached, whole)
        if some.outcome.follow_up is not None:  # maybe only the oldest have reached the horizon
            ends = np.union1d(ends, _ends(reached, whole=True))
        return card, some.outcome, some.risks, ends + 1, monthly

    which, found = "" if whole else "the last ", []
    if moved := decay.calibration_moved(*asked(followed.take(followed.complete))):
        template = (
            "The risks are too {way}: {found} of {which}{patients:,} patients with complete "
            "outcomes were cases{when}, where the model expected {expected}. If the columns are "
            "sound, recalibrate on recent patients with {revise}."
        )
        message = say(
            template,
            way="high" if moved.found < moved.expected else "low",
            found=rough_percent(moved.found),
            which=which,
            patients=moved.patients,
            when=" by the horizon" if card.follow_up else "",
            expected=rough_percent(moved.expected),
            revise=Part("route", REVISE.format(name=name), REVISE),
        )
        found.append(Notice("calibration", message))
    # Outcomes that are missing for one kind of patient do not bias a ranking.
    if fell := decay.auc_fell(*asked(followed)):
        text = (
            f"The AUC is {fell.found:.2f} on {which}{fell.patients:,} patients with an outcome, "
            f"against {fell.expected:.2f} on the card. Check the columns, or train on recent "
            "patients."
        )
        found.append(Notice("auc", text))
    return list(map(_alert, found))


def _ends(reached: Ints, whole: bool) -> Ints:
    if whole:
        return np.flatnonzero(reached >= SHORTEST)[-1:]
    return windows(reached)


def _alert(notice: Notice, effect: float | None = None) -> Alert:
    return Alert(**vars(notice), effect=effect)
