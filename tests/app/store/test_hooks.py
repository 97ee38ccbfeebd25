"""What replicas share of record systems' calls, on both databases."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import func, insert, select

from refclass.app.schemas.cds import CardFeedback
from refclass.app.schemas.errors import Unauthenticated
from refclass.app.store.cds import spend
from refclass.app.store.database import Database
from refclass.app.store.schema import hooks, models, spent_tokens
from tests.app.store.records import run
from tests.harness import ROOT


def test_of_replicas_that_get_one_token_together_one_takes_it(store, other):
    def is_taken(replica):
        try:
            spend(replica.database, "digest", time.time() + 60)
        except Unauthenticated:
            return False
        return True

    with ThreadPoolExecutor(6) as threads:
        assert sum(threads.map(is_taken, [store, other] * 3)) == 1


def test_a_token_passes_again_only_in_the_delivery_that_spent_it(store, other):
    for replica in (store, other):
        spend(replica.database, "digest", time.time() + 60, "first")
    for delivery in ("second", None):
        with pytest.raises(Unauthenticated):
            spend(other.database, "digest", time.time() + 60, delivery)


def test_a_token_is_forgotten_only_long_after_it_expires(store):
    for digest, expired in (("old", 7200), ("recent", 60), ("next", -60)):
        spend(store.database, digest, time.time() - expired)
    with store.database.reading() as connection:
        assert set(connection.scalars(select(spent_tokens.c.digest))) == {"recent", "next"}


def said(card, outcome, hour):
    return CardFeedback(
        card=card, outcome=outcome, outcome_timestamp=f"2026-01-05T{hour:02}:00:00Z"
    )


def test_a_card_counts_once_by_its_latest_outcome_and_goes_with_its_model(store, other):
    run(store)
    store.feedback.add("heart", [said("a", "accepted", 9), said("a", "overridden", 8)])
    other.feedback.add("heart", [said("A", "overridden", 7), said("b", "accepted", 7)])
    store.feedback.add("heart", [said("b", "overridden", 8), said("c", "overridden", 8)] * 2)
    assert dict(other.feedback.counts("heart")) == {"accepted": 1, "overridden": 2}
    store.models.delete("heart", None)
    assert dict(other.feedback.counts("heart")) == {"accepted": 0, "overridden": 0}


@pytest.fixture
def first_release(url, tmp_path):
    database, config = Database(url, tmp_path), Config()
    config.set_main_option("script_location", str(ROOT / "app/store/migrations"))
    with database.writing() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "0001")
        connection.execute(insert(models).values(name="heart", last_version=4))
    yield database
    database.close()


def test_the_first_releases_database_gains_hooks_and_keeps_its_records(first_release):
    first_release.migrate()
    with first_release.reading() as connection:
        assert connection.scalar(select(models.c.last_version)) == 4
        assert connection.scalar(select(func.count()).select_from(hooks)) == 0
