"""The changes that earn an alert, in words. A message holds shares, and no patient's value."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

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
from refclass.core.drift.wording import COLUMN_CODES, notice_of, rough_percent
from refclass.core.metrics.card import Performance
from refclass.core.notices import route, say
from refclass.core.present.naming import within

CODES = (*COLUMN_CODES, "positive_share", "calibration", "auc")
FLAGS_MOVED = (
    "{found} of {patients} answers reach the alert threshold, against {expected} on the card."
)
MISCALIBRATED = (
    "The risks are too {way}: {found} of {patients} patients with complete outcomes were "
    "cases{when}, where the model expected {expected}. If the columns are sound, recalibrate on "
    "recent patients with {revise}."
)
AUC_FELL = (
    "The AUC is {moved.found:.2f} on {patients} patients with an outcome, against "
    "{moved.expected:.2f} on the card. Check the columns, or train on recent patients."
)


@dataclass(frozen=True)
class Watch:
    """What a version's answers are held against."""

    bins: Bins
    card: Performance
    monthly: int
    """The patients of the latest month."""
    whole: bool = False
    """Whether to judge all the answers together, as a period, and try no shorter window."""

    def alerts(self, blocks: Sequence[Block], followed: Followed) -> list[Alert]:
        """Both come newest first."""
        return [*self._of_patients(blocks), *self._of_outcomes(followed)]

    def _of_patients(self, blocks: Sequence[Block]) -> Iterator[Alert]:
        reached = np.cumsum([block.patients for block in blocks], dtype=int)
        if not len(ends := self._ends(reached)):
            return
        parts = (blocks[start:end] for start, end in zip([0, *ends + 1], ends + 1, strict=False))
        counts = np.cumsum([total(part, self.bins.starts[-1]) for part in parts], axis=0)
        for drift in drifts(self.bins, counts, reached[ends], self.monthly):
            yield Alert(**vars(notice_of(drift, self._which, "the feed")), effect=drift.effect)
        flagged = np.cumsum([block.flagged for block in blocks])[ends]
        if moved := decay.flags_moved(self.card, flagged, reached[ends], self.monthly):
            yield Alert("positive_share", FLAGS_MOVED.format(**self._facts(moved)))

    def _of_outcomes(self, followed: Followed) -> Iterator[Alert]:
        if moved := decay.calibration_moved(*self._asked(followed.take(followed.complete))):
            way = "high" if moved.found < moved.expected else "low"
            timed = self.card.follow_up
            when = f" {within(timed.horizon, timed.time_unit)}" if timed else ""
            facts = self._facts(moved) | {"revise": route("POST /models/{name}/revise")}
            yield Alert("calibration", say(MISCALIBRATED, way=way, when=when, **facts))
        # Outcomes that are missing for one kind of patient do not bias a ranking.
        if moved := decay.auc_fell(*self._asked(followed)):
            yield Alert("auc", AUC_FELL.format(moved=moved, **self._facts(moved)))

    def _asked(self, some: Followed) -> tuple[Performance, Outcome, Floats, Ints, int]:
        lengths = self._ends(np.arange(1, len(some.risks) + 1)) + 1
        if len(lengths) and self.card.follow_up:  # maybe only the oldest have reached the horizon
            lengths = np.union1d(lengths, [len(some.risks)])
        return self.card, some.outcome, some.risks, lengths, self.monthly

    def _ends(self, reached: Ints) -> Ints:
        return np.flatnonzero(reached >= SHORTEST)[-1:] if self.whole else windows(reached)

    def _facts(self, moved: decay.Decay) -> dict[str, object]:
        shares = {"found": rough_percent(moved.found), "expected": rough_percent(moved.expected)}
        return {**shares, "patients": f"{self._which}{moved.patients:,}"}

    @property
    def _which(self) -> str:
        return "" if self.whole else "the last "
