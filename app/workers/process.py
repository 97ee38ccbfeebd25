"""One worker process, which can be killed and replaced without harm to any other."""

import os
import pickle
import socket
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

import psutil

from refclass.app import metrics
from refclass.app.errors import ServiceError, Unavailable, explain, internal_error
from refclass.app.logs import configure_logs, log
from refclass.app.workers.template import has_hung_up, template

T = TypeVar("T")

NICENESS = 15

_to_service: Connection


class WorkerLost(Unavailable):
    """The worker died or ran out of memory. Another one may do better."""


class Worker:
    """The process starts with the first task, and does its tasks one after another."""

    def __init__(self, pool: str, setup: Callable[[], None] | None = None) -> None:
        self._pool, self._setup = pool, setup
        self._line: _Line | None = None
        metrics.worker_restarts.labels(pool)

    @property
    def started(self) -> bool:
        return self._line is not None

    @property
    def progress(self) -> float:
        """What the process last told `report_progress`."""
        return self._line.progress if self._line else 0.0

    @property
    def memory(self) -> int:
        """The process's resident bytes."""
        with suppress(psutil.NoSuchProcess):
            if self._line and self._line.process:
                return self._line.process.memory_info().rss
        return 0

    def submit(self, work: Callable[..., T], *args: Any) -> Future[T]:
        """Start some work, whose failure is a `ServiceError`."""
        if self._line and self._line.is_dead():
            self.discard("worker_died")
        if self._line is None:
            self._line = _Line(partial(_serve, self._pool, self._setup))
        return self._line.submit(partial(work, *args))

    def discard(self, fault: str) -> None:
        """Kill the process after a fault. The next task starts a new one."""
        log.warning("worker_replaced", extra={"pool": self._pool, "code": fault})
        metrics.worker_restarts.labels(self._pool).inc()
        self.kill()

    def kill(self) -> None:
        """End the process and whatever it is doing."""
        if self._line is not None:
            self._line.close()
            self._line = None


class _Line:
    """The service's end of the connection to one process, with the thread that waits on it."""

    def __init__(self, main: Callable[[Connection], None]) -> None:
        self.process: psutil.Process | None = None
        self.progress = 0.0
        self._socket = template.fork()
        self._connection = Connection(os.dup(self._socket.fileno()))
        self._thread = ThreadPoolExecutor(1, "worker-line")
        self._thread.submit(self._greet, main)

    def submit(self, task: Callable[[], T]) -> Future[T]:
        return self._thread.submit(self._ask, task)

    def is_dead(self) -> bool:
        return has_hung_up(self._socket.fileno())

    def close(self) -> None:
        if self.process is None:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)  # it exits as soon as it has started
        else:
            with suppress(psutil.NoSuchProcess):
                self.process.kill()
        self._thread.shutdown()  # the task in hand fails once the process has gone
        self._connection.close()
        self._socket.close()

    def _greet(self, main: Callable[[Connection], None]) -> None:
        self.process = psutil.Process(self._ask(main))

    def _ask(self, task: Callable[..., Any]) -> Any:
        try:
            self._connection.send_bytes(pickle.dumps(task, pickle.HIGHEST_PROTOCOL))
            while isinstance(message := self._connection.recv(), float):
                self.progress = message
        except (EOFError, OSError):
            raise worker_died() from None
        if isinstance(message, ServiceError):
            raise message
        return message[0]


def report_progress(share: float) -> None:
    """In a worker: tell the service how much of the task is done."""
    _to_service.send(min(float(share), 1.0))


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


def safe_error(error: Exception) -> ServiceError:
    """Let no library's message out of a worker: it may quote a patient's value."""
    if isinstance(error, MemoryError):
        return out_of_memory()
    if (known := explain(error)) is None:
        log.error("work_failed", exc_info=error)
    return known or internal_error()


def _serve(pool: str, setup: Callable[[], None] | None, line: Connection) -> None:
    """Answer each task with a tuple of its result, or with an error."""
    global _to_service
    _to_service = line
    configure_logs()
    if setup:
        setup()
    log.info("worker_started", extra={"pool": pool, "pid": os.getpid()})
    line.send((os.getpid(),))
    while True:
        line.send_bytes(_outcome(line.recv_bytes()))


def _outcome(task: bytes) -> bytes:
    try:
        return pickle.dumps((pickle.loads(task)(),), pickle.HIGHEST_PROTOCOL)
    except Exception as error:
        return pickle.dumps(safe_error(error))
