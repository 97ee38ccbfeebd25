"""The records of models and their versions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from sqlalchemy import Connection, Integer, Row, bindparam, delete, func, insert, select, update
from sqlalchemy.dialects import sqlite

from refclass.app.schemas.base import ModelVersion
from refclass.app.schemas.errors import Conflict, NotFound
from refclass.app.schemas.models import ModelEntry, Statement, VersionEntry
from refclass.app.store.database import Records
from refclass.app.store.discards import discard, removing
from refclass.app.store.folders import Folder
from refclass.app.store.history import NOBODY, Author
from refclass.app.store.hooks import hand_over
from refclass.app.store.jobs import delete_kept
from refclass.app.store.ledgers import close_ledger
from refclass.app.store.schema import events, feedback, models, versions
from refclass.core.notices import route, say

# Every prediction runs this, so it is built once.
_RESOLVE = (
    select(versions, models.c.ledger)
    .join(models)
    .where(
        models.c.name == bindparam("name"),
        versions.c.version
        == func.coalesce(bindparam("version", type_=Integer), models.c.live_version),
    )
)
_RESOLVE_IN_SQLITE = str(_RESOLVE.compile(dialect=sqlite.dialect(paramstyle="named")))


@dataclass(frozen=True)
class VersionRecord:
    name: str
    version: int
    kind: str
    folder: str
    dataset_id: str
    job_id: str
    created_at: float
    ledger: int | None = field(default=None, compare=False)
    """The model's ledger, if it keeps one. Only `resolve` gives it."""

    @property
    def named(self) -> ModelVersion:
        return ModelVersion(self.name, self.version)


class Models(Records):
    def folder(self, record: VersionRecord) -> Folder:
        return _folder(self._root, record)

    def resolve(self, name: str, version: int | None) -> VersionRecord:
        """Return that version, or the live one. Never cached: all replicas see a change at once."""
        with self._database.reading() as connection:
            return _resolve(connection, name, version)

    def resolve_at_once(self, name: str, version: int | None) -> VersionRecord | None:
        """As `resolve`, if that takes no waiting and finds the version."""
        row = self._database.glance(_RESOLVE_IN_SQLITE, {"name": name, "version": version})
        return VersionRecord(**row) if row else None

    def get(self, name: str) -> ModelEntry:
        with self._database.reading() as connection:
            return _get(connection, name)

    def names(self) -> list[str]:
        return [row.name for row in self._database.rows(select(versions.c.name).distinct())]

    def page(self, after: str | None, limit: int) -> list[ModelEntry]:
        """Return the models in the order of their names."""
        # PostgreSQL would sort by its locale.
        key = models.c.name.collate("BINARY" if self._database.is_sqlite else "C")
        names = select(models.c.name).where(models.c.live_version.is_not(None))
        names = names.where(key > (after or "")).order_by(key).limit(limit)
        with self._database.reading() as connection:
            found = (_find(connection, name) for name in connection.scalars(names).all())
            return [model for model in found if model]

    def promote(self, name: str, version: int, author: Author = NOBODY) -> ModelEntry:
        with self._database.writing() as connection:
            _resolve(connection, name, version)
            set_live(connection, self._root, name, version, author)
            return _get(connection, name)

    def statement(self, name: str) -> Statement:
        with self._database.reading() as connection:
            _get(connection, name)
            written = connection.scalar(select(models.c.statement).filter_by(name=name))
        return Statement.model_validate_json(written or "{}")

    def describe(self, name: str, statement: Statement, author: Author) -> None:
        with self._database.writing() as connection:
            _get(connection, name)
            written = statement.model_dump_json()
            connection.execute(update(models).filter_by(name=name).values(statement=written))
            author.record(connection, name, "described")

    def history(self, name: str, before: int | None, limit: int | None) -> Sequence[Row]:
        """Return the events, the newest first. A history outlives its model."""
        if not self._database.rows(select(models.c.name).filter_by(name=name)):
            raise _unknown_model(name)
        query = select(events).filter_by(name=name).order_by(events.c.number.desc()).limit(limit)
        return self._database.rows(query.where(events.c.number < before) if before else query)

    def delete(self, name: str, version: int | None, author: Author = NOBODY) -> None:
        """Remove one version, or all of them."""
        with removing(self._database) as connection:
            model = _get(connection, name)
            numbers = [version] if version else [one.version for one in model.versions]
            doomed = [_resolve(connection, name, number) for number in numbers]
            if len(doomed) == len(model.versions):
                nothing = {"live_version": None, "statement": None}
                connection.execute(update(models).filter_by(name=name).values(nothing))
                connection.execute(delete(feedback).filter_by(name=name))
                close_ledger(connection, name)
            elif version == model.live_version:
                message = f"Version {version} is live. Promote another first, or delete the model."
                raise Conflict("version_is_live", message)
            for record in doomed:
                delete_kept(connection, name, record.version)
                connection.execute(delete(versions).filter_by(job_id=record.job_id))
                discard(connection, record.folder)
                author.record(connection, name, "deleted", record.version)


def next_version(connection: Connection, name: str, author: Author, revised: int | None) -> int:
    """Take a name's next number, and make it live if nothing else is.

    revised: the version that it is made from, if it is not trained.
    """
    model = connection.execute(select(models).where(models.c.name == name)).first()
    number: int = model.last_version + 1 if model else 1
    live = model and model.live_version
    statement = update(models).where(models.c.name == name) if model else insert(models)
    connection.execute(
        statement.values(name=name, last_version=number, live_version=live or number)
    )
    author.record(connection, name, "revised" if revised else "trained", number, revised)
    if not live:
        author.record(connection, name, "promoted", number)
    return number


def set_live(connection: Connection, root: Path, name: str, version: int, author: Author) -> None:
    """Raises `Conflict`, having changed nothing, if the model's hook does not fit that version."""
    before = connection.scalar(select(models.c.live_version).filter_by(name=name))
    hand_over(connection, root, name, version)
    connection.execute(update(models).where(models.c.name == name).values(live_version=version))
    if version != before:
        author.record(connection, name, "promoted", version, before)


@lru_cache(1_024)
def _folder(root: Path, record: VersionRecord) -> Folder:
    """One object, so that the patients who go to a worker together share its pickle."""
    return Folder(root / record.folder, f"version {record.version} of model '{record.name}'")


def _resolve(connection: Connection, name: str, version: int | None) -> VersionRecord:
    row = connection.execute(_RESOLVE, {"name": name, "version": version}).first()
    if row is not None:
        return VersionRecord(**row._asdict())
    known = ", ".join(str(record.version) for record in _get(connection, name).versions[-10:])
    message = f"Model '{name}' has no version {version}. Its latest are {known}."
    raise NotFound("unknown_version", message)


def _get(connection: Connection, name: str) -> ModelEntry:
    model = _find(connection, name)
    if model is None:
        raise _unknown_model(name)
    return model


def _find(connection: Connection, name: str) -> ModelEntry | None:
    query = select(versions, models.c.live_version).join(models).where(models.c.name == name)
    rows = connection.execute(query.order_by(versions.c.version)).all()
    if not rows:
        return None
    entries = [VersionEntry(**row._asdict()) for row in rows]
    return ModelEntry(name=name, live_version=rows[0].live_version, versions=entries)


def _unknown_model(name: str) -> NotFound:
    template = "There is no model '{name}'. {models} lists those there are."
    return NotFound("unknown_model", say(template, name=name, models=route("GET /models")))
