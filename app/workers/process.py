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
from contextlib import suppress
from functools import partial
from multiprocessing import parent_process
from pathlib import Path
from typing import Any, TypeVar, cast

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
    """Used from one event loop. The process starts with the first task.

    They talk over a socket, which a loop can watch on every system, as it cannot a pipe on Windows.
    """

    def __init__(self, pool: str, setup: Callable[[], None] | None = None) -> None:
        self._pool, self._setup = pool, setup
        self._process: psutil.Process | None = None
        self._line: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None
        self.progress = 0.0
        """What the process last told `report_progress`."""
        metrics.worker_restarts.labels(pool)

    @property
    def started(self) -> bool:
        return self._line is not None

    @property
    def memory(self) -> int:
        """The process's resident bytes."""
        with suppress(psutil.NoSuchProcess):
            if self._process:
                return self._process.memory_info().rss
        return 0

    def is_alive(self) -> bool:
        return self._line is not None and not (self._line[0].at_eof() or self._line[1].is_closing())

    async def run(self, work: Callable[..., T], *args: Any) -> T:
        """Do some work, whose failure is a `ServiceError`. If this is cancelled, call `kill`."""
        task = _framed(partial(work, *args))
        if self.started and not self.is_alive():
            self.discard("worker_died")
        try:
            reader, writer = self._line or await self._start()
            writer.write(task)
            while True:
                (length,) = _LENGTH.unpack(await reader.readexactly(_LENGTH.size))
                match pickle.loads(await reader.readexactly(length)):
                    case float(share):
                        self.progress = share
                    case (result,):
                        return cast(T, result)
                    case error:
                        raise error
        except (EOFError, OSError, psutil.NoSuchProcess):
            raise worker_died() from None

    def discard(self, fault: str) -> None:
        """Kill the process after a fault. The next task starts a new one."""
        log.warning("worker_replaced", extra={"pool": self._pool, "code": fault})
        metrics.worker_restarts.labels(self._pool).inc()
        self.kill()

    def kill(self) -> None:
        """End the process. One that is still being launched finds its line closed, and leaves."""
        if self._line:
            self._line[1].transport.abort()
        with suppress(psutil.NoSuchProcess):
            if self._process:
                self._process.kill()
        self._line, self._process, self.progress = None, None, 0.0

    async def _start(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        ours, theirs = socket.socketpair()
        line = self._line = await asyncio.open_connection(sock=ours)
        pid = await asyncio.to_thread(launch, _serve, theirs, self._pool, self._setup)
        # Unlike multiprocessing's handle, this can still kill it when the fork server has gone.
        self._process = psutil.Process(pid)
        return line


def _framed(message: object) -> bytes:
    pickled = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return _LENGTH.pack(len(pickled)) + pickled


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
    with suppress(ConnectionError), line, line.makefile("rb") as tasks:
        while len(header := tasks.read(_LENGTH.size)) == _LENGTH.size:
            line.sendall(_outcome(tasks.read(*_LENGTH.unpack(header))))


def _exit_with_the_service() -> None:
    if service := parent_process():
        service.join()
        os._exit(1)


def take_turn(tasks: Sequence[Callable[[], Any]]) -> list[Any]:
    """Do at least one task, and as many as fit in a turn. Return each one's result or error."""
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
