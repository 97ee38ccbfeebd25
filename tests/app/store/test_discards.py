from refclass.app.store.datasets import DatasetRecord
from refclass.app.store.discards import discard
from tests.app.store.records import (
    add_dataset,
    fill,
    let_pass,
    refused,
    run,
    start,
    submit,
    together,
)


def test_an_upload_that_died_is_swept_in_time_and_a_finished_one_never(store):
    finished = store.datasets.folder(add_dataset(store))
    unfinished = fill(store.datasets.folder(store.datasets.reserve()))
    store.sweep()
    assert unfinished.path.exists()
    let_pass(store, 61)
    store.sweep()
    assert list(store.root.glob("datasets/*")) == [finished.path]


def test_a_slow_upload_is_kept_while_it_is_renewed_and_is_never_added_once_swept(store):
    dataset = store.datasets.reserve()
    folder = fill(store.datasets.folder(dataset))
    for seconds, is_kept in ((50, True), (50, True), (61, False)):
        let_pass(store, seconds)
        store.datasets.renew(dataset)
        store.sweep()
        assert folder.path.exists() == is_kept
    with refused("database_unavailable", "Send it again"):
        store.datasets.add(DatasetRecord(dataset, "table.csv", 300, 10, "f" * 64, 1.5))


def test_a_cancelled_jobs_files_stay_until_its_runner_must_have_stopped(store):
    submit(store)
    job = start(store)
    store.jobs.cancel(job.id)
    store.sweep()
    assert store.jobs.folder(job).path.exists()
    let_pass(store, 16)
    store.sweep()
    assert not store.jobs.folder(job).path.exists()


def test_other_replicas_finish_a_deletion_that_was_cut_short(store, other):
    job = run(store)
    with store.database.writing() as connection:
        discard(connection, job.place)
    together(lambda replica: replica.sweep(), [other, store] * 2)
    assert not store.jobs.folder(job).path.exists()


def test_starting_on_an_empty_sqlite_file_costs_no_files(open_store, tmp_path):
    """On PostgreSQL, such a start is refused."""
    store, wrong = open_store(None), f"sqlite:///{tmp_path}/wrong.sqlite3"
    run(store)
    files = sorted(store.root.glob("*/*/*"))
    open_store(wrong).sweep()
    assert sorted(store.root.glob("*/*/*")) == files != []
