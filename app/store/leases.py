"""The records of jobs, as runners see them: claimed under a lease, and ended exactly once."""

import time

from sqlalchemy import ColumnElement, Connection, and_, false, insert, or_, select, update

from refclass.app.schemas.errors import Conflict, Damaged, NotFound, ServiceError, Unavailable
from refclass.app.store.database import Database, Records, now
from refclass.app.store.discards import discard
from refclass.app.store.history import Author
from refclass.app.store.jobs import JobRecord, change_job, end_job, get_job, remarked
from refclass.app.store.models import next_version, set_live
from refclass.app.store.schema import jobs, versions
from refclass.core.notices import joined

RETRIES = 1  # a job that kills its worker twice would do so a third time

_ABANDONED = Unavailable("service_died", "The service stopped without warning while this job ran.")


class Leases(Records):
    """Every change is conditional on the attempt, so a runner that lost its job changes nothing."""

    def __init__(self, database: Database, seconds: float) -> None:
        super().__init__(database)
        self._seconds = seconds

    def has_work(self) -> bool:
        with self._database.reading() as connection:
            due = or_(jobs.c.status == "queued", self._abandoned(connection))
            return connection.scalar(select(jobs.c.id).where(due).limit(1)) is not None

    def claim(self) -> JobRecord | None:
        """Take the oldest queued job, after queueing again those whose runner has gone."""
        with self._database.writing() as connection:
            self._recover(connection)
            queued = select(jobs).where(jobs.c.status == "queued").order_by(jobs.c.id).limit(1)
            row = connection.execute(queued).first()
            if row is None:
                return None
            job = JobRecord(**row._asdict())
            _explain_wait(connection, None)  # from here on, the others wait only for their turn
            running = {"status": "running", "lease_ends": now(connection) + self._seconds}
            change_job(connection, job, attempt=job.attempt + 1, **running)
            return get_job(connection, job.id)

    def explain_wait(self, reason: str) -> None:
        """Say on every job that has no runner why it does not start."""
        with self._database.writing() as connection:
            self._recover(connection)
            _explain_wait(connection, reason)

    def renew(self, job: JobRecord, progress: float) -> bool:
        """Extend the lease. Return False if the job was cancelled or given to another runner."""
        with self._database.writing() as connection:
            if not _held(connection, job):
                return False
            ends = now(connection) + self._seconds
            change_job(connection, job, lease_ends=ends, progress=progress)
            return True

    def succeed(self, job: JobRecord, model_kind: str | None) -> None:
        """End a job whose folder is sealed, and add its version in the same transaction."""
        with self._database.writing() as connection:
            if not _held(connection, job):
                return
            if gone := _deleted_model(connection, job):
                return _fail(connection, job, gone)
            number = self._add_version(connection, job, model_kind) if model_kind else job.version
            end_job(connection, job, "succeeded", progress=1, version=number)

    def fail(self, job: JobRecord, cause: ServiceError) -> None:
        with self._database.writing() as connection:
            if _held(connection, job):
                _fail(connection, job, _deleted_model(connection, job) or cause)

    def retry(self, job: JobRecord, cause: ServiceError) -> None:
        """Queue a job whose worker was lost once more, or fail it with that cause."""
        with self._database.writing() as connection:
            if _held(connection, job):
                _retry(connection, job, cause)

    def release(self, job: JobRecord, reason: str | None = None) -> None:
        """Queue a job again through no fault of its own, which spends no retry."""
        with self._database.writing() as connection:
            if _held(connection, job):
                _requeue(connection, job, job.faults, reason)

    def _add_version(self, connection: Connection, job: JobRecord, kind: str) -> int:
        """A version that cannot go live is kept all the same, and the job says why."""
        author = Author(job.submitted_by, job.request.get("reason"))
        # A revised version holds the same training rows as the one that it starts from.
        revised = select(versions.c.dataset_id).filter_by(name=job.name, version=job.version)
        trained_on = connection.scalar(revised) or job.dataset_id
        number = next_version(connection, job.name, author, job.version)
        row = (job.name, number, kind, job.place, trained_on, job.id, now(connection))
        connection.execute(insert(versions).values(row))
        try:
            if job.request["promote"]:
                set_live(connection, self._root, job.name, number, author)
        except (Conflict, Damaged) as refusal:
            message = joined([f"Version {number} is not live.", refusal.message])
            change_job(connection, job, **remarked(refusal.code, message))
        return number

    def _abandoned(self, connection: Connection) -> ColumnElement[bool]:
        # No runner could renew while the database was away, so each gets a lease's time to do so.
        if time.monotonic() - self._database.last_failure < self._seconds:
            return false()
        return and_(jobs.c.status == "running", jobs.c.lease_ends < now(connection))

    def _recover(self, connection: Connection) -> None:
        for lost in connection.execute(select(jobs).where(self._abandoned(connection))).all():
            _retry(connection, JobRecord(**lost._asdict()), _ABANDONED)


def _held(connection: Connection, job: JobRecord) -> bool:
    """Return whether this attempt still has the job. If not, what it wrote is of no use."""
    current = get_job(connection, job.id)
    if current.attempt == job.attempt and current.status in ("running", "succeeded"):
        # A success whose commit was not acknowledged is recorded again: its files must stay.
        return current.status == "running"
    discard(connection, job.place)
    return False


def _retry(connection: Connection, job: JobRecord, cause: ServiceError) -> None:
    if job.faults < RETRIES:
        _requeue(connection, job, job.faults + 1, None)
    else:
        _fail(
            connection,
            job,
            ServiceError(cause.code, joined([cause.message, "It was tried twice."])),
        )


def _fail(connection: Connection, job: JobRecord, cause: ServiceError) -> None:
    end_job(connection, job, "failed", **remarked(cause.code, cause.message))
    discard(connection, job.place)


def _deleted_model(connection: Connection, job: JobRecord) -> ServiceError | None:
    """Return why a job must fail if its version has gone: a deleted model gives no answers."""
    used = select(versions).where(versions.c.name == job.name, versions.c.version == job.version)
    if job.trains or connection.execute(used).first():
        return None
    message = f"Version {job.version} of model '{job.name}' was deleted before the job ended."
    return NotFound("unknown_version", message)


def _explain_wait(connection: Connection, reason: str | None) -> None:
    unexplained = and_(jobs.c.status == "queued", jobs.c.waiting_for.is_distinct_from(reason))
    connection.execute(update(jobs).where(unexplained).values(waiting_for=reason))


def _requeue(connection: Connection, job: JobRecord, faults: int, reason: str | None) -> None:
    queued = {"status": "queued", "progress": 0, "lease_ends": None}
    change_job(connection, job, faults=faults, waiting_for=reason, **queued)
    discard(connection, job.place)
