"""Keeping a PostgreSQL database with its own data folder.

A replica with another folder would take jobs and fail them, and one with another database would
answer from no records at all. Both are slips of one setting, so both are refused at the start.
"""

from pathlib import Path

from sqlalchemy import insert, select

from refclass.app.schemas.errors import Invalid
from refclass.app.store.database import SQLITE_FILE, Database, new_id
from refclass.app.store.folders import sync
from refclass.app.store.schema import pairing

MARK = "postgresql.id"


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
