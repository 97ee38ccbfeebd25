from refclass.app.operations import metrics
from refclass.app.schemas.errors import Busy, Invalid
from refclass.core.notices import option, quoted, say
from tests.app.store.records import add_dataset, finish, refused, run, start, submit, together


def test_a_job_reads_back_as_it_was_submitted(store, other):
    odd = {"target": "décès \0 \ud800 '; --", "rate": 0.1 + 0.2, "seed": 2**31 - 1, "none": None}
    job = submit(store, key="clé %s", **odd)
    assert other.jobs.get(job.id) == job
    assert job.request == {"promote": False} | odd


def test_retries_with_one_key_on_two_replicas_make_one_job(store, other):
    dataset = add_dataset(store)
    made = together(lambda replica: submit(replica, dataset, key="once"), [store, other] * 4)
    assert len({job.id for job in made}) == store.jobs.queued() == 1


def test_a_key_is_refused_with_another_request(store):
    dataset = add_dataset(store)
    submit(store, dataset, key="once", seed=1)
    with refused("idempotency_key_reused"):
        submit(store, dataset, key="once", seed=2)


def test_the_queues_limit_holds_across_replicas(open_store, url):
    replicas = [open_store(url, max_queued_jobs=3) for _ in range(2)]
    dataset = add_dataset(replicas[0])

    def is_accepted(replica):
        try:
            return bool(submit(replica, dataset))
        except Busy:
            return False

    assert sum(together(is_accepted, replicas * 4)) == 3


def test_a_job_on_an_unknown_dataset_is_refused(store):
    with refused("unknown_dataset"):
        submit(store, "gone")


def test_jobs_page_newest_first_and_by_status(store):
    made = [submit(store).id for _ in range(4)]
    start(store)
    assert [job.id for job in store.jobs.page(None, 2, None)] == [made[3], made[2]]
    assert [job.id for job in store.jobs.page(made[2], 9, "queued")] == [made[1]]


def test_jobs_are_listed_by_model_and_kind(store):
    wanted = submit(store, name="lung", kind="score")
    submit(store, name="lung")
    submit(store, kind="score")
    assert store.jobs.page(None, 9, None, name="lung", kind="score") == [wanted]
    assert len(store.jobs.page(None, 9, None, name="lung", kind=None)) == 2


def test_a_failed_jobs_error_keeps_its_facts(store, other):
    message = say("Leave {name} out with {fix}.", name=quoted("days"), fix=option("exclude"))
    job = submit(store)
    store.leases.fail(start(store), Invalid("outcome_leak", message))
    remark = other.jobs.get(job.id).remark
    assert remark.message == "Leave 'days' out with exclude."
    assert [part.name for part in remark.parts if part.name] == ["days", "exclude"]


def test_a_cancelled_job_is_never_claimed_and_cancelling_again_changes_nothing(store):
    job = submit(store)
    cancelled = store.jobs.cancel(job.id)
    assert cancelled.status == "cancelled"
    assert store.jobs.cancel(job.id) == cancelled
    assert store.leases.claim() is None


def test_a_job_that_has_succeeded_cannot_be_cancelled(store):
    job = run(store)
    with refused("job_ended"):
        store.jobs.cancel(job.id)


def test_a_job_is_counted_once_however_many_end_it(store, other):
    def counts():
        return [
            metrics.registry.get_sample_value("refclass_jobs_ended_total", labels)
            for labels in ({"kind": "train", "status": end} for end in ("cancelled", "succeeded"))
        ]

    metrics.start_at_zero([])
    cancelled, succeeded = counts()
    submit(store)
    job = start(store)
    together(lambda replica: replica.jobs.cancel(job.id), [store, other] * 2)
    finish(store, job)
    assert counts() == [cancelled + 1, succeeded]
