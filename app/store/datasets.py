"""The records of uploaded tables."""

from dataclasses import asdict, dataclass

from sqlalchemy import Connection, delete, insert, select

from refclass.app.schemas.base import ModelVersion
from refclass.app.schemas.errors import Conflict
from refclass.app.store.database import Database, DatabaseAway, Records, new_id, now
from refclass.app.store.discards import discard, keep, removing
from refclass.app.store.folders import Folder
from refclass.app.store.jobs import ACTIVE, JobRecord, outlives_dataset, unknown_dataset
from refclass.app.store.schema import datasets, discards, jobs, versions


@dataclass(frozen=True)
class DatasetRecord:
    id: str
    filename: str
    rows: int
    size: int
    fingerprint: str
    created_at: float


class Datasets(Records):
    def __init__(self, database: Database, reserved_seconds: float) -> None:
        super().__init__(database)
        self.reserved_seconds = reserved_seconds

    def folder(self, dataset_id: str) -> Folder:
        return Folder(self._root / _place(dataset_id), f"dataset {dataset_id}")

    def reserve(self) -> str:
        """Return a new id, whose folder is soon removed unless `renew` or `add` follows.

        So a service that is killed leaves no upload behind.
        """
        dataset_id = new_id()
        with self._database.writing() as connection:
            self._postpone(connection, dataset_id)
        return dataset_id

    def renew(self, dataset_id: str) -> None:
        with self._database.writing() as connection:
            if self._is_reserved(connection, dataset_id):
                self._postpone(connection, dataset_id)

    def add(self, record: DatasetRecord) -> None:
        with self._database.writing() as connection:
            if not self._is_reserved(connection, record.id):
                message = "The database was away for too long during this upload. Send it again."
                raise DatabaseAway("database_unavailable", message)
            connection.execute(insert(datasets).values(asdict(record)))
            keep(connection, _place(record.id))

    def get(self, dataset_id: str) -> DatasetRecord:
        with self._database.reading() as connection:
            return _get(connection, dataset_id)

    def files(self, dataset_id: str) -> Folder:
        """As `folder`, for a dataset that must exist."""
        return self.folder(self.get(dataset_id).id)

    def page(self, before: str | None, limit: int) -> list[DatasetRecord]:
        """Return the newest first."""
        query = select(datasets).order_by(datasets.c.id.desc()).limit(limit)
        rows = self._database.rows(query.where(datasets.c.id < before) if before else query)
        return [DatasetRecord(**row._asdict()) for row in rows]

    def delete(self, dataset_id: str) -> list[ModelVersion]:
        """Remove a dataset and the results made from it. Return the versions trained on it."""
        with removing(self._database) as connection:
            _get(connection, dataset_id)
            for row in connection.execute(select(jobs).filter_by(dataset_id=dataset_id)).all():
                job = JobRecord(**row._asdict())
                if job.status in ACTIVE and job.reads_dataset:
                    message = f"Job {job.id} needs this dataset. Wait for it, or cancel it."
                    raise Conflict("dataset_in_use", message)
                if not job.adds_version and not outlives_dataset(connection, job):
                    discard(connection, job.place)
            connection.execute(delete(datasets).where(datasets.c.id == dataset_id))
            discard(connection, _place(dataset_id))
            holders = select(versions.c.name, versions.c.version).filter_by(dataset_id=dataset_id)
            return [ModelVersion(*row) for row in sorted(connection.execute(holders))]

    def _postpone(self, connection: Connection, dataset_id: str) -> None:
        due = now(connection) + self.reserved_seconds
        discard(connection, _place(dataset_id), due)

    def _is_reserved(self, connection: Connection, dataset_id: str) -> bool:
        due = select(discards.c.due).where(discards.c.folder == _place(dataset_id))
        return (connection.scalar(due) or 0) > now(connection)


def _place(dataset_id: str) -> str:
    return f"datasets/{dataset_id}"


def _get(connection: Connection, dataset_id: str) -> DatasetRecord:
    row = connection.execute(select(datasets).where(datasets.c.id == dataset_id)).first()
    if row is None:
        raise unknown_dataset(dataset_id)
    return DatasetRecord(**row._asdict())
