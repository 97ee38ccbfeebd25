"""Moving a data folder's records from SQLite to PostgreSQL, at the first start there."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, Table, insert, select

from refclass.app.operations.logs import log
from refclass.app.store.database import SQLITE_FILE, Database
from refclass.app.store.schema import metadata, pairing

MOVED_FILE = f"{SQLITE_FILE}.moved"
BATCH_ROWS = 1000

_RECORDS = [table for table in metadata.sorted_tables if table is not pairing]


def adopt_sqlite(database: Database, root: Path) -> None:
    """Copy the folder's SQLite records into a database that has none, all or nothing."""
    file = root / SQLITE_FILE
    with database.writing(at_start=True) as target:
        if not file.exists() or has_records(target, _RECORDS):
            return
        with closing(Database(None, root)) as old:
            old.migrate()
            with old.writing() as source:
                moved = copy_records(source, target, _RECORDS)
    if moved:
        # Left in place, these records could be served again when they are out of date.
        file.rename(root / MOVED_FILE)
        log.info("records_moved", extra={"records": moved})


def has_records(connection: Connection, tables: Iterable[Table]) -> bool:
    return any(connection.execute(select(table).limit(1)).first() for table in tables)


def copy_records(source: Connection, target: Connection, tables: Iterable[Table]) -> int:
    """Return how many rows were copied. tables: in an order that their foreign keys allow."""
    copied = 0
    for table in tables:
        query = select(table).execution_options(yield_per=BATCH_ROWS)
        for rows in source.execute(query).partitions():
            target.execute(insert(table), [row._asdict() for row in rows])
            copied += len(rows)
    return copied
