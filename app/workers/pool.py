"""Workers that requests wait for: whichever is idle takes the next task."""

import asyncio
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from refclass.app.errors import Busy, Unavailable
from refclass.app.workers.process import Worker, WorkerLost

T = TypeVar("T")

ATTEMPTS = 3  # workers that are killed together can fail one task twice


class Pool:
    """Used from the event loop only."""

    def __init__(self, workers: Sequence[Worker], seconds: float, max_waiting: int) -> None:
        self._workers, self._seconds, self._max_waiting = workers, seconds, max_waiting
        # The last to finish goes next, since its caches are warm.
        self._idle = list(workers)
        self._turns = asyncio.Semaphore(len(workers))
        self.waiting = 0
        self.last_answer = -float("inf")
        """When a worker last finished a task, by `time.monotonic`."""

    def admit(self) -> None:
        """Refuse a new request if too many wait already."""
        if self.waiting >= self._max_waiting:
            message = f"{self._max_waiting} requests are waiting already. Try again in a moment."
            raise Busy("too_many_requests", message)

    async def run(self, work: Callable[..., T], *args: Any) -> T:
        """Do some work, and again on another worker if this one is lost."""
        for _ in range(ATTEMPTS - 1):
            try:
                return await self._attempt(work, *args)
            except WorkerLost:
                continue
        return await self._attempt(work, *args)

    async def start(self, work: Callable[[], object]) -> None:
        """Have every worker running, and past this first task."""
        await asyncio.gather(*(self.run(work) for _ in self._workers))

    def tend(self, chore: Callable[[], object]) -> None:
        """Give each idle worker a short task, which replaces any that has died."""
        for worker in self._idle:
            worker.submit(chore)

    def stop(self) -> None:
        for worker in self._workers:
            worker.kill()

    async def _attempt(self, work: Callable[..., T], *args: Any) -> T:
        self.waiting += 1
        try:
            await self._turns.acquire()
        finally:
            self.waiting -= 1
        # A task that has begun is seen out if its caller leaves, or a hung worker would stay.
        return await asyncio.shield(self._on(self._idle.pop(), work, *args))

    async def _on(self, worker: Worker, work: Callable[..., T], *args: Any) -> T:
        try:
            async with asyncio.timeout(self._seconds):
                result = await asyncio.wrap_future(worker.submit(work, *args))
        except WorkerLost as lost:
            worker.discard(lost.code)
            raise
        except TimeoutError:
            worker.discard("time_limit")
            message = f"The worker gave no answer in {self._seconds:g} seconds, and was stopped."
            raise Unavailable("time_limit", message) from None
        finally:
            self._idle.insert(len(self._idle) if worker.started else 0, worker)
            self._turns.release()
        self.last_answer = time.monotonic()
        return result
