import numpy as np
import pytest
from sqlalchemy import func, select

from refclass.app.store import ledgers as ledger_module
from refclass.app.store.database import new_id
from refclass.app.store.entries import Answered, Entry
from refclass.app.store.ledgers import DAY
from refclass.app.store.outcomes import UNKNOWN, Reported
from refclass.app.store.references import Hasher
from refclass.app.store.schema import entries, ledgers, outcome_days, outcomes, tallies
from refclass.app.store.tallies import total
from tests.app.store.records import refused, run, together


def turn_on(store, name="heart", keep_days=30):
    run(store, name=name)
    store.ledgers.turn_on(name, keep_days)
    return store.models.resolve(name, None).ledger


def answer(ledger, reference=None, risk=0.25, days_ago=0, version=1, slot=0, delivery=None):
    id = new_id()
    id = f"{int(id[:16], 16) - days_ago * DAY * 10**9:016x}{id[16:]}"
    entry = Entry(ledger, id, "ward", version, risk, "well", ["age"], [], reference, delivery)
    return Answered(entry, risk >= 0.5, np.int32([slot]).tobytes())


class Unhashed(Hasher):
    def __call__(self, reference):
        return reference.encode()


def link(store, ledger, **labels):
    reported = {reference: Reported(label) for reference, label in labels.items()}
    return store.outcomes.link(ledger, Unhashed(b""), reported, lambda _, label: label == "sick")[0]


def history(store, ledger, version=1, sampled=100):
    return store.outcomes.history(ledger, version, 100, sampled)


def sizes(store):
    with store.database.reading() as connection:
        tables = (ledgers, entries, tallies, outcomes, outcome_days)
        return [connection.scalar(select(func.count()).select_from(table)) for table in tables]


def test_replicas_that_write_at_once_lose_no_entry_and_no_count(store, other):
    ledger = turn_on(store)

    def write(replica):
        for size in (1, 7, 60, 2, 30):
            replica.entries.add([answer(ledger, slot=index % 3) for index in range(size)])

    together(write, [store, other] * 2)
    assert sum(map(len, other.entries.pages(ledger))) == 400
    assert total(history(store, ledger).blocks).tolist() == [140, 132, 128]


def test_the_newest_blocks_are_small_and_the_old_ones_few(store):
    ledger = turn_on(store)
    store.entries.add([answer(ledger, days_ago=1)] + [answer(ledger) for _ in range(3000)])
    for _ in range(30):
        store.entries.add([answer(ledger, slot=1)])
    blocks = history(store, ledger).blocks
    assert [total([block], 2).tolist() for block in blocks[:3]] == [[0, 5], [0, 25], [25, 0]]
    assert len(blocks) < 25
    assert (blocks[-1].patients, blocks[-1].day) == (1, blocks[0].day - 1)


def test_an_outcome_counts_once_with_each_versions_first_answer(store):
    ledger = turn_on(store)
    asked = [(0.1, 1), (0.2, 1), (0.3, 2)]
    store.entries.add([answer(ledger, b"a", risk, version=version) for risk, version in asked])
    for label in ("sick", "sick", "well"):
        assert link(store, ledger, a=label, b=label) == 1
        for version, risk in ((1, 0.1), (2, 0.3)):
            found = history(store, ledger, version)
            (day,) = found.outcome_days
            assert (day.outcomes, day.positives) == (1, label == "sick")
            assert day.expected == pytest.approx(risk) == found.sample.risks.item()
    assert [row.label for row in store.entries.of_encounter(ledger, b"a")] == ["well", None, "well"]

    assert store.entries.erase(ledger, b"a") == 3
    assert sizes(store) == [1, 0, 2, 0, 0]


def test_a_long_history_gives_its_sums_whole_and_its_pairs_in_part(store):
    ledger = turn_on(store)
    store.entries.add([answer(ledger, b"r%d" % index, index / 1200) for index in range(1200)])
    assert link(store, ledger, **{f"r{index}": "sick" for index in range(1200)}) == 1200
    found = history(store, ledger, sampled=40)
    assert sum(day.outcomes for day in found.outcome_days) == 1200
    assert found.latest.risks.tolist() == [index / 1200 for index in range(1199, 1099, -1)]
    assert len(found.sample.risks) == 40


def test_the_latest_answers_end_where_more_than_the_cases_have_been_reported(store):
    ledger = turn_on(store)
    store.entries.add([answer(ledger, b"r%d" % index, index / 300) for index in range(300)])
    link(
        store, ledger, **{f"r{index}": "well" for index in range(150) if index != 148}, r290="sick"
    )
    latest = history(store, ledger).latest
    assert (latest.risks[0], latest.ends[:3].tolist()) == (149 / 300, [0, UNKNOWN, 0])


def test_a_request_that_two_replicas_answer_counts_once(store, other):
    ledger = turn_on(store)

    def write(replica):
        replica.entries.add([answer(ledger, delivery=tried) for tried in (b"a", b"b", b"a", None)])

    together(write, [store, other])
    assert sum(map(len, other.entries.pages(ledger))) == 4
    assert sum(block.patients for block in history(store, ledger).blocks) == 4


def test_a_day_goes_with_its_outcomes_and_counts_once_it_is_past_keep_days(store, monkeypatch):
    monkeypatch.setattr(ledger_module, "PURGED_ROWS", 2)
    ledger, kept = turn_on(store), turn_on(store, "lung", keep_days=36_500)
    old = [answer(own, b"old", days_ago=31) for own in (ledger, kept) for _ in range(5)]
    store.entries.add([*old, answer(ledger, b"new", days_ago=29)])
    link(store, ledger, old="sick", new="sick")
    store.ledgers.purge()
    assert sizes(store) == [2, 6, 2, 1, 1]
    store.ledgers.turn_on("heart", 7)
    assert sizes(store) == [2, 5, 1, 0, 0]


@pytest.mark.parametrize("by_deleting_the_model", [False, True])
def test_a_ledger_that_ends_leaves_no_row_and_no_key(store, by_deleting_the_model):
    ledger = turn_on(store)
    before = store.ledgers.hasher(ledger)("visit-1")
    store.entries.add([answer(ledger, b"a")])
    link(store, ledger, a="sick")
    if by_deleting_the_model:
        store.models.delete("heart", None)
        store.ledgers.purge()
    else:
        store.ledgers.turn_off("heart")
    store.entries.add([answer(ledger, b"under way")])
    with refused("ledger_off"):
        link(store, ledger, a="sick")
    assert sizes(store) == [0] * 5
    assert list(store.root.glob("ledgers/*")) == []
    assert store.ledgers.hasher(turn_on(store))("visit-1") != before


def test_replicas_that_turn_a_ledger_on_at_once_make_one(store, other):
    run(store)
    together(lambda replica: replica.ledgers.turn_on("heart", 30), [store, other])
    store.sweep()
    assert sizes(store)[0] == len(list(store.root.glob("ledgers/*"))) == 1
