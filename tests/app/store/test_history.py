from refclass.app.schemas.statement import Statement
from refclass.app.store.history import Author
from tests.app.store.records import finish, refused, run, start, submit


def test_the_migration_recalls_each_training_that_succeeded(store, open_store, url):
    first = run(store)
    run(store)
    store.models.delete("heart", 2)
    submit(store)
    with store.database.writing() as connection:
        for change in (
            "DROP TABLE events",
            "ALTER TABLE jobs DROP COLUMN submitted_by",
            "ALTER TABLE models DROP COLUMN statement",
            "UPDATE alembic_version SET version_num = '0003'",
        ):
            connection.exec_driver_sql(change)
    upgraded = open_store(url)
    finish(upgraded, start(upgraded))
    events = upgraded.history.page("heart", None, None)[::-1]
    assert [(one.action, one.version) for one in events] == [("trained", n) for n in (1, 2, 3)]
    assert (events[0].at, events[0].key) == (first.ended_at, None)


def test_a_revision_fails_if_its_version_is_deleted_meanwhile(store):
    run(store)
    submit(store, kind="revise", version=1)
    job = start(store)
    store.models.delete("heart", None)
    store.leases.succeed(job, "personalized")
    assert store.jobs.get(job.id).status == "failed"
    with refused("unknown_model"):
        store.models.get("heart")


def test_a_deleted_models_statement_does_not_pass_to_the_next_of_its_name(store):
    run(store)
    store.models.describe("heart", Statement(population="Adults"), Author("steward"))
    run(store)
    assert store.models.statement("heart").population == "Adults"
    store.models.delete("heart", None)
    run(store)
    assert store.models.statement("heart") == Statement()
