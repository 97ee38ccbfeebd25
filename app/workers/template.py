"""The idle process that workers are forked from.

Importing the numerical libraries takes seconds, and a fork takes milliseconds and shares their
memory. The web process cannot be forked once it serves: it has threads, and patients in memory.
"""

import gc
import os
import pickle
import select
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from typing import NoReturn

from threadpoolctl import threadpool_limits

# A product's bits depend on the thread count, and the workers already share the cores.
THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
ONE_THREAD = dict.fromkeys((*THREAD_COUNTS, "VECLIB_MAXIMUM_THREADS"), "1")


class Template:
    def __init__(self) -> None:
        self._requests: socket.socket | None = None
        self._lock = threading.Lock()

    def copy_this_process(self) -> None:
        """Spare the template its own imports. Call it before opening anything, or any thread."""
        if sys.platform != "linux":  # macOS's own libraries may not survive this
            return
        gc.freeze()  # or each collection would copy the shared pages
        self._requests, theirs = socket.socketpair()
        with theirs:
            if os.fork() == 0:
                self._requests.close()
                _serve(theirs)

    def fork(self) -> socket.socket:
        """Return the line to a new process, which calls the first thing sent with its own end."""
        ours, theirs = socket.socketpair()
        with self._lock, theirs:
            if self._requests is None or has_hung_up(self._requests.fileno()):
                self._requests = self._start_afresh()
            with suppress(ConnectionError):  # then the line is dead, as that of any lost worker
                socket.send_fds(self._requests, [b"+"], [theirs.fileno()])
        return ours

    def _start_afresh(self) -> socket.socket:
        ours, theirs = socket.socketpair()
        modules = [name for name in list(sys.modules) if name.startswith("refclass.app.")]
        # -P, or a stray random.py in the working folder would be imported.
        command = [sys.executable, "-P", "-m", __name__, str(theirs.fileno()), *modules]
        with theirs:
            self._process = subprocess.Popen(
                command, pass_fds=[theirs.fileno()], env=os.environ | ONE_THREAD
            )
        return ours


template = Template()


def has_hung_up(line: int, milliseconds: int | None = 0) -> bool:
    """Return whether the other end of a line closes within this time."""
    watch = select.poll()
    watch.register(line, select.POLLHUP)
    return bool(watch.poll(milliseconds))


def _serve(requests: socket.socket, *modules: str) -> NoReturn:
    """Fork a worker for each line that arrives, until the service has gone."""
    try:
        # Ctrl-C and service managers signal the whole group, but requests in flight must finish.
        # With SIGCHLD ignored, a dead worker leaves no zombie.
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGCHLD):
            signal.signal(number, signal.SIG_IGN)
        for module in modules:
            import_module(module)
        os.environ.update(ONE_THREAD)
        threadpool_limits(1)
        gc.freeze()
        while lines := socket.recv_fds(requests, 1, 1)[1]:
            with Connection(lines[0]) as line, suppress(BlockingIOError):
                if os.fork() == 0:
                    requests.close()
                    _work(line)
    finally:
        os._exit(0)  # a copy must never return into the code that it was copied from


def _work(line: Connection) -> NoReturn:
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        threading.Thread(target=_exit_with, args=(line.fileno(),), daemon=True).start()
        pickle.loads(line.recv_bytes())(line)
    finally:
        os._exit(1)


def _exit_with(line: int) -> None:
    has_hung_up(line, None)
    os._exit(1)


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])), *sys.argv[2:])
