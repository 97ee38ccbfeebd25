"""Answering patients in the prediction pool."""

import asyncio
import json
import os
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from refclass.app.monitoring.entries import NOT_WRITTEN, Encounter
from refclass.app.monitoring.recorder import Recorder
from refclass.app.operations import metrics
from refclass.app.operations.settings import Settings
from refclass.app.prediction import answering, loaded
from refclass.app.prediction.answering import Patient, Reading, Reply
from refclass.app.prediction.resolver import Resolver
from refclass.app.schemas.errors import MOST_ERRORS, Invalid, Unavailable
from refclass.app.store.models import VersionRecord
from refclass.app.store.store import Store
from refclass.app.workers.pool import Pool
from refclass.app.workers.process import Worker
from refclass.core.notices import say

T = TypeVar("T")

ANSWER_SECONDS = 120  # well past the slowest prediction that training accepts
READY_SECONDS = 3
TENDING_SECONDS = 2
TURN_ROWS = 64


class Predictions:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._models = store.models
        workers = [
            Worker("prediction", partial(loaded.set_capacity, settings.model_cache_mb))
            for _ in range(settings.prediction_workers)
        ]
        self.pool = Pool(workers, ANSWER_SECONDS, settings.max_waiting_requests)
        self._recorder = Recorder(store)
        self.resolve = Resolver(store.models).resolve

    async def one(self, record: VersionRecord, patient: Patient, asker: Encounter | None) -> bytes:
        """Return the answer's JSON. With an encounter, it is in the model's ledger by then."""
        self.pool.admit()
        question = record.named, patient, bool(record.ledger and asker)
        reply = await self._run(record, answering.answer, *question, group=record.folder)
        (answer,) = await self._sent(record, [reply], [asker] if asker else [])
        return answer

    async def batch(
        self, record: VersionRecord, patients: Sequence[Patient], encounters: Sequence[Encounter]
    ) -> list[bytes]:
        """As `one`, with an encounter for each patient."""
        self.pool.admit()
        for_ledger = bool(record.ledger)
        rows = await self._read(record, patients)
        replies: list[Reply] = []
        while turn := rows[len(replies) : len(replies) + TURN_ROWS]:
            replies += await self._run(
                record, answering.answer_some, record.named, turn, for_ledger
            )
        await self.resolve(record.name, record.version)  # a network folder is slow to show deletion
        return await self._sent(record, replies, encounters)

    async def picture(self, record: VersionRecord, patient: Patient, with_points: bool) -> bytes:
        self.pool.admit()
        return await self._run(record, answering.picture, record.named, patient, with_points)

    async def _read(self, record: VersionRecord, patients: Sequence[Patient]) -> list[Reading]:
        """Read every patient, in turns, or refuse the batch before any of it is answered."""
        rows: list[Reading] = []
        refusals: dict[int, Invalid] = {}
        for start in range(0, len(patients), TURN_ROWS):
            turn = patients[start : start + TURN_ROWS]
            found = await self._run(record, answering.read_some, turn, start)
            rows += [one for one in found if isinstance(one, Reading)]
            refusals |= {at: one for at, one in enumerate(found, start) if isinstance(one, Invalid)}
            unknown = any(one.code == "unknown_column" for one in refusals.values())
            if unknown or len(refusals) >= MOST_ERRORS:
                break
        if refusals:
            index, first = next(iter(refusals.items()))
            errors = tuple(
                fault for one in [*refusals.values()][:MOST_ERRORS] for fault in one.errors
            )
            message = say("The patient at index {index}: {cause}", index=index, cause=first.message)
            raise Invalid(first.code, message, errors)
        return rows

    async def _sent(
        self, record: VersionRecord, replies: Sequence[Reply], encounters: Sequence[Encounter]
    ) -> list[bytes]:
        """Count the replies' warnings and write their entries. Return what to send."""
        codes = [code for reply in replies for code in reply.warning_codes]
        for code in codes + [code for one in encounters for code in one.warning_codes]:
            metrics.warnings.labels(record.name, code).inc()
        told = [
            (encounter, reply.gist, reply.warning_codes)
            for reply, encounter in zip(replies, encounters, strict=False)
            if reply.gist
        ]
        if not told or await self._recorder.write(record, told):
            return [reply.json for reply in replies]
        metrics.ledger_failures.labels(record.name).inc(len(replies))
        return [_with_warning(reply.json) for reply in replies]

    async def _run(
        self, record: VersionRecord, work: Callable[..., T], *args: Any, group: str | None = None
    ) -> T:
        """Run `work(folder, *args)` on a version's folder."""
        return await self.pool.run(work, self._models.folder(record), *args, group=group)

    async def is_ready(self) -> bool:
        """Return whether a worker answers. A busy one has shown that it does."""
        if time.monotonic() - self.pool.last_answer > READY_SECONDS:
            try:
                await asyncio.wait_for(self.pool.run(os.getpid), READY_SECONDS)
            except (TimeoutError, Unavailable):
                return False
        return True

    async def keep_tended(self) -> None:
        while True:
            await asyncio.sleep(TENDING_SECONDS)
            await self.pool.revive(answering.warm_up)


def _with_warning(written: bytes) -> bytes:
    answer = json.loads(written)
    answer["warnings"].append(vars(NOT_WRITTEN))
    return json.dumps(answer).encode()
