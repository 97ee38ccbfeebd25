"""One worker process, which can be killed and replaced without harm to any other."""

import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from loky import ProcessPoolExecutor

from refclass.app import metrics
from refclass.app.errors import Unavailable, explain, internal_error
from refclass.app.logs import configure_logs, log

T = TypeVar("T")

ENVIRONMENT = {
    # A product's bits depend on the thread count, and the workers already share the cores.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    # loky would take a growing cache of models for a leak.
    "LOKY_MAX_MEMORY_LEAK_SIZE": str(2**60),
}
PARENT_CHECK_SECONDS = 0.2
NICENESS = 15


class WorkerLost(Unavailable):
    """The worker died or ran out of memory. Another one may do better."""


class Worker:
    """The process starts with the first task. One dead worker would break a shared executor."""

    def __init__(self, pool: str, setup: Callable[..., None] | None = None, *args: Any) -> None:
        self._pool, self._setup = pool, (setup, args)
        self._executor: ProcessPoolExecutor | None = None
        self._pid: Future[int] = Future()

    @property
    def started(self) -> bool:
        return self._executor is not None

    @property
    def pid(self) -> int | None:
        """The process's id, once it has answered."""
        return self._pid.result() if self._pid.done() and not self._pid.exception() else None

    def submit(self, work: Callable[..., T], *args: Any) -> Future[T]:
        """Start some work, whose failure is a `ServiceError` or a `BrokenExecutor`."""
        future: Future[T]
        try:
            future = self._running().submit(_guarded, work, *args)
        except BrokenExecutor:
            self.discard("worker_died")
            future = self._running().submit(_guarded, work, *args)
        return future

    def discard(self, fault: str) -> None:
        """Kill the process after a fault. The next task starts a new one."""
        log.warning("worker_replaced", extra={"pool": self._pool, "code": fault})
        metrics.worker_restarts.labels(self._pool).inc()
        self.kill()

    def kill(self) -> None:
        """End the process and whatever it is doing."""
        if self._executor is not None:
            self._executor.shutdown(kill_workers=True)
            self._executor, self._pid = None, Future()

    def _running(self) -> ProcessPoolExecutor:
        if self._executor is None:
            # Otherwise a stray random.py in the working folder kills loky's helpers too.
            os.environ["PYTHONSAFEPATH"] = "1"
            # After a kill, loky's tracker frees our semaphores, and says so outside the JSON log.
            os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
            self._executor = ProcessPoolExecutor(
                max_workers=1,
                initializer=_begin,
                initargs=(os.getpid(), self._pool, *self._setup),
                env=ENVIRONMENT,
            )
            self._pid = self._executor.submit(os.getpid)
        return self._executor


def yield_to_predictions() -> None:
    """Have this process be the last to get a core, and the first killed if memory runs out."""
    os.nice(NICENESS)
    with suppress(OSError):  # only Linux has this
        Path("/proc/self/oom_score_adj").write_text("1000")


def worker_died() -> WorkerLost:
    message = "The worker process died, most likely killed for lack of memory."
    return WorkerLost("worker_died", message)


def out_of_memory() -> WorkerLost:
    message = "The worker ran out of memory. Use fewer rows or columns, or give it more."
    return WorkerLost("out_of_memory", message)


def _begin(parent: int, pool: str, setup: Callable[..., None] | None, args: tuple[Any]) -> None:
    # Ctrl-C and service managers signal the whole group, but requests in flight must finish.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    configure_logs()
    if setup:
        setup(*args)
    log.info("worker_started", extra={"pool": pool, "pid": os.getpid()})


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(PARENT_CHECK_SECONDS)
    os._exit(1)


def _guarded(work: Callable[..., T], *args: Any) -> T:
    """Let no library's message out of the worker: it may quote a patient's value."""
    try:
        return work(*args)
    except MemoryError:
        raise out_of_memory() from None
    except Exception as error:
        known = explain(error)
        if known is None:
            log.exception("work_failed")
        raise known or internal_error() from None
