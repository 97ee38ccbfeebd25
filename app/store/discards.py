"""Removing folders so that a crash at any point leaves nothing behind for good.

A removal begins with a record, which a full disk has no room for. So a little room is kept back.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, delete, insert, select

from refclass.app.store.database import Database, now
from refclass.app.store.schema import discards

RESERVE, RESERVE_BYTES = "reserve", 2**20  # a deletion's records take some tens of kilobytes


def has_room(root: Path) -> bool:
    return root.exists() and shutil.disk_usage(root).free >= RESERVE_BYTES


def keep_reserve(root: Path) -> None:
    """Take the reserve, unless it is there or the disk has little more. It is incompressible."""
    with suppress(OSError):
        if not (root / RESERVE).exists() and shutil.disk_usage(root).free > 2 * RESERVE_BYTES:
            (root / RESERVE).write_bytes(os.urandom(RESERVE_BYTES))


def spend_reserve(root: Path) -> None:
    with suppress(OSError):
        (root / RESERVE).unlink()


def discard(connection: Connection, folder: str, due: float = 0) -> None:
    """Mark a folder for removal, in the transaction that drops its record."""
    keep(connection, folder)
    connection.execute(insert(discards).values(folder=folder, due=due))


def keep(connection: Connection, folder: str) -> None:
    connection.execute(delete(discards).where(discards.c.folder == folder))


@contextmanager
def removing(database: Database) -> Iterator[Connection]:
    """Give a transaction that discards folders, and then remove them. It works on a full disk.

    If the reserve has been used up, the files go before the record, and make room for it.
    """
    with database.writing() as connection:
        yield connection
        spend_reserve(database.root)
        if not has_room(database.root):
            _remove_due(connection, database.root)
    sweep(database)


def sweep(database: Database) -> None:
    """Remove the folders that are due. One that resists stays marked for the next sweep."""
    with database.reading() as connection:
        removed = _remove_due(connection, database.root)
    for folder in removed:
        with database.writing() as connection:
            keep(connection, folder)


def _remove_due(connection: Connection, root: Path) -> list[str]:
    due = select(discards.c.folder).where(discards.c.due <= now(connection))
    folders = connection.scalars(due).all()
    for folder in folders:
        shutil.rmtree(root / folder, ignore_errors=True)
    return [folder for folder in folders if not (root / folder).exists()]
