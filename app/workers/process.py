"""One worker process, which can be killed and replaced without harm to any other."""

import asyncio
import os
import pickle
import signal
import socket
import struct
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing import parent_process
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import psutil

from refclass.app.operations import metrics
from refclass.app.operations.logs import configure_logs, log
from refclass.app.schemas.errors import ServiceError, Unavailable, explain, internal_error
from refclass.app.workers.launching import launch

T = TypeVar("T")

NICENESS = 15
TURN_SECONDS = 0.02  # then a worker hands back what it has, so that nobody waits long behind it
_LENGTH = struct.Struct("!Q")  # of the pickle that follows

_to_service: socket.socket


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
            self._line = _Line(self._pool, self._setup)
        return self._line


class _Line:
    """The service's end of the connection to one process.

    It is a socket, which an event loop can watch on every system, as it cannot a pipe on Windows.
    """

    def __init__(self, pool: str, setup: Callable[[], None] | None) -> None:
        self.process: psutil.Process | None = None
        self.progress = 0.0
        self._socket, theirs = socket.socketpair()
        self._file = self._socket.makefile("rb")
        self._thread = ThreadPoolExecutor(1, "worker-line")
        self._launched = self._thread.submit(self._launch, theirs, pool, setup)
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    def submit(self, task: Callable[[], T]) -> Future[T]:
        return self._thread.submit(self._ask, task)

    async def ask(self, task: Callable[[], Any]) -> Any:
        """As `submit`, without the two hops between threads, which cost more than the message."""
        sent = _framed(task)
        try:
            if self._streams is None:
                await asyncio.wrap_future(self._launched)
                self._streams = await asyncio.open_connection(sock=self._socket.dup())
            reader, writer = self._streams
            if writer.is_closing():
                raise EOFError
            writer.write(sent)
            (length,) = _LENGTH.unpack(await reader.readexactly(_LENGTH.size))
            return _result(pickle.loads(await reader.readexactly(length)))
        except (EOFError, OSError):
            raise worker_died() from None

    def is_dead(self) -> bool:
        if self._streams:
            return self._streams[0].at_eof()
        try:
            return self.process is not None and self.process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    def close(self) -> None:
        if self._streams:
            self._streams[1].transport.abort()
        # A process that is still being launched is killed once it is there.
        self._launched.add_done_callback(lambda _: self._kill())
        self._thread.submit(self._release)  # the task in hand fails once the process has gone
        self._thread.shutdown(wait=self.process is not None)

    def _launch(self, theirs: socket.socket, *args: Any) -> BaseProcess:
        with theirs:
            child = launch(_serve, theirs, *args)
        # Unlike `child`, this can still kill the process when the fork server has gone.
        with suppress(psutil.NoSuchProcess):
            self.process = psutil.Process(child.pid)
        return child

    def _kill(self) -> None:
        with suppress(psutil.NoSuchProcess):
            if self.process:
                self.process.kill()

    def _release(self) -> None:
        self._file.close()
        self._socket.close()
        if not self._launched.cancelled() and not self._launched.exception():
            self._launched.result().join()

    def _ask(self, task: Callable[[], T]) -> T:
        try:
            self._launched.result()
            self._socket.sendall(_framed(task))
            while isinstance(message := pickle.loads(_receive(self._file)), float):
                self.progress = message
        except (EOFError, OSError):
            raise worker_died() from None
        return _result(message)


def _framed(message: object) -> bytes:
    pickled = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return _LENGTH.pack(len(pickled)) + pickled


def _receive(line: BinaryIO) -> bytes:
    if len(header := line.read(_LENGTH.size)) == _LENGTH.size:
        (length,) = _LENGTH.unpack(header)
        if len(pickled := line.read(length)) == length:
            return pickled
    raise EOFError


def _result(message: tuple[T] | ServiceError) -> T:
    if isinstance(message, ServiceError):
        raise message
    return message[0]


def report_progress(share: float) -> None:
    """In a worker: tell the service how much of the task is done."""
    _to_service.sendall(_framed(min(float(share), 1.0)))


def yield_to_predictions() -> None:
    """Have this process be the last to get a core, and the first killed if memory runs out."""
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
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


def _serve(line: socket.socket, pool: str, setup: Callable[[], None] | None) -> None:
    """Answer each task with a tuple of its result, or with an error."""
    global _to_service
    _to_service = line
    # Ctrl-C and service managers signal the whole group, but requests in flight must finish.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_exit_with_the_service, daemon=True).start()
    configure_logs()
    if setup:
        setup()
    log.info("worker_started", extra={"pool": pool, "pid": os.getpid()})
    with suppress(EOFError, ConnectionError), line, line.makefile("rb") as tasks:
        while True:
            line.sendall(_outcome(_receive(tasks)))


def _exit_with_the_service() -> None:
    if service := parent_process():
        service.join()
        os._exit(1)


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
        return _framed((pickle.loads(task)(),))
    except Exception as error:
        return _framed(safe_error(error))
