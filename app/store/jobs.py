"""The records of jobs, as their submitters see them. A job's row is the truth about it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import Connection, func, insert, select, update

from refclass.app.operations import metrics
from refclass.app.schemas.errors import Busy, Conflict, Damaged, Invalid, NotFound
from refclass.app.schemas.jobs import Status
from refclass.app.store.database import Database, Records, after_commit, new_id, now
from refclass.app.store.discards import discard, removing
from refclass.app.store.folders import EVALUATION, Folder
from refclass.app.store.schema import datasets, jobs, versions
from refclass.core.notices import Notice, Part, parts_of, route, say
from refclass.core.training.evaluation import Evaluation

ACTIVE = ("queued", "running")
DELETED = "result_deleted"

Completion = Callable[[dict[str, Any]], dict[str, Any]]
"""Gives a stored request the defaults of the fields that later releases have added."""


@dataclass(frozen=True, kw_only=True)
class Submission:
    kind: str
    request: dict[str, Any]
    dataset_id: str
    name: str
    version: int | None = None
    """The version that the job uses or, once it has succeeded, the one that it added."""
    idempotency_key: str | None = None
    submitted_by: str | None = None
    """The name of the caller's key."""

    @property
    def reads_dataset(self) -> bool:
        """A revision without a table only names the one that its model was trained on."""
        return self.kind != "revise" or self.request.get("dataset_id") is not None


@dataclass(frozen=True, kw_only=True)
class JobRecord(Submission):
    id: str
    created_at: float
    status: Status = "queued"
    progress: float = 0.0
    attempt: int = 0
    """Rises with each claim, so that a runner that lost the job can no longer finish it."""
    faults: int = 0
    lease_ends: float | None = None
    waiting_for: str | None = None
    error_code: str | None = None
    error_message: str | None = None
    error_parts: list[dict[str, Any]] | None = None
    ended_at: float | None = None

    @property
    def remark(self) -> Notice | None:
        """Why the job failed or, if it succeeded, what it left undone."""
        if self.error_code is None:
            return None
        parts = tuple(Part(**part) for part in self.error_parts or ())
        return Notice(self.error_code, self.error_message or "", parts=parts)

    @property
    def trains(self) -> bool:
        return self.kind in ("train", "robust-train")

    @property
    def adds_version(self) -> bool:
        return self.trains or self.kind == "revise"

    @property
    def is_kept(self) -> bool:
        """Whether this is an evaluation that goes with its version, and not with its dataset."""
        return bool(self.request.get("keep"))

    @property
    def place(self) -> str:
        """Where this attempt writes. No user's text is part of it."""
        return f"{'versions' if self.adds_version else 'results'}/{self.id}-{self.attempt}"


class Jobs(Records):
    def __init__(self, database: Database, max_queued: int) -> None:
        super().__init__(database)
        self._max_queued = max_queued

    def folder(self, job: JobRecord) -> Folder:
        return Folder(self._root / job.place, f"job {job.id}")

    def repeated(self, submission: Submission, complete: Completion) -> JobRecord | None:
        """Return the job that an earlier try of this submission made, if there is one."""
        with self._database.reading() as connection:
            return _repeated(connection, submission, complete)

    def submit(self, submission: Submission) -> JobRecord:
        with self._database.writing() as connection:
            if earlier := _repeated(connection, submission):
                return earlier
            if submission.reads_dataset and not _has_dataset(connection, submission):
                raise unknown_dataset(submission.dataset_id)
            if _queued(connection) >= self._max_queued:
                message = f"{self._max_queued} jobs are waiting already. Try again later."
                raise Busy("queue_full", message)
            job = JobRecord(**asdict(submission), id=new_id(), created_at=now(connection))
            connection.execute(insert(jobs).values(asdict(job)))
            return job

    def get(self, job_id: str) -> JobRecord:
        with self._database.reading() as connection:
            return get_job(connection, job_id)

    def result(self, job_id: str, kind: str) -> Folder:
        """Return the folder of a job of this kind that has succeeded."""
        job = self.get(job_id)
        if job.kind != kind:
            raise NotFound("no_such_result", f"This is a {job.kind} job. See its result_url.")
        if job.status != "succeeded":
            raise Conflict("no_result", f"The job has no result: its status is {job.status}.")
        if job.error_code == DELETED:
            raise NotFound(DELETED, "The result was deleted.")
        with self._database.reading() as connection:
            if not (_has_dataset(connection, job) or outlives_dataset(connection, job)):
                raise NotFound(DELETED, "The result was deleted with its dataset.")
        return self.folder(job)

    def evaluations(self, name: str, version: int | None = None) -> list[JobRecord]:
        """Return those of one version, or of all that the model still has, newest first."""
        with self._database.reading() as connection:
            return _evaluations(connection, name, version)

    def figures(self, evaluation: JobRecord) -> Evaluation | None:
        """Return None if they are damaged, which must not cost a list or a report the others."""
        with suppress(Damaged):
            return self.folder(evaluation).read(EVALUATION, Evaluation)
        return None

    def delete_evaluation(self, job_id: str) -> None:
        self.result(job_id, "evaluate")
        with removing(self._database) as connection:
            _delete_evaluation(connection, get_job(connection, job_id))

    def page(
        self, before: str | None, limit: int, status: Status | None, **wanted: str | None
    ) -> list[JobRecord]:
        """Return the newest first. wanted: a `kind` or a model's `name`; None is any."""
        given = {key: value for key, value in (wanted | {"status": status}).items() if value}
        query = select(jobs).filter_by(**given).order_by(jobs.c.id.desc()).limit(limit)
        if before:
            query = query.where(jobs.c.id < before)
        return [JobRecord(**row._asdict()) for row in self._database.rows(query)]

    def queued(self) -> int:
        with self._database.reading() as connection:
            return _queued(connection)

    def cancel(self, job_id: str) -> JobRecord:
        """End a job. Its runner, on any replica, stops the work at its next heartbeat."""
        with removing(self._database) as connection:  # it may be in the way of a dataset's deletion
            job = get_job(connection, job_id)
            if job.status in ("succeeded", "failed"):
                raise Conflict("job_ended", f"The job has {job.status} already.")
            if job.status in ACTIVE:
                end_job(connection, job, "cancelled", waiting_for=None)
                # Until the lease ends, the job's process may still be writing there.
                discard(connection, job.place, job.lease_ends or 0)
            return get_job(connection, job_id)


def unknown_dataset(dataset_id: str) -> NotFound:
    message = say(
        "There is no dataset '{id}'. {datasets} lists them.",
        id=dataset_id,
        datasets=route("GET /datasets"),
    )
    return NotFound("unknown_dataset", message)


def get_job(connection: Connection, job_id: str) -> JobRecord:
    row = connection.execute(select(jobs).where(jobs.c.id == job_id)).first()
    if row is None:
        message = say(
            "There is no job '{id}'. {jobs} lists them.", id=job_id, jobs=route("GET /jobs")
        )
        raise NotFound("unknown_job", message)
    return JobRecord(**row._asdict())


def remarked(code: str, message: str) -> dict[str, Any]:
    """Return the changes that give a job this `remark`. PostgreSQL stores no NUL."""
    parts = [asdict(part) for part in parts_of(message)]
    return {"error_code": code, "error_message": message.replace("\0", ""), "error_parts": parts}


def change_job(connection: Connection, job: JobRecord, **changes: Any) -> None:
    connection.execute(update(jobs).where(jobs.c.id == job.id).values(changes))


def end_job(connection: Connection, job: JobRecord, status: Status, **changes: Any) -> None:
    """A job ends in one transaction on one replica, so it is counted exactly once."""
    change_job(connection, job, status=status, ended_at=now(connection), **changes)
    after_commit(connection, metrics.jobs_ended.labels(job.kind, status).inc)


def outlives_dataset(connection: Connection, job: JobRecord) -> bool:
    return job.is_kept and job in _evaluations(connection, job.name, job.version)


def delete_kept(connection: Connection, name: str, version: int) -> None:
    """Call this before the version's record goes."""
    for job in _evaluations(connection, name, version):
        if job.is_kept:
            _delete_evaluation(connection, job)


def _delete_evaluation(connection: Connection, job: JobRecord) -> None:
    change_job(connection, job, error_code=DELETED, error_message="The evaluation was deleted.")
    discard(connection, job.place)


def _evaluations(connection: Connection, name: str, version: int | None) -> list[JobRecord]:
    query = (
        select(jobs)
        .filter_by(name=name, kind="evaluate", status="succeeded", error_code=None)
        .join(versions, (versions.c.name == jobs.c.name) & (versions.c.version == jobs.c.version))
        .order_by(jobs.c.id.desc())
    )
    rows = connection.execute(query.where(jobs.c.version == version) if version else query).all()
    found = (JobRecord(**row._asdict()) for row in rows)
    return [job for job in found if job.is_kept or _has_dataset(connection, job)]


def _has_dataset(connection: Connection, submission: Submission) -> bool:
    dataset = select(datasets.c.id).where(datasets.c.id == submission.dataset_id)
    return connection.scalar(dataset) is not None


def _queued(connection: Connection) -> int:
    return connection.execute(select(func.count()).where(jobs.c.status == "queued")).scalar_one()


def _repeated(
    connection: Connection, submission: Submission, complete: Completion = dict
) -> JobRecord | None:
    if submission.idempotency_key is None:
        return None
    same_key = select(jobs).where(jobs.c.idempotency_key == submission.idempotency_key)
    row = connection.execute(same_key).first()
    if row is None:
        return None
    same_work = (row.kind, row.name) == (submission.kind, submission.name)
    if not same_work or complete(row.request) != submission.request:
        message = "This Idempotency-Key came with another request before. Use a new key."
        raise Invalid("idempotency_key_reused", message)
    return JobRecord(**row._asdict())
