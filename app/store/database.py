"""Connections to SQLite or PostgreSQL, with one writer at a time on both."""

import secrets
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection, Engine, QueuePool, create_engine, event, exc, make_url

from app.errors import Unavailable, disk_full

SQLITE_FILE = "refclass.sqlite3"
PATIENCE_SECONDS = 5  # for a lock or a connection; after that the caller is told
WRITE_LOCK = 0x726566636C617373  # "refclass", as PostgreSQL's advisory lock number


class DatabaseAway(Unavailable):
    """The database does not answer."""


def new_id() -> str:
    """Return an id that sorts by time, so that lists page and the queue is served in order."""
    return f"{time.time_ns():016x}{secrets.token_hex(6)}"


class Database:
    def __init__(self, url: str | None, data_dir: Path) -> None:
        parsed = make_url(url) if url else None
        self._is_sqlite = parsed is None or parsed.get_backend_name() == "sqlite"
        if url and not self._is_sqlite:
            self._engine = _postgresql(url)
        else:
            named = parsed and parsed.database
            self._engine = _sqlite(Path(named).absolute() if named else data_dir / SQLITE_FILE)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with _explained(), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Hold the one write lock for a transaction, so that read-then-write cannot race.

        Writes are rare and short (predictions make none), so one lock is enough for many replicas.
        """
        with _explained(), self._engine.connect() as connection:
            if self._is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.execution_options(isolation_level="READ COMMITTED")
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({WRITE_LOCK})")
            yield connection
            connection.commit()

    def now(self, connection: Connection) -> float:
        """Return the database's time, which replicas agree on even if their clocks differ."""
        if self._is_sqlite:
            return time.time()
        clock = connection.exec_driver_sql("SELECT extract(epoch FROM clock_timestamp())")
        return float(clock.scalar_one())

    def migrate(self) -> None:
        config = Config()
        scripts = str(Path(__file__).with_name("migrations"))
        config.set_main_option("script_location", scripts.replace("%", "%%"))
        with self.writing() as connection:
            config.attributes["connection"] = connection
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                message = "A newer release wrote this database. Run that release, or a later one."
                raise Unavailable("database_too_new", message) from error

    def close(self) -> None:
        self._engine.dispose()


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (exc.IntegrityError, exc.DataError):
        raise
    except (exc.DBAPIError, exc.TimeoutError, exc.InvalidRequestError, sqlite3.Error) as error:
        cause = getattr(error, "orig", error)
        codes = (getattr(cause, "sqlite_errorname", None), getattr(cause, "sqlstate", None))
        if "SQLITE_FULL" in codes or "53100" in codes:
            raise disk_full() from error
        message = "The database does not answer. Try again when /health/ready says that it does."
        raise DatabaseAway("database_unavailable", message) from error


def _sqlite(path: Path) -> Engine:
    with _explained(), closing(sqlite3.connect(path, timeout=PATIENCE_SECONDS)) as first:
        first.execute("PRAGMA journal_mode=WAL")

    def connect() -> sqlite3.Connection:
        # mode=rw: a file that has gone must be an error, not a new and empty database.
        connection = sqlite3.connect(
            f"{path.as_uri()}?mode=rw",
            uri=True,
            timeout=PATIENCE_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        connection.execute("PRAGMA synchronous=FULL")
        connection.execute("PRAGMA foreign_keys=ON")
        return connection

    engine = create_engine(
        "sqlite://", creator=connect, poolclass=QueuePool, max_overflow=-1, hide_parameters=True
    )

    @event.listens_for(engine, "checkout")
    def require_file(*_: Any) -> None:
        # An open connection would go on writing to a deleted file, and lose every record.
        if not path.exists():
            raise sqlite3.OperationalError("the database file is gone")

    return engine


def _postgresql(url: str) -> Engine:
    milliseconds = PATIENCE_SECONDS * 1000
    return create_engine(
        make_url(url).set(drivername="postgresql+psycopg"),
        hide_parameters=True,
        isolation_level="AUTOCOMMIT",
        pool_pre_ping=True,
        pool_size=10,
        pool_timeout=PATIENCE_SECONDS,
        connect_args={
            "connect_timeout": PATIENCE_SECONDS,
            "tcp_user_timeout": milliseconds,
            "keepalives_idle": PATIENCE_SECONDS,
            # A frozen replica must not keep the write lock.
            "options": f"-c idle_in_transaction_session_timeout={2 * milliseconds}",
        },
    )
