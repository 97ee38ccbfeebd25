"""Which models keep a ledger, the key of its references, and removing what is past its time."""

import secrets
import time
from functools import lru_cache

from sqlalchemy import ColumnElement, Connection, Table, delete, insert, select, tuple_, update

from refclass.app.schemas.errors import Conflict
from refclass.app.store.database import Records, first_id_at, now
from refclass.app.store.discards import discard, keep, removing, sweep
from refclass.app.store.folders import Folder
from refclass.app.store.history import NOBODY, Author
from refclass.app.store.references import Hasher
from refclass.app.store.schema import entries, ledgers, models, outcome_days, outcomes, tallies
from refclass.core.notices import route, say

DAY = 86_400
KEY = "key.json"
PURGED_ROWS = 2_000  # in one transaction, so that no answer waits long for the write lock
UNCLAIMED_SECONDS = 3_600  # then the key of a ledger that was never turned on is removed


def day_of(seconds: float) -> int:
    return int(seconds // DAY)


class Ledgers(Records):
    """A ledger that no model names is off, and its rows are being removed."""

    def keep_days(self, name: str) -> int | None:
        query = select(ledgers.c.keep_days).join(models, models.c.ledger == ledgers.c.id)
        with self._database.reading() as connection:
            return connection.scalar(query.where(models.c.name == name))

    def names(self) -> list[str]:
        """Return the models whose ledger is on."""
        return [row.name for row in self._database.rows(select(models).where(models.c.ledger > 0))]

    def turn_on(self, name: str, keep_days: int) -> None:
        """Begin a model's ledger, or change for how long it keeps its entries."""
        fresh = time.time_ns()
        with self._database.writing() as connection:
            discard(connection, _place(fresh), now(connection) + UNCLAIMED_SECONDS)
        folder = self._folder(fresh)
        folder.create()
        folder.write(KEY, secrets.token_hex(32))
        folder.seal()
        with self._database.writing() as connection:
            model = connection.execute(select(models).where(models.c.name == name)).one()
            if model.ledger is None and model.live_version is not None:
                connection.execute(insert(ledgers).values(id=fresh, keep_days=keep_days))
                connection.execute(update(models).where(models.c.name == name).values(ledger=fresh))
                keep(connection, _place(fresh))
            else:
                own = ledgers.c.id == model.ledger
                connection.execute(update(ledgers).where(own).values(keep_days=keep_days))
                discard(connection, _place(fresh))
        self.purge()

    def turn_off(self, name: str, author: Author = NOBODY) -> None:
        with removing(self._database) as connection:
            if close_ledger(connection, name):
                author.record(connection, name, "ledger_deleted")
        self.purge()

    def hasher(self, ledger: int) -> Hasher:
        return _hasher(self._folder(ledger))

    def purge(self) -> None:
        """Remove the rows of ledgers that are off, and the days that are past `keep_days`."""
        sweep(self._database)
        query = select(ledgers, models.c.name).outerjoin(models, models.c.ledger == ledgers.c.id)
        with self._database.reading() as connection:
            found, today = connection.execute(query).all(), day_of(now(connection))
        for ledger, keep_days, name in found:
            first_day = today - keep_days if name else today + 365
            first_id = first_id_at(max(first_day, 0) * DAY)
            self._remove(entries, entries.c.ledger == ledger, entries.c.id < first_id)
            self._remove(outcomes, outcomes.c.ledger == ledger, outcomes.c.entry < first_id)
            for table in (outcome_days, tallies):
                self._remove(table, table.c.ledger == ledger, table.c.day < first_day)
            if name is None:
                self._remove(ledgers, ledgers.c.id == ledger)

    def _remove(self, table: Table, *which: ColumnElement[bool]) -> None:
        some = select(*table.primary_key).where(*which).correlate(None)
        while self._database.rows(some.limit(1)):
            with self._database.writing() as connection:
                among = tuple_(*table.primary_key).in_(some.limit(PURGED_ROWS))
                connection.execute(delete(table).where(among))

    def _folder(self, ledger: int) -> Folder:
        return Folder(self._root / _place(ledger), "this ledger's key")


def close_ledger(connection: Connection, name: str) -> bool:
    """Turn a model's ledger off, and return whether it was on. `Ledgers.purge` then empties it."""
    if ledger := connection.scalar(select(models.c.ledger).where(models.c.name == name)):
        connection.execute(update(models).where(models.c.name == name).values(ledger=None))
        discard(connection, _place(ledger))
    return bool(ledger)


def is_on(connection: Connection, ledger: int) -> bool:
    return connection.scalar(select(models.c.name).where(models.c.ledger == ledger)) is not None


def ledger_off() -> Conflict:
    template = "This model keeps no ledger. Turn it on with {on}."
    message = say(template, on=route("PUT /models/{name}/ledger"))
    return Conflict("ledger_off", message)


@lru_cache(1_024)
def _hasher(folder: Folder) -> Hasher:
    return Hasher(bytes.fromhex(folder.read(KEY, str)))


def _place(ledger: int) -> str:
    return f"ledgers/{ledger}"
