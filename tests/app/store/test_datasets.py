from refclass.app.schemas.errors import Conflict, NotFound
from tests.app.store.records import add_dataset, refused, run, submit, together


def test_a_datasets_record_keeps_a_large_size_and_any_filename(store, other):
    record = other.datasets.get(add_dataset(store, "入院 100%.csv", size=5 * 2**30))
    assert (record.filename, record.size) == ("入院 100%.csv", 5 * 2**30)


def test_datasets_page_newest_first(store):
    made = [add_dataset(store) for _ in range(3)]
    assert [found.id for found in store.datasets.page(None, 2)] == [made[2], made[1]]
    assert [found.id for found in store.datasets.page(made[1], 2)] == [made[0]]


def test_deleting_a_dataset_removes_its_files_and_results_and_names_its_versions(store):
    dataset = add_dataset(store)
    trained, scored = run(store, dataset), run(store, dataset, kind="score", version=1)
    holders = store.datasets.delete(dataset)
    assert [(held.name, held.version) for held in holders] == [("heart", 1)]
    assert list(store.root.glob("*/*")) == [store.jobs.folder(trained).path]
    with refused("result_deleted"), store.jobs.result(scored.id, "score") as folder:
        folder.open("content.json")


def test_a_dataset_that_a_job_needs_is_not_deleted(store):
    job = submit(store)
    with refused("dataset_in_use", job.id):
        store.datasets.delete(job.dataset_id)


def test_of_a_deletion_and_a_submission_at_one_moment_exactly_one_succeeds(store, other):
    def succeeds(step):
        try:
            step()
        except (Conflict, NotFound):
            return False
        return True

    for dataset in [add_dataset(store) for _ in range(10)]:
        steps = [lambda at=dataset: submit(store, at), lambda at=dataset: other.datasets.delete(at)]
        assert sum(together(succeeds, steps)) == 1
