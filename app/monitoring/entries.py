"""What a ledger is told of a question and of its answer."""

from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache

from refclass.app.schemas.errors import Damaged
from refclass.app.store.folders import BINS, Folder
from refclass.app.store.versions import load_version
from refclass.core.data.arrays import Floats
from refclass.core.drift.bins import Bins
from refclass.core.explain.answer import Answer
from refclass.core.notices import Notice

CACHED_VERSIONS = 256  # bins hold counts, and no patient's value
NOT_WRITTEN = Notice(
    "ledger_not_written", "This answer stands, but it may be missing from the model's ledger."
)

delivery: ContextVar[str | None] = ContextVar("delivery", default=None)
"""The request's `X-Delivery-ID`, which a proxy keeps the same when it tries another replica."""


@dataclass(frozen=True)
class Encounter:
    """Who asked about a patient."""

    key: str | None
    """The key's name."""
    reference: str | None = None
    """The caller's own name for the encounter."""
    warning_codes: tuple[str, ...] = ()
    """Those that the caller's route adds to the answer's own."""


@dataclass(frozen=True)
class Gist:
    """All that leaves a prediction worker for the ledger."""

    risk: float
    prediction: str
    flagged: bool
    rule_columns: tuple[str, ...]
    slots: bytes


@lru_cache(CACHED_VERSIONS)
def load_bins(version: Folder) -> Bins:
    """A version in format 1 has none stored, so they are worked out from its model."""
    return version.read(BINS, Bins) if version.has(BINS) else load_version(version).bins


def gist_of(version: Folder, answer: Answer, cells: Floats) -> Gist:
    try:
        slots = load_bins(version).slots(cells).tobytes()
    except Damaged:  # the patient is still answered and entered; the monitor reports the damage
        slots = b""
    return Gist(
        answer.risk,
        answer.prediction,
        answer.prediction == answer.positive_label,
        tuple(dict.fromkeys(term.feature for term in answer.rule.terms)),
        slots,
    )
