from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, Table, insert

from refclass.app.schemas.models import Statement
from refclass.app.store.history import Author
from refclass.app.store.pairing import MARK
from refclass.app.store.schema import metadata, models
from tests.app.store.records import refused, run, start, submit


def test_the_migration_recalls_each_training_that_succeeded(store, open_store, url):
    earlier = run(store)
    config = Config()
    config.set_main_option("script_location", "refclass.app.store:migrations")
    with store.database.writing() as connection:
        metadata.drop_all(connection)
        connection.exec_driver_sql("DROP TABLE alembic_version")
        config.attributes["connection"] = connection
        command.upgrade(config, "0003")
        jobs = Table("jobs", MetaData(), autoload_with=connection)
        row = {name: getattr(earlier, name) for name in jobs.c.keys()}  # noqa: SIM118
        connection.execute(insert(jobs), [row, row | {"id": "other", "status": "failed"}])
        connection.execute(insert(models).values(name="heart", last_version=1))
    (store.root / MARK).unlink(missing_ok=True)  # its twin went with the tables
    upgraded = open_store(url)
    run(upgraded)
    events = upgraded.models.history("heart", None, None)[::-1]
    assert [(one.action, one.version) for one in events[:2]] == [("trained", 1), ("trained", 2)]
    assert (events[0].at, events[0].key) == (earlier.ended_at, None)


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
