from refclass.app.store.datasets import UPLOAD_SECONDS
from refclass.app.store.discards import discard
from tests.app.store.records import add_dataset, fill, let_pass, run, start, submit, together


def test_an_upload_that_died_is_swept_in_time_and_a_finished_one_never(store):
    finished = store.datasets.folder(add_dataset(store))
    unfinished = fill(store.datasets.folder(store.datasets.reserve()))
    store.sweep()
    assert unfinished.path.exists()
    let_pass(store, UPLOAD_SECONDS + 1)
    store.sweep()
    assert list(store.root.glob("datasets/*")) == [finished.path]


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
