"""Connections to SQLite or PostgreSQL, with one writer at a time on both."""

import math
import secrets
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import (
    URL,
    Connection,
    Engine,
    Executable,
    QueuePool,
    Row,
    create_engine,
    event,
    exc,
    make_url,
)

from refclass.app.schemas.errors import Invalid, Unavailable, disk_full

SQLITE_FILE = "refclass.sqlite3"
PATIENCE_SECONDS = 5  # for a lock or a connection; after that the caller is told
WRITE_LOCK = 0x726566636C617373  # "refclass", as PostgreSQL's advisory lock number
FROZEN_SECONDS = 10  # then PostgreSQL takes the write lock from a replica that has stalled
STATEMENT_SECONDS = 10  # every statement takes milliseconds, but for a migration's
TURN_SECONDS = 20  # for this replica's other writers, each of which waits for the disk
READERS, WRITERS = 4, 2  # a replica's connections to PostgreSQL; more would only wait for the GIL

_FULL = {"SQLITE_FULL", "SQLITE_IOERR_SHMSIZE", "53100"}
_HELD_UP = {"SQLITE_BUSY", "55P03", "57014"}  # and PostgreSQL's lock and statement timeouts


class DatabaseAway(Unavailable):
    """The database does not answer."""


def new_id() -> str:
    """Return an id that sorts by time, so that lists page and the queue is served in order."""
    return f"{time.time_ns():016x}{secrets.token_hex(6)}"


def time_of(id: str) -> float:
    return int(id[:16], 16) / 1e9


def first_id_at(seconds: int) -> str:
    """Return what sorts after the ids made before this time, and before the others."""
    return f"{seconds * 10**9:016x}"


def after_commit(connection: Connection, action: Callable[[], None]) -> None:
    """Do something once this write has been committed, and not at all if it fails."""
    connection.info["after_commit"].append(action)


def now(connection: Connection) -> float:
    """Return the database's time, which replicas agree on even if their clocks differ."""
    if connection.dialect.name == "sqlite":
        return time.time()
    clock = connection.exec_driver_sql("SELECT extract(epoch FROM clock_timestamp())")
    return float(clock.scalar_one())


def is_sqlite(url: str | None) -> bool:
    return _parse(url).get_backend_name() == "sqlite"


class Database:
    def __init__(self, url: str | None, data_dir: Path) -> None:
        parsed, self.is_sqlite, self.root = _parse(url), is_sqlite(url), data_dir
        self.last_failure = -math.inf
        """When the database last gave no answer, by `time.monotonic`."""
        self._glancer: sqlite3.Connection | None = None
        if self.is_sqlite:
            path = Path(parsed.database).absolute() if parsed.database else data_dir / SQLITE_FILE
            with self._explained():
                _start_wal(path)
                self._path, self._glancer = path, _connect_sqlite(path, seconds=0)
                self._glancer.row_factory = sqlite3.Row
            self._readers = _sqlite(path, max_overflow=-1)
            # Writers queue for one connection. SQLite's own wait is a poll, in which some starve.
            self._writers = _sqlite(path, pool_size=1, max_overflow=0, pool_timeout=TURN_SECONDS)
        else:
            # Apart, so that writers who wait for the lock take no connection from predictions.
            self._readers = _postgresql(parsed, READERS, PATIENCE_SECONDS, "AUTOCOMMIT")
            self._writers = _postgresql(parsed, WRITERS, TURN_SECONDS, "READ COMMITTED")

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._explained(), self._readers.connect() as connection:
            yield connection

    def rows(self, query: Executable) -> Sequence[Row]:
        with self.reading() as connection:
            return connection.execute(query).all()

    def glance(self, query: str, values: dict[str, Any]) -> dict[str, Any] | None:
        """Return a query's one row, if SQLite has it without a wait. For the event loop only.

        This takes microseconds, far less than a hop to a thread. On None, ask through `reading`,
        which waits, and says what is wrong.
        """
        with suppress(sqlite3.Error, OSError):
            if self._glancer and self._path.exists():
                # To the end, or the connection would stay on this snapshot.
                rows = self._glancer.execute(query, values).fetchall()
                return dict(rows[0]) if rows else None
        return None

    @contextmanager
    def writing(self, at_start: bool = False) -> Iterator[Connection]:
        """Hold the one write lock for a transaction, so that read-then-write cannot race.

        Writes are short, and a ledger's come in groups, so one lock is enough for many replicas.
        at_start: wait for as long as another replica's migration takes, and take as long.
        """
        with self._explained(), self._writers.connect() as connection:
            actions: list[Callable[[], None]] = []
            connection.info["after_commit"] = actions
            self._take_write_lock(connection, at_start)
            yield connection
            connection.commit()
        for action in actions:
            action()

    def migrate(self, revision: str = "head") -> None:
        """Bring the tables up to date, in one transaction, one replica after another."""
        from alembic import command  # here, since the workers need none of it
        from alembic.config import Config
        from alembic.util import CommandError

        config = Config()
        scripts = str(Path(__file__).with_name("migrations"))
        config.set_main_option("script_location", scripts.replace("%", "%%"))
        try:
            with self.writing(at_start=True) as connection:
                config.attributes["connection"] = connection
                command.upgrade(config, revision)
        except CommandError as error:
            message = "A newer release wrote this database. Run that release, or a later one."
            raise Unavailable("database_too_new", message) from error
        except DatabaseAway as away:
            # Only the operator sees this, and needs the driver's reason. That has no password.
            reason = str(getattr(away.__cause__, "orig", away.__cause__)).partition("\n")[0]
            raise DatabaseAway(away.code, f"The database cannot be used: {reason}") from away

    def close(self) -> None:
        if self._glancer:
            self._glancer.close()
        self._readers.dispose()
        self._writers.dispose()

    def _take_write_lock(self, connection: Connection, at_start: bool) -> None:
        if self.is_sqlite:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            return
        if at_start:
            connection.exec_driver_sql("SET LOCAL lock_timeout=0; SET LOCAL statement_timeout=0")
        connection.exec_driver_sql(
            f"SET LOCAL idle_in_transaction_session_timeout = '{FROZEN_SECONDS}s'; "
            f"SELECT pg_advisory_xact_lock({WRITE_LOCK})"
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (exc.IntegrityError, exc.DataError):
            raise
        except (exc.DBAPIError, exc.TimeoutError, exc.InvalidRequestError, sqlite3.Error) as error:
            self.last_failure = time.monotonic()
            cause = getattr(error, "orig", error)
            codes = (getattr(cause, "sqlite_errorname", None), getattr(cause, "sqlstate", None))
            if not _FULL.isdisjoint(codes):
                raise disk_full() from error
            message = "The database does not answer. Try again when /health/ready says it does."
            if not _HELD_UP.isdisjoint(codes):
                message = "The database is locked or too slow. Try again, or find what holds it up."
            raise DatabaseAway("database_unavailable", message) from error


class Records:
    """One kind of record in a database, with its folders."""

    def __init__(self, database: Database) -> None:
        self._database, self._root = database, database.root


def _parse(url: str | None) -> URL:
    with suppress(exc.ArgumentError, ValueError):
        parsed = make_url(url or "sqlite://")
        if parsed.get_backend_name() in ("sqlite", "postgresql", "postgres"):
            return parsed
    message = (
        "Write REFCLASS_DATABASE_URL as postgresql://user:password@host:5432/database, "
        "with any @, : or / in the password percent-encoded."
    )
    raise Invalid("invalid_setting", message)


def _start_wal(path: Path) -> None:
    """SQLite does not wait for the lock that this needs, which a second process may hold."""
    ends = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            with closing(sqlite3.connect(path, timeout=PATIENCE_SECONDS)) as first:
                first.execute("PRAGMA journal_mode=WAL")
                return
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > ends:
                raise
            time.sleep(0.01)


def _connect_sqlite(path: Path, seconds: float) -> sqlite3.Connection:
    # mode=rw: a file that has gone must be an error, not a new and empty database.
    return sqlite3.connect(
        f"{path.as_uri()}?mode=rw",
        uri=True,
        timeout=seconds,
        isolation_level=None,
        check_same_thread=False,
    )


def _sqlite(path: Path, **pool: int) -> Engine:
    def connect() -> sqlite3.Connection:
        connection = _connect_sqlite(path, PATIENCE_SECONDS)
        connection.execute("PRAGMA synchronous=FULL")
        connection.execute("PRAGMA foreign_keys=ON")
        connection.execute("PRAGMA secure_delete=ON")  # an erased entry is overwritten
        return connection

    engine = create_engine(
        "sqlite://", creator=connect, poolclass=QueuePool, hide_parameters=True, **pool
    )

    @event.listens_for(engine, "checkout")
    def require_file(*_: Any) -> None:
        # An open connection would go on writing to a deleted file, and lose every record.
        if not path.exists():
            raise sqlite3.OperationalError("the database file is gone")

    return engine


def _postgresql(url: URL, connections: int, seconds: int, isolation: str) -> Engine:
    defaults = {
        "application_name": "refclass",
        "client_encoding": "utf8",
        "connect_timeout": str(PATIENCE_SECONDS),
        "keepalives_idle": str(PATIENCE_SECONDS),
        "tcp_user_timeout": str(PATIENCE_SECONDS * 1000),
    }
    try:
        engine = create_engine(
            url.set(drivername="postgresql+psycopg", query=defaults | dict(url.query)),
            hide_parameters=True,
            isolation_level=isolation,
            pool_pre_ping=True,
            pool_size=connections,
            max_overflow=0,
            pool_timeout=seconds,
        )
    except ImportError:
        message = 'The PostgreSQL driver is not installed. Run pip install ".[cluster]".'
        raise Unavailable("driver_missing", message) from None

    @event.listens_for(engine, "connect")
    def limit_waits(connection: Any, _: Any) -> None:
        connection.execute(f"SET lock_timeout = '{PATIENCE_SECONDS}s'")
        connection.execute(f"SET statement_timeout = '{STATEMENT_SECONDS}s'")
        connection.commit()

    return engine
