"""A thread that claims jobs one at a time, and watches over the process that does each."""

import asyncio
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from refclass.app.jobs.evaluation import evaluate
from refclass.app.jobs.revision import revise
from refclass.app.jobs.scoring import score
from refclass.app.jobs.submissions import REQUESTS
from refclass.app.jobs.tasks import Task
from refclass.app.jobs.training import train
from refclass.app.operations.logs import log
from refclass.app.operations.settings import MEGABYTE, Settings
from refclass.app.schemas.errors import DiskFull, ServiceError, Unavailable, explain, internal_error
from refclass.app.store.database import DatabaseAway
from refclass.app.store.jobs import JobRecord
from refclass.app.store.store import Store
from refclass.app.workers import cluster
from refclass.app.workers.cluster import ClusterAway
from refclass.app.workers.process import Worker, WorkerLost, out_of_memory, yield_to_predictions

T = TypeVar("T")

HEARTBEAT_SECONDS = 0.5  # also how soon a cancelled job stops, and a job from a replica starts
SWEEP_SECONDS = 2
RECHECK_SECONDS = 2  # each look at a cluster that is away adds lines to its log


WORK: dict[str, Callable[[Any, Task], str | None]] = {
    "train": train,
    "robust-train": train,
    "revise": revise,
    "score": score,
    "evaluate": evaluate,
}


def perform(task: Task, dask_address: str | None) -> str | None:
    """In the job's process: write and seal its folder. Return the kind of model in it, if any."""
    job, output = task.job, task.output
    output.remove()  # records restored from a backup may not know of an attempt that began
    output.create()
    with cluster.backend(dask_address):
        kind = WORK[job.kind](REQUESTS[job.kind].model_validate(job.request), task)
    output.seal()
    return kind


class _Interrupted(Exception):
    """The job was cancelled or given to another runner, or the service is stopping."""


class Runner:
    def __init__(self, store: Store, settings: Settings, on_change: Callable[[], None]) -> None:
        self._store, self._settings, self._on_change = store, settings, on_change
        self._worker = Worker("job", yield_to_predictions)
        self._wake, self._stopping = threading.Event(), threading.Event()
        self._next_sweep = self._next_check = 0.0
        self._lack: str | None = None
        self._thread = threading.Thread(target=self._serve, name="job-runner", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._wake.set()

    def stop(self) -> None:
        """Kill the job in hand, and put it back in the queue."""
        self._stopping.set()
        self._wake.set()
        self._thread.join()

    def _serve(self) -> None:
        while not self._stopping.is_set():
            self._wake.clear()
            try:
                if job := self._claim():
                    self._run(job)
                    continue
                self._sweep()
            except _Interrupted:
                break
            except ServiceError as error:
                log.warning("runner_waits", extra={"code": error.code})
            except Exception:
                log.exception("runner_failed")
            self._wake.wait(HEARTBEAT_SECONDS)

    def _claim(self) -> JobRecord | None:
        leases, address = self._store.leases, self._settings.dask_address
        if not leases.has_work():
            return None
        if address is not None and (reason := self._cluster_lacks(address)):
            leases.explain_wait(reason)
            return None
        return leases.claim()

    def _cluster_lacks(self, address: str) -> str | None:
        """Return why the cluster can take no job, if it cannot."""
        root = self._store.root
        if time.monotonic() >= self._next_check:
            try:
                asyncio.run(self._in_a_process(lambda: None, cluster.check, address, root))
                self._lack = None
            except ClusterAway as away:
                if away.message != self._lack:
                    log.warning("jobs_wait", extra={"reason": away.message})
                self._lack, self._next_check = away.message, time.monotonic() + RECHECK_SECONDS
        return self._lack

    def _sweep(self) -> None:
        if time.monotonic() >= self._next_sweep:
            self._next_sweep = time.monotonic() + SWEEP_SECONDS
            self._store.sweep()

    def _run(self, job: JobRecord) -> None:
        about = {"job_id": job.id, "kind": job.kind, "model": job.name, "attempt": job.attempt}
        log.info("job_started", extra=about)
        self._record(self._attempt(job))
        self._on_change()
        after = self._store.jobs.get(job.id)
        outcome = {"status": after.status, "code": after.error_code, "version": after.version}
        log.info("job_stopped", extra=about | outcome)

    def _attempt(self, job: JobRecord) -> Callable[[], None]:
        """Do the job, and return the change to its record that follows."""
        leases = self._store.leases
        try:
            return partial(leases.succeed, job, self._perform(job))
        except _Interrupted:
            ending = partial(leases.release, job)
        except (ClusterAway, DatabaseAway) as away:
            ending = partial(leases.release, job, away.message)
        except WorkerLost as lost:
            self._worker.discard(lost.code)
            ending = partial(leases.retry, job, lost)
        except Exception as error:
            if (known := explain(error)) is None:
                log.exception("runner_failed")
            ending = partial(leases.fail, job, known or internal_error())
        # On a full disk, the record cannot be written until this room is given back.
        self._store.jobs.folder(job).remove()
        return ending

    def _perform(self, job: JobRecord) -> str | None:
        models, datasets = self._store.models, self._store.datasets
        used = filter(None, (job.version, job.request.get("compare_with")))
        task = Task(
            job=job,
            output=self._store.jobs.folder(job),
            dataset=datasets.get(job.dataset_id) if job.reads_dataset else None,
            table=datasets.folder(job.dataset_id),
            versions=tuple(models.folder(models.resolve(job.name, number)) for number in used),
        )
        check = partial(self._check_on, job, time.monotonic())
        return asyncio.run(self._in_a_process(check, perform, task, self._settings.dask_address))

    async def _in_a_process(
        self, check: Callable[[], None], work: Callable[..., T], *args: Any
    ) -> T:
        """The process ends with its work, so that no rows or model stay in memory.

        check: is called at each heartbeat, and stops the work by raising.
        """
        working = asyncio.create_task(self._worker.run(work, *args))
        try:
            while not (await asyncio.wait([working], timeout=HEARTBEAT_SECONDS))[0]:
                if self._stopping.is_set():
                    raise _Interrupted
                check()
            return working.result()
        finally:
            working.cancel()
            self._worker.kill()

    def _check_on(self, job: JobRecord, began: float) -> None:
        seconds, megabytes = self._settings.job_seconds, self._settings.job_memory_mb
        # If the database is away the work goes on, and the attempt's number guards its ending.
        with suppress(Unavailable, DiskFull):
            if not self._store.leases.renew(job, self._worker.progress):
                raise _Interrupted
        if time.monotonic() - began > seconds:
            message = (
                f"The job passed its time limit of {seconds:g} seconds. "
                "Use fewer rows or columns, or raise REFCLASS_JOB_SECONDS."
            )
            raise ServiceError("time_limit", message)
        if megabytes and self._worker.memory > megabytes * MEGABYTE:
            raise out_of_memory()

    def _record(self, ending: Callable[[], None]) -> None:
        """Wait for the database, so that finished work is not lost to a short outage."""
        while True:
            try:
                return ending()
            except (Unavailable, DiskFull):
                if self._stopping.wait(HEARTBEAT_SECONDS):
                    raise
