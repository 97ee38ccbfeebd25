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
            f"{_percent(moved.found)} of {which}{moved.patients:,} predictions are positive, "
            f"against {_percent(moved.expected)} on the card."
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
            f"{_percent(moved.found)} of {which}{moved.patients:,} patients with an outcome were "
            f"cases, where the model expected {_percent(moved.expected)}. If the outcomes are "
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
    code, said = _wording(drift, f"{which}{drift.patients:,}")
    message = f"{drift.column.title} {said}"
    return Alert(code=code, feature=drift.column.name, message=message, effect=drift.effect)


def _wording(drift: Drift, many: str) -> tuple[str, str]:
    share, usual = _percent(drift.share), _percent(drift.usual)
    if drift.factor:
        some = "" if drift.share == 1 else f"about {share} of "
        times = float(f"{max(drift.factor, 1 / drift.factor):.2g}")
        way = "larger" if drift.factor > 1 else "smaller"
        said = f"{some}{many} values are roughly {times:,g} times {way} than in training"
        cause = "another unit" if drift.share == 1 else "another unit, or a code for missing"
        return "unit_change", f"looks like {cause}: {said}. Check the feed."
    if drift.kind == "blanks":
        said = f"is blank in {share} of {many} patients, against {usual} in training"
        return "more_blanks", f"{said}. Check the feed."
    if drift.kind == "new_level":
        said = f"has a new level: {share} of {many} values are none that training saw"
        return "new_level", f"{said}. Check the feed's codes."
    if drift.kind == "level":
        said = f"'{drift.level}' is {share} of {many} values, against {usual} in training"
        return "shift", f"has shifted: {said}."
    rose = drift.share > drift.usual
    beyond, before = (drift.share, drift.usual) if rose else (1 - drift.share, 1 - drift.usual)
    some = f"{_percent(beyond)} of {many} values"
    if drift.kind == "range":
        said = f"{some} are {'above' if rose else 'below'} the training range"
        if beyond > 0.5:
            return "unit_change", f"looks like another unit: {said}. Check the feed."
        return "shift", f"has shifted: {said}."
    way = (("high", "low") if drift.kind == "value" else ("large", "small"))[not rose]
    stem = way.removesuffix("e")
    if before < 1e-9:
        return "shift", f"has shifted: {some} are {stem}er than any in training."
    said = f"{some} are as {way} as the {stem}est {_percent(before)} in training"
    return "shift", f"has shifted: {said}."


def _percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.1 or 0.99 < share < 1 else f"{share:.0%}"
