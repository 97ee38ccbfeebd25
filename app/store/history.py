"""Who did what to a model, and why. An event is written in the transaction of its change."""

from dataclasses import dataclass

from sqlalchemy import Connection, func, insert, select

from refclass.app.store.database import now
from refclass.app.store.schema import events


@dataclass(frozen=True)
class Author:
    """Who makes a change, and the reason that they give."""

    key: str | None = None
    reason: str | None = None

    def record(
        self,
        connection: Connection,
        name: str,
        action: str,
        version: int | None = None,
        from_version: int | None = None,
    ) -> None:
        latest = connection.scalar(select(func.max(events.c.number)).filter_by(name=name)) or 0
        event = {"name": name, "number": latest + 1, "action": action, "at": now(connection)}
        versions = {"version": version, "from_version": from_version}
        connection.execute(insert(events).values(event | versions | vars(self)))


NOBODY = Author()
