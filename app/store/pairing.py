"""Keeping a PostgreSQL database with its own data folder, whose SQLite records it takes over.

A replica with another folder would take jobs and fail them, and one with another database would
answer from no records at all. Both are slips of one setting, so both are refused at the start.
"""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, Table, insert, select

from refclass.app.operations.logs import log
from refclass.app.schemas.errors import Invalid
from refclass.app.store.database import SQLITE_FILE, Database, new_id
from refclass.app.store.folders import sync
from refclass.app.store.schema import metadata, pairing

MARK = "postgresql.id"
MOVED_FILE = f"{SQLITE_FILE}.moved"
BATCH_ROWS = 1000

_RECORDS = [table for table in metadata.sorted_tables if table is not pairing]


def pair(database: Database, root: Path) -> None:
    """Give a new database and this folder one id, or check that they have the same."""
    mark = root / MARK
    with database.writing(at_start=True) as connection:
        paired = connection.scalar(select(pairing.c.id))
        marked = mark.read_text().strip() if mark.exists() else None
        if paired is None:
            if marked and any(root.glob("*/*")) and not (root / SQLITE_FILE).exists():
                message = (
                    f"The records of {root} are in another database. Correct "
                    "REFCLASS_DATABASE_URL, restore that database, or use an empty data folder."
                )
                raise Invalid("wrong_database", message)
            if not marked:
                mark.write_text(marked := new_id())
                sync([mark, root])
            connection.execute(insert(pairing).values(id=marked))
        elif paired != marked:
            message = (
                f"This database's files are not in {root}. Set REFCLASS_DATA_DIR to the folder "
                "that the other replicas use, or restore it from a backup."
            )
            raise Invalid("wrong_data_folder", message)


def require_unpaired(root: Path) -> None:
    if (root / MARK).exists():
        message = f"The records of {root} are in PostgreSQL. Set REFCLASS_DATABASE_URL."
        raise Invalid("wrong_database", message)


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
