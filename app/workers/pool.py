"""Workers that requests wait for: whichever is idle takes the next tasks."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from refclass.app.schemas.errors import Busy, ServiceError, Unavailable
from refclass.app.workers.process import Worker, WorkerLost, take_turn

T = TypeVar("T")

ATTEMPTS = 3  # workers that are killed together can fail one task twice
TURN_TASKS = 16  # sent together; more save nothing that can be measured


@dataclass(eq=False)
class _Task:
    work: Callable[[], Any]
    group: str | None
    outcome: asyncio.Future[Any]
    attempts: int = 0

    def end(self, result: Any) -> None:
        if self.outcome.done():  # its caller has left
            return
        if isinstance(result, Exception):
            self.outcome.set_exception(result)
        else:
            self.outcome.set_result(result)


class Pool:
    """Used from the event loop only."""

    def __init__(self, workers: Sequence[Worker], seconds: float, max_waiting: int) -> None:
        self._workers, self._seconds, self._max_waiting = workers, seconds, max_waiting
        # The last to finish goes next, since its caches are warm.
        self._idle = list(workers)
        self._busy: dict[Worker, asyncio.Task[None]] = {}
        self._queue: deque[_Task] = deque()
        self.last_answer = -math.inf
        """When a worker last finished a task, by `time.monotonic`."""

    @property
    def waiting(self) -> int:
        return len(self._queue)

    def admit(self) -> None:
        """Refuse a new request if too many wait already."""
        if self.waiting >= self._max_waiting:
            message = f"{self._max_waiting} requests are waiting already. Try again in a moment."
            raise Busy("too_many_requests", message)

    async def run(self, work: Callable[..., T], *args: Any, group: str | None = None) -> T:
        """Do some work, and again on another worker if this one is lost.

        group: tasks of one group that wait side by side may go to a worker in one message.
        """
        task = _Task(partial(work, *args), group, asyncio.get_running_loop().create_future())
        self._queue.append(task)
        self._dispatch()
        try:
            result: T = await task.outcome
        except asyncio.CancelledError:
            # One that has begun is seen out, or a hung worker would stay.
            with suppress(ValueError):
                self._queue.remove(task)
            raise
        return result

    async def start(self, work: Callable[[], object]) -> None:
        """Have every worker running, and past this first task."""
        await asyncio.gather(*(self.run(work) for _ in self._workers))

    async def revive(self, work: Callable[[], object]) -> None:
        """Replace the idle workers that have died, and give each this first task."""
        dead = [worker for worker in self._idle if not worker.is_alive()]
        self._idle.sort(key=dead.__contains__)
        await asyncio.gather(*(self.run(work) for _ in dead), return_exceptions=True)

    def stop(self) -> None:
        for working in self._busy.values():
            working.cancel()
        for worker in self._workers:
            worker.kill()

    def _dispatch(self) -> None:
        while self._queue and self._idle:
            worker = self._idle.pop()
            self._busy[worker] = asyncio.create_task(self._work(worker, self._next_turn()))

    def _next_turn(self) -> list[_Task]:
        """Take one task, and those of its group right behind it, up to a worker's fair share."""
        queue = self._queue
        share = min(math.ceil(len(queue) / len(self._workers)), TURN_TASKS)
        turn = [queue.popleft()]
        while len(turn) < share and turn[0].group and queue[0].group == turn[0].group:
            turn.append(queue.popleft())
        return turn

    async def _work(self, worker: Worker, turn: list[_Task]) -> None:
        """Keep a worker busy while any task waits. It has its next turn before callers wake."""
        while True:
            left = await self._take_turn(worker, turn)
            self._queue.extendleft(task for task in reversed(left) if not task.outcome.done())
            if not self._queue or not worker.started:
                break
            turn = self._next_turn()
            self._dispatch()
        del self._busy[worker]
        self._idle.insert(len(self._idle) if worker.started else 0, worker)
        self._dispatch()

    async def _take_turn(self, worker: Worker, turn: list[_Task]) -> list[_Task]:
        """Return the tasks that are still to be done."""
        try:
            async with asyncio.timeout(self._seconds):
                results = await worker.run(take_turn, [task.work for task in turn])
        except WorkerLost as lost:
            return self._after_fault(worker, turn, lost)
        except TimeoutError:
            message = f"The worker gave no answer in {self._seconds:g} seconds, and was stopped."
            return self._after_fault(worker, turn, Unavailable("time_limit", message))
        except Exception as error:  # a task that cannot be pickled, or no room for a process
            worker.kill()
            results = [error] * len(turn)
        else:
            self.last_answer = time.monotonic()
        for task, result in zip(turn, results, strict=False):
            task.end(result)
        return turn[len(results) :]

    def _after_fault(self, worker: Worker, turn: list[_Task], fault: ServiceError) -> list[_Task]:
        """Any of a turn's tasks may be the cause, so each goes alone from here on."""
        worker.discard(fault.code)
        for task in turn:
            task.group, task.attempts = None, task.attempts + 1
            may_retry = isinstance(fault, WorkerLost) or len(turn) > 1
            if task.attempts == ATTEMPTS or not may_retry:
                task.end(fault)
        return turn
