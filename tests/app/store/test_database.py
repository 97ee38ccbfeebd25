import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import delete

from refclass.app.store import database
from refclass.app.store.schema import datasets, metadata
from tests.app.store.records import add_dataset, numbers, refused, run, together
from tests.servers import PASSWORD

# Alembic keeps its state in globals, so replicas must be processes here.
REPLICA = """
import sys
from pathlib import Path
from refclass.app.store.database import Database

print("ready", flush=True)
for line in sys.stdin:
    folder, *url = line.split()
    Database(url[0] if url else None, Path(folder)).migrate()
    print("migrated", flush=True)
"""


def test_the_migrations_build_the_schema(store):
    with store.database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_replicas_that_start_together_all_migrate(url, request, tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with ExitStack() as stack:
        command = [sys.executable, "-c", REPLICA]
        replicas = [stack.enter_context(subprocess.Popen(command, **pipes)) for _ in range(3)]
        assert [replica.stdout.readline() for replica in replicas] == ["ready\n"] * 3
        for trial in range(8):
            (folder := tmp_path / str(trial)).mkdir()
            empty = request.getfixturevalue("postgres").new_database() if url else ""
            for replica in replicas:
                print(folder, empty, file=replica.stdin)
            assert [replica.stdout.readline() for replica in replicas] == ["migrated\n"] * 3


def test_records_survive_a_restart(store, open_store, url):
    run(store)
    store.database.close()
    assert numbers(open_store(url)) == [1]


def test_a_database_from_a_newer_release_is_refused(store, open_store, url):
    with store.database.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with refused("database_too_new"):
        open_store(url)


def test_a_write_that_fails_midway_changes_nothing_and_frees_the_lock(store, other):
    add_dataset(store)
    with pytest.raises(ZeroDivisionError), store.database.writing() as connection:
        connection.execute(delete(datasets))
        raise ZeroDivisionError
    add_dataset(other)
    assert len(store.datasets.page(None, 9)) == 2


def test_a_writer_holds_up_no_reader(store, other):
    dataset = add_dataset(store)
    with store.database.writing() as connection:
        connection.execute(delete(datasets))
        assert store.datasets.get(dataset) == other.datasets.get(dataset)


def test_writers_of_one_service_take_turns_for_longer_than_sqlite_waits(open_store, monkeypatch):
    monkeypatch.setattr(database, "PATIENCE_SECONDS", 0.05)
    store = open_store(None)

    def write_as_on_a_slow_disk(_):
        with store.database.writing():
            time.sleep(0.03)
        return add_dataset(store)

    assert len(set(together(write_as_on_a_slow_disk, range(10)))) == 10


def test_a_held_write_lock_is_named_and_does_not_hang_a_request(open_store, url, monkeypatch):
    holder = open_store(url)
    monkeypatch.setattr(database, "PATIENCE_SECONDS", 0.2)
    store = open_store(url and f"{url}?connect_timeout=5&keepalives_idle=5&tcp_user_timeout=5000")
    with holder.database.writing(), refused("database_unavailable", "locked"):
        add_dataset(store)
    assert add_dataset(store)


def test_a_locked_table_or_a_slow_statement_hangs_no_reader(postgres, open_store, monkeypatch):
    monkeypatch.setattr(database, "STATEMENT_SECONDS", 0.5)
    store = open_store(postgres.new_database())
    with store.database.writing() as connection:
        connection.exec_driver_sql("LOCK TABLE versions")
        with refused("database_unavailable", "locked"):
            store.models.resolve("heart", None)
    with refused("database_unavailable", "too slow"), store.database.reading() as connection:
        connection.exec_driver_sql("SELECT pg_sleep(600)")


def test_a_stalled_replica_loses_the_write_lock_and_its_write(postgres, open_store, monkeypatch):
    monkeypatch.setattr(database, "FROZEN_SECONDS", 0.5)
    url = postgres.new_database()
    store, other = open_store(url), open_store(url)
    add_dataset(store)
    with refused("database_unavailable"), store.database.writing() as connection:
        connection.execute(delete(datasets))
        add_dataset(other)  # waits for the lock
    assert len(store.datasets.page(None, 9)) == 2


def test_the_store_says_when_postgresql_is_away_and_recovers_by_itself(postgres, open_store):
    url = postgres.new_database()
    store, idle = open_store(url), open_store(url)
    run(idle)
    postgres.crash()
    try:
        assert not store.answers()
        with refused("database_unavailable"):
            add_dataset(store)
    finally:
        postgres.start()
    assert numbers(store) == numbers(idle) == [1]


def test_a_sqlite_file_that_has_gone_is_not_replaced_by_an_empty_one(open_store):
    store = open_store(None)
    (store.root / database.SQLITE_FILE).unlink()
    with refused("database_unavailable"):
        add_dataset(store)


def test_a_wrong_password_is_named_as_the_cause_and_not_shown(postgres, open_store):
    with refused("database_unavailable", "password authentication failed") as raised:
        open_store(postgres.url("postgres").replace(PASSWORD, "mistyped"))
    assert "mistyped" not in raised.value.message


@pytest.mark.parametrize("scheme", ["postgres", "postgresql+psycopg2"])
def test_urls_as_hosting_services_write_them_work(postgres, open_store, scheme):
    url = postgres.new_database().replace("postgresql", scheme, 1) + "?sslmode=prefer"
    assert open_store(url).answers()


@pytest.mark.parametrize(
    "written", ["127.0.0.1:5432", "mysql://u:hunter2@127.0.0.1/x", "postgresql://u:hunter2/x"]
)
def test_a_url_that_cannot_be_used_gets_an_example_and_is_not_shown(open_store, written):
    with refused("invalid_setting", "postgresql://user:password@host") as raised:
        open_store(written)
    assert "hunter2" not in raised.value.message
