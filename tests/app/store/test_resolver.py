"""Requests that share a reading of the database still see every change that came before them."""

import asyncio
import sqlite3
import threading
from contextlib import closing

from refclass.app.prediction.resolver import Resolver
from refclass.app.schemas.errors import NotFound
from refclass.app.store.database import SQLITE_FILE
from tests.app.store.records import run
from tests.harness import PATIENCE


def test_the_next_request_sees_another_replicas_promotion_ledger_and_deletion(store, other):
    run(store), run(store)
    resolver = Resolver(other.models)

    def asked_by_three():
        async def ask():
            asked = (resolver.resolve("heart", version) for version in (None, None, 1))
            return await asyncio.gather(*asked, return_exceptions=True)

        return asyncio.run(ask())

    assert [record.version for record in asked_by_three()] == [1, 1, 1]
    store.models.promote("heart", 2)
    assert [record.version for record in asked_by_three()] == [2, 2, 1]
    store.ledgers.turn_on("heart", 30)
    found, stored = asked_by_three()[0], store.models.resolve("heart", None)
    assert stored.ledger and vars(found) == vars(stored)
    store.models.delete("heart", None)
    assert [type(error) for error in asked_by_three()] == [NotFound] * 3


def test_a_request_never_shares_a_reading_that_began_before_it(open_store, postgres, monkeypatch):
    store = open_store(postgres.new_database())
    run(store), run(store)
    resolve, has_read, may_return = store.models.resolve, threading.Event(), threading.Event()

    def slowly(*asked):
        record = resolve(*asked)
        has_read.set()
        may_return.wait(PATIENCE)
        return record

    async def ask():
        resolver = Resolver(store.models)
        early = asyncio.create_task(resolver.resolve("heart", None))
        await asyncio.to_thread(has_read.wait, PATIENCE)
        store.models.promote("heart", 2)
        late = [asyncio.create_task(resolver.resolve("heart", None)) for _ in range(3)]
        await asyncio.sleep(0)
        late.pop(0).cancel()
        may_return.set()
        return [record.version for record in await asyncio.gather(early, *late)]

    monkeypatch.setattr(store.models, "resolve", slowly)
    assert asyncio.run(ask()) == [1, 2, 2]


def test_a_writer_that_holds_sqlite_does_not_hold_up_the_event_loop(open_store):
    store = open_store(None)
    run(store)
    with closing(sqlite3.connect(store.root / SQLITE_FILE)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        writer.execute("UPDATE models SET live_version = NULL")
        assert store.models.resolve_at_once("heart", None).version == 1
