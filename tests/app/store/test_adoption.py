from refclass.app.store.database import SQLITE_FILE
from refclass.app.store.pairing import MOVED_FILE
from tests.app.store.records import finish, numbers, run, start, submit


def everything(store):
    return (
        store.datasets.page(None, 99),
        store.models.page(None, 99),
        store.jobs.page(None, 99, None),
    )


def test_the_first_start_on_postgresql_takes_over_the_sqlite_records(postgres, open_store):
    old = open_store(None)
    run(old), run(old, promote=True), run(old)
    old.models.delete("heart", 3)
    waiting = submit(old, key="once")
    before = everything(old)
    old.database.close()

    url = postgres.new_database()
    new = open_store(url)
    assert everything(new) == everything(open_store(url)) == before
    assert submit(new, waiting.dataset_id, key="once").id == waiting.id
    finish(new, start(new))
    assert numbers(new) == [1, 2, 4]
    assert [file.name for file in new.root.glob(f"{SQLITE_FILE}*")] == [MOVED_FILE]


def test_a_service_left_running_on_the_moved_file_stops_answering(postgres, open_store):
    old = open_store(None)
    run(old)
    assert numbers(open_store(postgres.new_database())) == [1]
    assert not old.answers()


def test_a_database_that_has_records_takes_over_nothing(postgres, open_store):
    old, url = open_store(None), postgres.new_database()
    run(old, name="heart")
    old.database.close()
    new = open_store(url)
    new.models.delete("heart", None)
    (new.root / MOVED_FILE).rename(new.root / SQLITE_FILE)
    assert open_store(url).models.page(None, 9) == []
