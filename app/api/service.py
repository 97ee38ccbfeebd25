"""The store and the workers, started and stopped together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from refclass.app.jobs.runner import Runner
from refclass.app.jobs.uploads import Uploads
from refclass.app.monitoring.monitoring import Monitoring
from refclass.app.operations.settings import Settings
from refclass.app.prediction import answering
from refclass.app.prediction.predictions import Predictions
from refclass.app.store.jobs import ACTIVE, JobRecord
from refclass.app.store.store import Store

POLL_SECONDS = 0.5  # how soon a waiting caller learns of a job that ended on another replica


class Service:
    def __init__(self, settings: Settings) -> None:
        self.store = Store(settings)
        self.predictions = Predictions(self.store, settings)
        self.monitoring = Monitoring(self.store)
        self.uploads = Uploads(self.store.datasets)
        self.closing = False
        self._changed = asyncio.Event()
        self._runners = [
            Runner(self.store, settings, self._announce_from_thread)
            for _ in range(settings.job_workers)
        ]

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._loop = asyncio.get_running_loop()
        await self.predictions.pool.start(answering.warm_up)
        tending = asyncio.create_task(self.predictions.keep_tended())
        purging = asyncio.create_task(self.monitoring.keep_purged())
        for runner in self._runners:
            runner.start()
        try:
            yield
        finally:
            tending.cancel()
            purging.cancel()
            await asyncio.gather(*(asyncio.to_thread(runner.stop) for runner in self._runners))
            self.predictions.pool.stop()
            self.uploads.pool.stop()
            self.monitoring.pool.stop()
            self.store.database.close()

    async def wait_for_job(self, job_id: str, seconds: float) -> JobRecord:
        """Return a job once it has ended, the time is up, or the service begins to close."""
        ends = self._loop.time() + seconds
        while True:
            changed = self._changed
            job = await asyncio.to_thread(self.store.jobs.get, job_id)
            left = ends - self._loop.time()
            if job.status not in ACTIVE or left <= 0 or self.closing:
                return job
            with suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), min(left, POLL_SECONDS))

    def begin_closing(self) -> None:
        """Let waiting callers go, or each would hold up the shutdown for its whole wait."""
        self.closing = True
        self._announce()

    def wake_runners(self) -> None:
        for runner in self._runners:
            runner.wake()

    def _announce(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    def _announce_from_thread(self) -> None:
        self._loop.call_soon_threadsafe(self._announce)
