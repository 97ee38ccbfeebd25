"""Answering patients in the prediction pool."""

import asyncio
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from refclass.app import metrics
from refclass.app.errors import Damaged, Unavailable
from refclass.app.prediction import answering, loaded
from refclass.app.prediction.answering import Patient, Reply
from refclass.app.prediction.picture import picture
from refclass.app.schemas.base import ModelVersion
from refclass.app.settings import Settings
from refclass.app.store.database import READERS
from refclass.app.store.models import Models, VersionRecord
from refclass.app.workers.pool import Pool
from refclass.app.workers.process import Worker

T = TypeVar("T")

ANSWER_SECONDS = 120  # well past the slowest prediction that training accepts
READY_SECONDS = 3
TENDING_SECONDS = 2
TURN_ROWS = 64


class Predictions:
    def __init__(self, models: Models, settings: Settings) -> None:
        self._models = models
        workers = [
            Worker("prediction", partial(loaded.set_capacity, settings.model_cache_mb))
            for _ in range(settings.prediction_workers)
        ]
        self.pool = Pool(workers, ANSWER_SECONDS, settings.max_waiting_requests)
        # Threads of their own, or writers that wait for the database would hold up predictions.
        self._readers = ThreadPoolExecutor(READERS, "resolver")

    async def resolve(self, name: str, version: int | None) -> VersionRecord:
        return await asyncio.wrap_future(self._readers.submit(self._models.resolve, name, version))

    async def one(self, record: VersionRecord, patient: Patient) -> bytes:
        self.pool.admit()
        version = ModelVersion(record.name, record.version)
        reply = await self._run(record, answering.answer, version, patient)
        return _counted(record, reply)

    async def batch(self, record: VersionRecord, patients: Sequence[Patient]) -> list[bytes]:
        self.pool.admit()
        version = ModelVersion(record.name, record.version)
        rows = await self._run(record, answering.read_batch, patients)
        replies: list[Reply] = []
        while len(rest := rows[len(replies) :]):
            replies += await self._run(record, answering.answer_some, version, rest[:TURN_ROWS])
        await self.resolve(record.name, record.version)  # a network folder is slow to show deletion
        return [_counted(record, reply) for reply in replies]

    async def picture(self, record: VersionRecord, patient: Patient, with_points: bool) -> bytes:
        self.pool.admit()
        version = ModelVersion(record.name, record.version)
        return await self._run(record, picture, version, patient, with_points)

    async def _run(self, record: VersionRecord, work: Callable[..., T], *args: Any) -> T:
        """Run `work(folder, *args)` on a version's folder."""
        try:
            return await self.pool.run(work, self._models.folder(record), *args)
        except Damaged:
            # Files that vanished under the request are no damage if the version was deleted.
            await self.resolve(record.name, record.version)
            raise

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
            self.pool.tend(answering.warm_up)


def _counted(record: VersionRecord, reply: Reply) -> bytes:
    for code in reply.warning_codes:
        metrics.warnings.labels(record.name, code).inc()
    return reply.json
