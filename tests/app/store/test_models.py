from tests.app.store.records import (
    add_dataset,
    finish,
    numbers,
    refused,
    run,
    start,
    submit,
    together,
)


def test_the_first_version_goes_live_and_later_ones_only_if_asked(store):
    live = []
    for promote in (False, False, True):
        run(store, promote=promote)
        live.append(store.models.resolve("heart", None).version)
    assert live == [1, 1, 3]


def test_trainings_that_end_together_on_two_replicas_get_a_number_each(store, other):
    dataset = add_dataset(store)
    for _ in range(12):
        submit(store, dataset)
    ended = together(lambda replica: finish(replica, start(replica)), [store, other] * 6)
    assert sorted(job.version for job in ended) == numbers(store) == list(range(1, 13))
    assert len({job.id for job in ended}) == 12


def test_another_replica_sees_a_promotion_and_a_deletion_at_once(store, other):
    run(store), run(store)
    assert other.models.resolve("heart", None).version == 1
    store.models.promote("heart", 2)
    assert other.models.resolve("heart", None).version == 2
    store.models.delete("heart", None)
    with refused("unknown_model"):
        other.models.resolve("heart", None)


def test_a_number_is_not_used_again_after_its_model_is_deleted(store):
    run(store), run(store)
    store.models.delete("heart", None)
    run(store)
    assert numbers(store) == [3]
    assert store.models.get("heart").live_version == 3


def test_deleting_a_version_removes_its_files_and_no_others(store):
    first, second = run(store), run(store)
    store.models.delete("heart", 2)
    assert store.jobs.folder(first).path.exists()
    assert not store.jobs.folder(second).path.exists()
    with refused("unknown_version", "Its latest are 1"):
        store.models.promote("heart", 2)


def test_the_live_version_can_be_deleted_only_if_it_is_the_last(store):
    run(store), run(store)
    with refused("version_is_live"):
        store.models.delete("heart", 1)
    store.models.delete("heart", 2)
    store.models.delete("heart", 1)
    assert store.models.page(None, 10) == []


def test_models_page_by_code_point_whatever_the_databases_locale(store):
    names, dataset = ["a-b", "B", "a_b", "ab", "A.1", "b", "10", "9"], add_dataset(store)
    for name in names:
        run(store, dataset, name)
    first = store.models.page(None, 3)
    rest = store.models.page(first[-1].name, 100)
    assert [model.name for model in first + rest] == sorted(names)
