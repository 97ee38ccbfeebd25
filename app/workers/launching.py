"""How worker processes come into being. This is imported before any numerical library.

Importing those takes seconds, so a fork server does it once, and each worker is forked from it in
milliseconds. Windows has no fork server, and there each worker is spawned and imports for itself.
"""

import atexit
import multiprocessing.util
import os
import tempfile
from collections.abc import Callable
from socket import socket
from typing import Any

ENVIRONMENT = {
    # A product's bits depend on the thread count, and the workers already share the cores.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "PYTHONSAFEPATH": "1",  # or a stray random.py in the working folder would be imported
}
LONGEST_TEMPORARY_PATH = 70  # bytes; the fork server's socket lies under it, and may have only 103
_CAN_FORK = (
    "forkserver" in multiprocessing.get_all_start_methods()
    and len(tempfile.gettempdirb()) <= LONGEST_TEMPORARY_PATH
)
METHOD = "forkserver" if _CAN_FORK else "spawn"


def prepare(modules: list[str]) -> None:
    """Have the fork server import these, while the caller gets on with its own imports."""
    os.environ.update(ENVIRONMENT)
    if METHOD == "forkserver":
        from multiprocessing import forkserver

        forkserver.set_forkserver_preload(modules)
        forkserver.ensure_running()


def launch(main: Callable[..., None], line: socket, *args: Any) -> int:
    """Start a process, hand it its end of a line, and return its id. This waits for the start."""
    context: Any = multiprocessing.get_context(METHOD)
    with line:
        process = context.Process(target=main, args=(line, *args))
        process.start()
    return int(process.pid)


@atexit.register
def _kill_all() -> None:
    """Before the handler of `multiprocessing.util`, which would wait for them."""
    for process in multiprocessing.active_children():
        process.kill()
