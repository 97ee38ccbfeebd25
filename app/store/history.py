"""Who did what to a model, and why. An event is written in the transaction of its change."""

from dataclasses import asdict, dataclass

from sqlalchemy import Connection, func, insert, select

from refclass.app.schemas.errors import NotFound
from refclass.app.store.database import Database
from refclass.app.store.schema import events, models
from refclass.core.notices import route, say


@dataclass(frozen=True)
class Author:
    """Who makes a change, and the reason that they give."""

    key: str | None = None
    reason: str | None = None


NOBODY = Author()


@dataclass(frozen=True)
class EventRecord:
    name: str
    number: int
    action: str
    version: int | None
    from_version: int | None
    key: str | None
    reason: str | None
    at: float


@dataclass(frozen=True)
class Change:
    """One transaction's change to a model."""

    connection: Connection
    name: str
    author: Author
    at: float

    def record(self, action: str, version: int | None, from_version: int | None = None) -> None:
        latest = select(func.max(events.c.number)).where(events.c.name == self.name)
        number, author = (self.connection.scalar(latest) or 0) + 1, self.author
        event = EventRecord(
            self.name, number, action, version, from_version, author.key, author.reason, self.at
        )
        self.connection.execute(insert(events).values(asdict(event)))


def unknown_model(name: str) -> NotFound:
    template = "There is no model '{name}'. {models} lists those there are."
    return NotFound("unknown_model", say(template, name=name, models=route("GET /models")))


class History:
    def __init__(self, database: Database) -> None:
        self._database = database

    def page(self, name: str, before: int | None, limit: int | None) -> list[EventRecord]:
        """Return the newest first. A history outlives its model."""
        query = select(events).filter_by(name=name).order_by(events.c.number.desc()).limit(limit)
        if before is not None:
            query = query.where(events.c.number < before)
        with self._database.reading() as connection:
            if connection.scalar(select(models.c.name).filter_by(name=name)) is None:
                raise unknown_model(name)
            return [EventRecord(**row._asdict()) for row in connection.execute(query)]
