"""Removing folders so that a crash at any point leaves nothing behind for good."""

import shutil
from pathlib import Path

from sqlalchemy import Connection, delete, insert, select

from refclass.app.store.database import Database
from refclass.app.store.schema import discards


def discard(connection: Connection, folder: str, due: float = 0) -> None:
    """Mark a folder for removal, in the transaction that drops its record."""
    keep(connection, folder)
    connection.execute(insert(discards).values(folder=folder, due=due))


def keep(connection: Connection, folder: str) -> None:
    connection.execute(delete(discards).where(discards.c.folder == folder))


def sweep(database: Database, root: Path) -> None:
    """Remove the folders that are due. One that resists stays marked for the next sweep."""
    with database.reading() as connection:
        due = select(discards.c.folder).where(discards.c.due <= database.now(connection))
        folders = connection.scalars(due).all()
    for folder in folders:
        shutil.rmtree(root / folder, ignore_errors=True)
        if not (root / folder).exists():
            with database.writing() as connection:
                keep(connection, folder)
