"""Sending a job's `joblib` tasks to a Dask cluster.

Dask is an extra, and slow to import, so it is imported only where an address is set.
"""

import pickle
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from joblib import parallel_config
from joblib.parallel import ParallelBackendBase, SequentialBackend

from refclass.app.schemas.errors import Unavailable
from refclass.app.workers import remote
from refclass.app.workers.process import worker_died

if TYPE_CHECKING:
    from distributed import Client, Future

CONNECT_SECONDS = 4
LOOK_SECONDS = 1  # how often a job that waits for a task looks at the cluster
PATIENCE_SECONDS = 10  # in mid-job; enough for a dead worker to be started again
FETCH_SECONDS = 60

_NOT_INSTALLED = "lacks this release of refclass. Install it there"


class ClusterAway(Unavailable):
    """The cluster cannot take work now. That is no fault of the job, which waits for it."""


def check(address: str, data_dir: Path) -> None:
    """Raise `ClusterAway` unless the cluster can take a job, and give this machine's results."""
    with _connected(address) as client, _scheduler_needed():
        if not client.nthreads(callback_timeout=CONNECT_SECONDS):
            raise _no_workers()
        try:
            client.run_on_scheduler(remote.software, callback_timeout=CONNECT_SECONDS)
        except (ImportError, AttributeError):
            raise _away(f"The Dask scheduler {_NOT_INSTALLED}.") from None
        needs = (remote.software(), data_dir)
        # A worker that does not answer has most likely just died. Dask works around that.
        with suppress(TimeoutError):
            found = client.run(
                remote.lacks, *needs, on_error="return", callback_timeout=CONNECT_SECONDS
            )
            for worker, lack in sorted(found.items()):
                if isinstance(lack, ImportError | AttributeError):
                    lack = _NOT_INSTALLED
                if isinstance(lack, str):
                    raise _away(f"The Dask worker at {worker} {lack}.")


@contextmanager
def backend(address: str | None) -> Iterator[None]:
    """Run the `joblib.Parallel` calls within on the cluster at this address, or here."""
    if address is None:
        yield
        return
    import dask

    # The advice that comes with this warning is to scatter; see `_Backend`.
    quiet = dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"})
    with quiet, _connected(address) as client, parallel_config(_Backend(client), n_jobs=-1):
        yield


@dataclass(frozen=True)
class _Sent:
    future: "Future"
    send_next: Callable[[], None]


class _Backend(ParallelBackendBase):
    """Hands each task to Dask, which places it, and runs it again if its worker dies.

    joblib's own Dask backend scatters arguments, which die with the worker that holds them, and
    waits for ever once a task is lost. Here the scheduler keeps each task whole until it is done.
    The job's own thread takes the results in order and sends a new task for each, so a file of
    any length has only a few chunks in memory.
    """

    supports_return_generator = True

    def __init__(self, client: "Client") -> None:
        super().__init__(nesting_level=0)
        self._client = client

    def effective_n_jobs(self, n_jobs: int) -> int:
        # Given 1, joblib would do the work here.
        return max(self._threads(), 2)

    def get_nested_backend(self) -> tuple[SequentialBackend, None]:
        return SequentialBackend(nesting_level=1), None

    def submit(self, func: Callable[[], list[Any]], callback: Callable[[], None]) -> _Sent:
        parcel = remote.Parcel(pickle.dumps(func, pickle.HIGHEST_PROTOCOL))
        try:
            return _Sent(self._client.submit(remote.run, parcel, pure=False), callback)
        except Exception:
            # Dask raises a bare Exception or a RuntimeError for a client that is cut off.
            if self._client.status != "running":
                raise _no_scheduler() from None
            raise

    def retrieve_result(self, out: _Sent, timeout: float | None = None) -> list[Any]:
        outcome = pickle.loads(self._wait_for(out.future).content)
        out.future.release()
        if isinstance(outcome, Exception):
            raise outcome
        out.send_next()
        return list(outcome)

    def _wait_for(self, future: "Future") -> remote.Parcel:
        from distributed import KilledWorker

        staffed = time.monotonic()
        while True:
            with _scheduler_needed():
                try:
                    future.exception(timeout=LOOK_SECONDS)  # waits for the end, and fetches nothing
                    result: remote.Parcel = future.result(timeout=FETCH_SECONDS)
                    return result
                except KilledWorker:
                    raise worker_died() from None
                except TimeoutError:
                    pass
            if self._threads():
                staffed = time.monotonic()
            elif time.monotonic() - staffed > PATIENCE_SECONDS:
                raise _no_workers()

    def _threads(self) -> int:
        if self._client.status != "running":
            raise _no_scheduler()
        with _scheduler_needed():
            return sum(self._client.nthreads(callback_timeout=PATIENCE_SECONDS).values())


@contextmanager
def _connected(address: str) -> Iterator["Client"]:
    """Closing the client, or the death of its process, drops the tasks that have not begun."""
    try:
        from refclass.app.workers.dask_client import bounded_client
    except ImportError:
        raise _away('Dask is not installed. Run pip install ".[cluster]".') from None
    with ExitStack() as stack:
        try:
            with _scheduler_needed():
                client = stack.enter_context(bounded_client(address, CONNECT_SECONDS))
        except (ValueError, TypeError, RuntimeError):
            message = "Dask cannot use REFCLASS_DASK_ADDRESS. Write it as tcp://scheduler:8786."
            raise _away(message) from None
        yield client


@contextmanager
def _scheduler_needed() -> Iterator[None]:
    try:
        yield
    except (OSError, CancelledError):
        raise _no_scheduler() from None


def _no_scheduler() -> ClusterAway:
    return _away("The Dask scheduler does not answer. Start it, or check REFCLASS_DASK_ADDRESS.")


def _no_workers() -> ClusterAway:
    return _away("The Dask cluster has no workers. Start one.")


def _away(message: str) -> ClusterAway:
    return ClusterAway("cluster_away", message)
