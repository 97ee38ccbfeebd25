from refclass.app.schemas.errors import Unavailable
from tests.app.store.records import (
    finish,
    let_pass,
    numbers,
    refused,
    run,
    start,
    submit,
    together,
)

LEASE = 15


def test_of_runners_that_claim_together_one_gets_the_job(store, other):
    job = submit(store)
    claims = together(lambda replica: replica.leases.claim(), [store, other] * 4)
    assert [claim.id for claim in claims if claim] == [job.id]


def test_jobs_start_in_the_order_they_were_accepted(store, other):
    made = [submit(replica).id for replica in (store, other, store)]
    assert [start(other).id for _ in made] == made


def test_a_renewed_lease_keeps_the_job_from_other_runners(store, other):
    submit(store)
    job = start(store)
    for _ in range(3):
        let_pass(store, LEASE / 2)
        assert store.leases.renew(job, 0.25)
    assert not other.leases.has_work()
    assert other.leases.claim() is None
    assert other.jobs.get(job.id).progress == 0.25


def test_a_runner_that_lost_its_lease_adds_no_version_and_leaves_no_files(store, other):
    submit(store)
    lost = start(store)
    let_pass(store, LEASE + 1)
    assert other.leases.has_work()
    taken = start(other)
    assert not store.leases.renew(lost, 0.9)
    assert finish(store, lost).status == "running"
    assert finish(other, taken).status == "succeeded"
    store.leases.fail(lost, Unavailable("late", "Too late."))
    store.sweep()
    assert store.jobs.get(lost.id).status == "succeeded"
    assert numbers(store) == [1]
    assert list((store.root / "versions").iterdir()) == [other.jobs.folder(taken).path]


def test_a_job_that_is_abandoned_twice_fails_with_the_cause(store):
    job = submit(store)
    for _ in range(2):
        assert start(store).id == job.id
        let_pass(store, LEASE + 1)
    assert store.leases.claim() is None
    failed = store.jobs.get(job.id)
    assert (failed.status, failed.error_code) == ("failed", "service_died")


def test_releasing_a_job_spends_no_retry(store):
    job = submit(store)
    for _ in range(3):
        store.leases.release(start(store), "The cluster is away.")
    assert store.jobs.get(job.id).waiting_for == "The cluster is away."
    store.leases.retry(start(store), Unavailable("worker_died", "It died."))
    assert finish(store, start(store)).status == "succeeded"


def test_a_success_that_is_recorded_twice_adds_one_version_and_keeps_its_files(store):
    submit(store)
    job = start(store)
    finish(store, job), finish(store, job)
    store.sweep()
    assert numbers(store) == [1]
    assert store.jobs.folder(job).read("content.json", list) == [1, 2, 3]


def test_a_job_cancelled_on_another_replica_adds_no_version(store, other):
    submit(store)
    job = start(store)
    other.jobs.cancel(job.id)
    assert not store.leases.renew(job, 0.5)
    assert finish(store, job).status == "cancelled"
    with refused("unknown_model"):
        store.models.get("heart")


def test_a_scoring_job_fails_if_its_model_is_deleted_meanwhile(store, other):
    run(store)
    submit(store, kind="score", version=1)
    job = start(store)
    other.models.delete("heart", None)
    assert finish(store, job).error_code == "unknown_version"


def test_the_reason_for_waiting_goes_once_the_queue_moves(store):
    made = [submit(store).id for _ in range(2)]
    store.leases.explain_wait("No workers.")
    assert [store.jobs.get(job).waiting_for for job in made] == ["No workers."] * 2
    start(store)
    assert [store.jobs.get(job).waiting_for for job in made] == [None] * 2


def test_an_error_that_holds_a_null_character_is_still_recorded(store):
    submit(store)
    job = start(store)
    store.leases.fail(job, Unavailable("odd", "No column 'a\0b'."))
    assert store.jobs.get(job.id).error_message == "No column 'ab'."


def test_a_lease_that_ran_out_while_the_database_was_away_can_still_be_renewed(
    postgres, open_store
):
    url = postgres.new_database()
    store, other = open_store(url), open_store(url)
    submit(store)
    job = start(store)
    let_pass(store, LEASE + 1)
    postgres.crash()
    try:
        with refused("database_unavailable"):
            other.leases.has_work()
    finally:
        postgres.start()
    assert other.leases.claim() is None
    assert store.leases.renew(job, 0.5)


def test_an_abandoned_job_that_cannot_start_again_is_not_shown_as_running(store, other):
    job = submit(store)
    start(store)
    let_pass(store, 60)
    other.leases.explain_wait("No workers.")
    waiting = store.jobs.get(job.id)
    assert (waiting.status, waiting.waiting_for) == ("queued", "No workers.")
