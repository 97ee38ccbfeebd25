"""A model's evaluations. One goes with its dataset or, if it was to be kept, with its version."""

from pathlib import Path

from sqlalchemy import Connection, select

from refclass.app.store.database import Database
from refclass.app.store.discards import discard, sweep
from refclass.app.store.jobs import DELETED, JobRecord, change_job, get_job
from refclass.app.store.schema import datasets, jobs, versions


def evaluations_of(database: Database, name: str, version: int | None = None) -> list[JobRecord]:
    """Return those of one version, or of all that the model still has, newest first."""
    with database.reading() as connection:
        return _listed(connection, name, version)


def delete_evaluation(database: Database, root: Path, job_id: str) -> None:
    with database.writing() as connection:
        _delete(connection, get_job(connection, job_id))
    sweep(database, root)


def outlives_dataset(connection: Connection, job: JobRecord) -> bool:
    return _is_kept(job) and job in _listed(connection, job.name, job.version)


def delete_kept(connection: Connection, name: str, version: int) -> None:
    """Call this before the version's record goes."""
    for job in filter(_is_kept, _listed(connection, name, version)):
        _delete(connection, job)


def _is_kept(job: JobRecord) -> bool:
    return bool(job.request.get("keep"))


def _delete(connection: Connection, job: JobRecord) -> None:
    change_job(connection, job, error_code=DELETED, error_message="The evaluation was deleted.")
    discard(connection, job.place)


def _listed(connection: Connection, name: str, version: int | None) -> list[JobRecord]:
    query = (
        select(jobs, datasets.c.id.label("dataset"))
        .join(versions, (versions.c.name == jobs.c.name) & (versions.c.version == jobs.c.version))
        .outerjoin(datasets, datasets.c.id == jobs.c.dataset_id)
        .where(jobs.c.name == name, jobs.c.kind == "evaluate", jobs.c.status == "succeeded")
        .where(jobs.c.error_code.is_(None))
        .order_by(jobs.c.id.desc())
    )
    if version is not None:
        query = query.where(jobs.c.version == version)
    rows = [row._asdict() for row in connection.execute(query)]
    found = [(row.pop("dataset"), JobRecord(**row)) for row in rows]
    return [job for dataset, job in found if dataset or _is_kept(job)]
