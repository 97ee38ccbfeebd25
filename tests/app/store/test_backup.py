"""A backup brings back every record and file on either database, or refuses and changes nothing."""

import zipfile
from contextlib import closing

import numpy as np
import pytest
from sqlalchemy import select, text

from refclass.app.store import backup
from refclass.app.store.backup import back_up, restore
from refclass.app.store.database import Database
from refclass.app.store.schema import metadata, pairing
from tests.app.store.records import add_dataset, finish, numbers, refused, run, start, submit


def records(store):
    with store.database.reading() as connection:
        return {
            table.name: connection.execute(select(table).order_by(*table.primary_key)).all()
            for table in metadata.sorted_tables
            if table is not pairing
        }


def files(root):
    return {path.relative_to(root): path.read_bytes() for path in root.glob("*/*/*")}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "backup.zip"


@pytest.fixture
def saved(open_store, file):
    """The bytes of a backup."""
    run(store := open_store(None, "saved"))
    back_up(None, store.root, file)
    return file.read_bytes()


@pytest.mark.parametrize("into", ["sqlite", "sqlite elsewhere", "postgresql"])
def test_every_record_and_file_comes_back_on_either_database(
    store, url, into, open_store, file, request, tmp_path
):
    run(store), run(store, promote=True)
    run(store, kind="score", version=1)
    for keep in (True, False):
        store.datasets.delete(run(store, kind="evaluate", version=2, keep=keep).dataset_id)
    store.ledgers.turn_on("heart", 30)
    waiting = submit(store)
    back_up(url, store.root, file)
    assert file.stat().st_mode & 0o777 == 0o600

    new_url = None if into == "sqlite" else f"sqlite:///{tmp_path}/elsewhere.db"
    if into == "postgresql":
        new_url = request.getfixturevalue("postgres").new_database()
    restore(new_url, tmp_path / "new", file)
    new = open_store(new_url, "new")
    assert (records(new), files(new.root)) == (records(store), files(store.root))
    assert not list(new.root.rglob("*.moved"))
    assert finish(new, start(new)).id == waiting.id


def test_what_is_deleted_or_added_during_a_backup_leaves_it_whole(
    store, url, open_store, file, tmp_path, monkeypatch
):
    run(store), run(store)
    add_folder, changes = (
        backup._add_folder,
        [lambda: (store.models.delete("heart", 2), run(store), add_dataset(store))],
    )

    def add_after_a_change(*arguments):
        if changes:
            changes.pop()()
        return add_folder(*arguments)

    monkeypatch.setattr(backup, "_add_folder", add_after_a_change)
    back_up(url, store.root, file)
    restore(None, tmp_path / "new", file)
    new = open_store(None, "new")
    assert numbers(new) == [1, 3]
    assert files(new.root) == files(store.root)


def test_an_earlier_releases_database_is_saved_as_it_is(url, file, tmp_path):
    def revision(database):
        with database.reading() as connection:
            return connection.scalar(text("SELECT version_num FROM alembic_version"))

    (tmp_path / "old").mkdir()
    with closing(Database(url, tmp_path / "old")) as old:
        old.migrate("0002")
        back_up(url, tmp_path / "old", file)
        restore(None, tmp_path / "new", file)
        with closing(Database(None, tmp_path / "new")) as new:
            assert revision(new) == revision(old) == "0002"


def test_a_damaged_file_is_named_and_no_backup_is_left(open_store, file):
    run(store := open_store(None))
    next(store.root.glob("versions/*/content.json")).write_text("[]")
    with refused("damaged_files", "version 1 of model 'heart'"):
        back_up(None, store.root, file)
    assert [path.name for path in file.parent.iterdir()] == ["data"]


def test_no_backup_is_overwritten_and_a_wrong_folder_gives_none(saved, file, tmp_path):
    with refused("file_exists"):
        back_up(None, tmp_path / "saved", file)
    with refused("nothing_to_back_up"):
        back_up(None, tmp_path, tmp_path / "other.zip")
    assert file.read_bytes() == saved
    assert sorted(path.name for path in tmp_path.iterdir()) == ["backup.zip", "saved"]


def test_a_wrong_byte_or_a_cut_is_refused_unless_it_changes_no_content(saved, file, tmp_path):
    restore(None, tmp_path / "whole", file)
    whole = {
        path.relative_to(tmp_path / "whole"): path.read_bytes()
        for path in (tmp_path / "whole").rglob("*.*")
    }
    refusals = 0
    for place in np.random.default_rng(0).integers(len(saved), size=15).tolist():
        flipped = saved[:place] + bytes([saved[place] ^ 0x55]) + saved[place + 1 :]
        for kind, content in enumerate((flipped, saved[:place])):
            file.write_bytes(content)
            root = tmp_path / f"new-{place}-{kind}"
            try:
                restore(None, root, file)
            except backup.Damaged:
                refusals += 1
                assert not root.exists()
            else:
                assert {path: (root / path).read_bytes() for path in whole} == whole
    assert refusals > 20


def test_a_sound_zip_file_that_lacks_a_member_is_refused(saved, file, tmp_path):
    with zipfile.ZipFile(file) as whole, zipfile.ZipFile(tmp_path / "part.zip", "w") as part:
        for name in whole.namelist()[1:]:
            part.writestr(name, whole.read(name))
    with refused("damaged_backup"):
        restore(None, tmp_path / "new", tmp_path / "part.zip")


def test_a_folder_in_use_is_refused_and_keeps_what_it_has(saved, file, store, url):
    run(store, name="other")
    before = records(store), files(store.root)
    with refused("folder_in_use"):
        restore(url, store.root, file)
    assert (records(store), files(store.root)) == before


def test_a_database_in_use_is_refused_and_the_folder_stays_empty(
    saved, file, postgres, open_store, tmp_path
):
    store = open_store(url := postgres.new_database())
    (tmp_path / "new").mkdir()
    with refused("database_in_use"):
        restore(url, tmp_path / "new", file)
    assert not list((tmp_path / "new").iterdir())
    assert store.models.page(None, 9) == []


def test_a_backup_into_a_folder_that_is_not_there_names_that_folder(open_store, tmp_path):
    with refused("no_such_folder", "nowhere to put"):
        back_up(None, open_store(None).root, tmp_path / "nowhere/backup.zip")
