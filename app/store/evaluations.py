"""A model's evaluations: the jobs whose results are still there."""

from sqlalchemy import select

from refclass.app.store.database import Database
from refclass.app.store.jobs import JobRecord
from refclass.app.store.schema import datasets, jobs, versions


def evaluations_of(database: Database, name: str, version: int | None = None) -> list[JobRecord]:
    """Return those of one version, or of all that the model still has, newest first."""
    query = (
        select(jobs, datasets.c.id.label("dataset"))
        .join(versions, (versions.c.name == jobs.c.name) & (versions.c.version == jobs.c.version))
        .outerjoin(datasets, datasets.c.id == jobs.c.dataset_id)
        .where(jobs.c.name == name, jobs.c.kind == "evaluate", jobs.c.status == "succeeded")
        .order_by(jobs.c.id.desc())
    )
    if version is not None:
        query = query.where(jobs.c.version == version)
    with database.reading() as connection:
        rows = [row._asdict() for row in connection.execute(query)]
    return [JobRecord(**row) for row in rows if row.pop("dataset") or row["request"].get("keep")]
