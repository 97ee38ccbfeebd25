"""The changes that earn an alert, in words. A message holds shares, and no patient's value."""

from collections.abc import Sequence

import numpy as np

from refclass.app.schemas.monitoring import Alert
from refclass.app.store.outcomes import Pairs
from refclass.app.store.tallies import Block, total
from refclass.core.data.arrays import Ints
from refclass.core.drift import decay
from refclass.core.drift.bins import Bins
from refclass.core.drift.columns import Drift, drifts
from refclass.core.drift.evidence import SHORTEST, windows
from refclass.core.drift.wording import notice_of, rough_percent
from refclass.core.metrics.card import Performance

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
    found = [drift_alert(one, which) for one in drifts(bins, counts, reached[ends], monthly)]
    flagged = np.cumsum([block.flagged for block in blocks])[ends]
    if moved := decay.flags_moved(card, flagged, reached[ends], monthly):
        message = (
            f"{rough_percent(moved.found)} of {which}{moved.patients:,} predictions are positive, "
            f"against {rough_percent(moved.expected)} on the card."
        )
        found.append(Alert(code="positive_share", feature=None, message=message, effect=None))
    return found


def outcome_alerts(
    name: str, card: Performance, pairs: Pairs, monthly: int, whole: bool = False
) -> list[Alert]:
    """Return the alerts about calibration and AUC, as `patient_alerts` does."""
    if not len(lengths := _ends(np.arange(1, len(pairs.risks) + 1), whole) + 1):
        return []
    asked = (card, pairs.outcome, pairs.risks, lengths, monthly)
    which, messages = "" if whole else "the last ", {}
    if moved := decay.calibration_moved(*asked):
        messages["calibration"] = (
            f"The risks are too {'high' if moved.found < moved.expected else 'low'}: "
            f"{rough_percent(moved.found)} of {which}{moved.patients:,} patients with an outcome "
            "were "
            f"cases, where the model expected {rough_percent(moved.expected)}. If the outcomes are "
            f"complete and the columns are sound, recalibrate on recent patients with "
            f"POST /models/{name}/revise."
        )
    if fell := decay.auc_fell(*asked):
        messages["auc"] = (
            f"The AUC is {fell.found:.2f} on {which}{fell.patients:,} patients with an outcome, "
            f"against {fell.expected:.2f} on the card. Check the columns, or train on recent "
            "patients."
        )
    return [
        Alert(code=code, feature=None, message=message, effect=None)
        for code, message in messages.items()
    ]


def _ends(reached: Ints, whole: bool) -> Ints:
    if whole:
        return np.flatnonzero(reached >= SHORTEST)[-1:]
    return windows(reached)


def drift_alert(drift: Drift, which: str) -> Alert:
    found = notice_of(drift, which, "the feed")
    return Alert(code=found.code, feature=found.feature, message=found.message, effect=drift.effect)
