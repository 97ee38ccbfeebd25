"""One worker process, which can be killed and replaced without harm to any other."""

import asyncio
import os
import pickle
import socket
import struct
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

import psutil

from refclass.app.operations import metrics
from refclass.app.operations.logs import configure_logs, log
from refclass.app.schemas.errors import ServiceError, Unavailable, explain, internal_error
from refclass.app.workers.template import has_hung_up, template

T = TypeVar("T")

NICENESS = 15
TURN_SECONDS = 0.02  # then a worker hands back what it has, so that nobody waits long behind it
_LENGTH, _LONG_LENGTH = struct.Struct("!i"), struct.Struct("!Q")  # as `Connection` frames a message

_to_service: Connection


class WorkerLost(Unavailable):
    """The worker died or ran out of memory. Another one may do better."""


class Worker:
    """The process starts with the first task. A thread uses `submit`, or the event loop `ask`."""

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

    def is_alive(self) -> bool:
        return self._line is not None and not self._line.is_dead()

    def submit(self, work: Callable[..., T], *args: Any) -> Future[T]:
        """Start some work, whose failure is a `ServiceError`."""
        return self._living_line().submit(partial(work, *args))

    async def ask(self, tasks: Sequence[Callable[[], Any]]) -> list[Any]:
        """Do the first tasks: at least one, and as many as fit in a turn.

        Return each one's result or `ServiceError`, unless the worker is lost.
        """
        results: list[Any] = await self._living_line().ask(partial(_take_turn, tasks))
        return results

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

    def _living_line(self) -> "_Line":
        if self._line and self._line.is_dead():
            self.discard("worker_died")
        if self._line is None:
            self._line = _Line(partial(_serve, self._pool, self._setup))
        return self._line


class _Line:
    """The service's end of the connection to one process."""

    def __init__(self, main: Callable[[Connection], None]) -> None:
        self.process: psutil.Process | None = None
        self.progress = 0.0
        self._socket = template.fork()
        self._connection = Connection(os.dup(self._socket.fileno()))
        self._thread = ThreadPoolExecutor(1, "worker-line")
        self._greeting = self._thread.submit(self._greet, main)
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    def submit(self, task: Callable[[], T]) -> Future[T]:
        return self._thread.submit(self._ask, task)

    async def ask(self, task: Callable[[], Any]) -> Any:
        """As `submit`, without the two hops between threads, which cost more than the message."""
        sent = pickle.dumps(task, pickle.HIGHEST_PROTOCOL)
        try:
            if self._streams is None:
                await asyncio.wrap_future(self._greeting)
                self._streams = await asyncio.open_unix_connection(sock=self._socket.dup())
            reader, writer = self._streams
            if writer.is_closing():
                raise EOFError
            writer.write(_LENGTH.pack(len(sent)) + sent)
            (length,) = _LENGTH.unpack(await reader.readexactly(_LENGTH.size))
            if length < 0:
                (length,) = _LONG_LENGTH.unpack(await reader.readexactly(_LONG_LENGTH.size))
            return _result(pickle.loads(await reader.readexactly(length)))
        except (EOFError, OSError):
            raise worker_died() from None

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
        if self._streams:
            self._streams[1].transport.abort()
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
        return _result(message)


def _result(message: tuple[T] | ServiceError) -> T:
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


def _take_turn(tasks: Sequence[Callable[[], Any]]) -> list[Any]:
    results, ends = [], time.monotonic() + TURN_SECONDS
    for task in tasks:
        try:
            results.append(task())
        except Exception as error:
            if isinstance(safe := safe_error(error), WorkerLost):
                raise safe from None
            results.append(safe.with_traceback(None))
        if time.monotonic() > ends:
            break
    return results


def _outcome(task: bytes) -> bytes:
    try:
        return pickle.dumps((pickle.loads(task)(),), pickle.HIGHEST_PROTOCOL)
    except Exception as error:
        return pickle.dumps(safe_error(error))
