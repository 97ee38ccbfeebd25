"""Writing answers to their ledgers before they are sent, many in one commit."""

import asyncio
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

from refclass.app.monitoring.entries import Encounter, Gist, delivery
from refclass.app.operations.logs import log
from refclass.app.schemas.errors import explain
from refclass.app.store.database import new_id
from refclass.app.store.entries import Answered, Entry
from refclass.app.store.models import VersionRecord
from refclass.app.store.store import Store

PATIENCE_SECONDS = 3  # then the patient is answered without the entry
GROUP_ENTRIES = 2_000  # a commit takes no further request once it has this many

Told = tuple[Encounter, Gist, tuple[str, ...]]
"""Who asked, the answer, and its warnings' codes."""


@dataclass(frozen=True, eq=False)
class _Waiting:
    record: VersionRecord
    told: Sequence[Told]
    delivery: str | None
    written: asyncio.Future[bool]


class Recorder:
    """Used from the event loop only."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: list[_Waiting] = []
        self._writing: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1, "ledger")

    async def write(self, record: VersionRecord, told: Sequence[Told]) -> bool:
        """Return whether these were committed in time."""
        waiting = _Waiting(record, told, delivery.get(), asyncio.get_running_loop().create_future())
        self._waiting.append(waiting)
        if self._writing is None or self._writing.done():
            self._writing = asyncio.create_task(self._write_all())
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                return await waiting.written
        except TimeoutError:
            return False

    async def _write_all(self) -> None:
        while self._waiting:
            group = self._next_group()
            written = await asyncio.wrap_future(self._thread.submit(self._commit, group))
            for waiting in group:
                if not waiting.written.done():
                    waiting.written.set_result(waiting in written)

    def _next_group(self) -> list[_Waiting]:
        """Those who have given up are left out, so a stalled database builds no backlog."""
        group, size = [], 0
        while self._waiting and size < GROUP_ENTRIES:
            if not (waiting := self._waiting.pop(0)).written.done():
                group.append(waiting)
                size += len(waiting.told)
        return group

    def _commit(self, group: Sequence[_Waiting]) -> set[_Waiting]:
        """Return those whose entries were written."""
        written, answers = set(), []
        for waiting in group:
            with _logged():  # one ledger's key may be damaged
                answers += list(self._answers(waiting))
                written.add(waiting)
        with _logged():
            self._store.entries.add(answers)
            return written
        return set()

    def _answers(self, waiting: _Waiting) -> Iterator[Answered]:
        record = waiting.record
        assert record.ledger is not None
        hashed = self._store.ledgers.hasher(record.ledger)
        for place, (encounter, gist, codes) in enumerate(waiting.told):
            # With the answer in it, a caller who reuses an id hides no other answer.
            tried = (waiting.delivery, place, encounter.key, encounter.reference, gist.risk)
            entry = Entry(
                ledger=record.ledger,
                id=new_id(),
                key=encounter.key,
                version=record.version,
                risk=gist.risk,
                prediction=gist.prediction,
                rule_columns=gist.rule_columns,
                warnings=list(dict.fromkeys(codes + encounter.warning_codes)),
                reference=hashed(encounter.reference) if encounter.reference else None,
                delivery=hashed(repr(tried)) if waiting.delivery else None,
            )
            yield Answered(entry, gist.flagged, gist.slots)


@contextmanager
def _logged() -> Iterator[None]:
    """No fault of the ledger's may cost a patient the answer."""
    try:
        yield
    except Exception as error:
        known = explain(error)
        about = {"code": known.code if known else "internal_error"}
        log.error("ledger_not_written", extra=about, exc_info=known is None)
