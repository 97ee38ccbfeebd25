from refclass.app.store.database import SQLITE_FILE
from tests.app.store.records import numbers, refused, run


def test_a_replica_with_another_data_folder_is_refused(postgres, open_store):
    url = postgres.new_database()
    open_store(url)
    open_store(postgres.new_database(), "another-service")
    for folder in ("empty", "another-service"):
        with refused("wrong_data_folder", "REFCLASS_DATA_DIR"):
            open_store(url, folder)


def test_a_replica_without_the_databases_url_is_refused(postgres, open_store):
    store = open_store(postgres.new_database())
    with refused("wrong_database", "REFCLASS_DATABASE_URL"):
        open_store(None)
    assert not (store.root / SQLITE_FILE).exists()


def test_a_replica_with_an_empty_database_is_refused_and_does_no_harm(postgres, open_store):
    url = postgres.new_database()
    run(open_store(url))
    with refused("wrong_database", "in another database"):
        open_store(postgres.new_database())
    store = open_store(url)
    assert store.models.folder(store.models.resolve("heart", None)).has("content.json")


def test_the_folder_may_be_moved(postgres, open_store):
    url = postgres.new_database()
    store = open_store(url)
    run(store)
    store.root.rename(store.root.with_name("moved"))
    assert numbers(open_store(url, "moved")) == [1]
