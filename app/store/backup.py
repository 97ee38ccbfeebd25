"""A backup: one zip file with the records as they were at one moment, and the folders they name.

The records are a SQLite file whichever database they came from, so they restore to either kind.
"""

import hashlib
import json
import shutil
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from sqlalchemy import Connection, MetaData, inspect, select, text

from refclass.app.schemas.errors import Conflict, Damaged, Invalid, Unavailable
from refclass.app.store.database import SQLITE_FILE, Database, is_sqlite
from refclass.app.store.folders import MANIFEST, Folder, checksum, sync
from refclass.app.store.jobs import DELETED
from refclass.app.store.pairing import (
    adopt_sqlite,
    copy_records,
    has_records,
    pair,
    require_unpaired,
)

FORMAT = 1
CONTENTS = "backup.json"  # the format, and every other member's SHA-256
OWN_TABLES = ("alembic_version", "pairing")  # these describe one database, and are not copied
# What zipfile and json raise, depending on which byte is wrong.
_UNREADABLE = (
    BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    KeyError,
    ValueError,
    TypeError,
    RuntimeError,
)


def back_up(url: str | None, root: Path, file: Path) -> None:
    """Write the archive, and check it. The service may be running; nothing of it is changed."""
    if file.exists():
        raise Conflict("file_exists", f"{file} exists. Give a new name: no backup is overwritten.")
    if not file.parent.is_dir():
        raise Invalid("no_such_folder", f"There is no folder {file.parent} to put the backup in.")
    if is_sqlite(url):
        require_unpaired(root)
    if not (root.is_dir() and (url or (root / SQLITE_FILE).exists())):
        raise _no_service(root)
    with (
        closing(Database(url, root)) as database,
        TemporaryDirectory(prefix=f".{file.name}.", dir=file.parent.resolve()) as scratch,
    ):
        partial, records = Path(scratch, "partial"), Path(scratch, SQLITE_FILE)
        partial.touch(mode=0o600)
        with ZipFile(
            partial, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as archive:
            digests = _add_one_moment(archive, database, root, records)
            archive.write(records, SQLITE_FILE)
            digests[SQLITE_FILE] = checksum(records)
            archive.writestr(CONTENTS, json.dumps({"format": FORMAT, "sha256": digests}))
        _checked_members(partial, file)
        sync([partial])
        partial.rename(file)
    sync([file.parent])


def restore(url: str | None, root: Path, file: Path) -> None:
    """Fill an empty folder and an empty database from the archive, or change nothing."""
    if _contents(root):
        message = f"{root} is in use: it is not empty. Set REFCLASS_DATA_DIR to an empty folder."
        raise Conflict("folder_in_use", message)
    members, existed = _checked_members(file, file), root.exists()
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with ZipFile(file) as archive, TemporaryDirectory(dir=root.resolve()) as scratch:
            members.remove(SQLITE_FILE)
            archive.extractall(root, members)
            archive.extract(SQLITE_FILE, scratch)
            written = [*root.rglob("*")]
            for path in written:
                path.chmod(0o700 if path.is_dir() else 0o600)
            sync(written)
            _restore_records(url, root, Path(scratch))
    except BaseException:
        for path in _contents(root) if existed else [root]:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        raise
    sync([root])


def _restore_records(url: str | None, root: Path, scratch: Path) -> None:
    if url is None:
        (scratch / SQLITE_FILE).rename(root / SQLITE_FILE)
        return
    with closing(Database(url, root)) as database:
        with database.reading() as connection:
            tables = _tables(connection).tables.values()
            if has_records(connection, [one for one in tables if one.name != "alembic_version"]):
                message = "The database is in use. Set REFCLASS_DATABASE_URL to an empty one."
                raise Conflict("database_in_use", message)
        database.migrate()
        adopt_sqlite(database, scratch)
        if not database.is_sqlite:
            pair(database, root)


def _add_one_moment(
    archive: ZipFile, database: Database, root: Path, records: Path
) -> dict[str, str]:
    """Add the folders that a snapshot names, copy it to `records`, and return the files' digests.

    A folder never changes, but may be deleted meanwhile. Then a later snapshot is taken.
    """
    added: dict[str, dict[str, str]] = {}
    lost: set[str] = set()
    while True:
        with _snapshot(database) as connection:
            if not inspect(connection).has_table("alembic_version"):
                raise _no_service(root)
            folders = dict(_named_folders(connection))
            for place in folders.keys() - added.keys():
                folder = Folder(root / place, folders[place])
                if place in lost:
                    raise folder.damaged()
                try:
                    added[place] = _add_folder(archive, folder, place)
                except (Damaged, FileNotFoundError):
                    lost.add(place)
            if folders.keys() <= added.keys():
                _copy_snapshot(connection, records)
                return {name: digest for place in folders for name, digest in added[place].items()}


def _add_folder(archive: ZipFile, folder: Folder, place: str) -> dict[str, str]:
    folder.has(MANIFEST)  # refuses a manifest that cannot be read
    manifest = folder.path / MANIFEST
    digests = json.loads(manifest.read_bytes())["sha256"] | {MANIFEST: checksum(manifest)}
    for name in digests:
        archive.write(manifest if name == MANIFEST else folder.verified(name), f"{place}/{name}")
    return {f"{place}/{name}": digest for name, digest in digests.items()}


@contextmanager
def _snapshot(database: Database) -> Iterator[Connection]:
    """Give a connection that sees one moment, and holds no writer up."""
    with database.reading() as connection:
        if database.is_sqlite:
            connection.exec_driver_sql("BEGIN")
        else:
            connection.exec_driver_sql("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            connection.exec_driver_sql("SET LOCAL statement_timeout = 0")
        yield connection
        connection.exec_driver_sql("ROLLBACK")


def _tables(connection: Connection) -> MetaData:
    """As the database has them: before an upgrade, they are an earlier release's."""
    tables = MetaData()
    tables.reflect(connection)
    return tables


def _named_folders(connection: Connection) -> Iterator[tuple[str, str]]:
    """Yield each folder's place, and what it holds."""
    tables = _tables(connection)
    datasets, versions, models, jobs = (
        connection.execute(select(tables.tables[name])).mappings().all()
        for name in ("datasets", "versions", "models", "jobs")
    )
    ids = {row["id"] for row in datasets}
    yield from ((f"datasets/{id}", f"dataset {id}") for id in ids)
    for row in versions:
        yield row["folder"], f"version {row['version']} of model '{row['name']}'"
    for row in models:
        if row.get("ledger"):
            yield f"ledgers/{row['ledger']}", f"the ledger of model '{row['name']}'"
    for row in jobs:
        has_result = row["status"] == "succeeded" and row["kind"] in ("score", "evaluate")
        outlives = row["dataset_id"] in ids or row["request"].get("keep")
        if has_result and outlives and row["error_code"] != DELETED:
            yield f"results/{row['id']}-{row['attempt']}", f"job {row['id']}"


def _copy_snapshot(source: Connection, records: Path) -> None:
    with closing(Database(None, records.parent)) as copy:
        copy.migrate(source.scalar(text("SELECT version_num FROM alembic_version")))
        with copy.writing() as target:
            own = _tables(target).sorted_tables
            copy_records(source, target, [one for one in own if one.name not in OWN_TABLES])


def _checked_members(path: Path, name: Path) -> list[str]:
    """Return the archive's members, after reading each against its digest."""
    with path.open("rb") as file, suppress(*_UNREADABLE), ZipFile(file) as archive:
        contents = json.loads(archive.read(CONTENTS))
        if contents["format"] > FORMAT:
            message = f"A newer release wrote {name}. Restore it with that release."
            raise Unavailable("format_too_new", message)
        digests = {SQLITE_FILE: None, **contents["sha256"]}
        if all(_digest(archive, member) == digests[member] for member in digests):
            return list(digests)
    raise Damaged("damaged_backup", f"{name} is damaged, cut short, or no backup of refclass.")


def _digest(archive: ZipFile, member: str) -> str:
    with archive.open(member) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]


def _contents(root: Path) -> list[Path]:
    return [path for path in root.glob("*") if path.name != "lost+found"]


def _no_service(root: Path) -> Invalid:
    message = (
        f"No service has kept anything in {root} and this database. Set REFCLASS_DATA_DIR and "
        "REFCLASS_DATABASE_URL as the service has them."
    )
    return Invalid("nothing_to_back_up", message)
