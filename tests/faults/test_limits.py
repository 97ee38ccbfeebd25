"""Jobs that pass their limits of time and memory, and jobs that run side by side."""

import pytest

from tests.cohort import PATIENT, cohort
from tests.faults import held_job
from tests.harness import Server, until


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """The cache holds one model at a time, so that each answer loads its own."""
    with Server(tmp_path_factory.mktemp("limits"), job_workers=2, model_cache_mb=1) as server:
        yield server


@pytest.fixture(scope="module")
def stocked(first):
    """A folder with a model and a held dataset, from a service that has stopped."""
    prepared = held_job.prepare(first)
    first.stop()
    return first.folder, *prepared


def test_two_trainings_of_one_name_at_once_make_two_versions(first):
    dataset = first.upload(cohort(2500))
    jobs = {terms: first.submit(dataset, name="twin", sparsity=terms) for terms in (1, 2)}
    versions = {terms: first.finish(job)["model"]["version"] for terms, job in jobs.items()}
    assert sorted(versions.values()) == [1, 2]
    for terms, version in [*versions.items()] * 2:
        assert len(first.predict("twin", PATIENT, version=version)["rule"]["terms"]) == terms


@pytest.mark.parametrize(
    ("limit", "code", "attempts"),
    [({"job_seconds": 0.5}, "time_limit", 1), ({"job_memory_mb": 20}, "out_of_memory", 2)],
)
def test_a_job_past_its_limit_is_stopped_and_says_why(stocked, limit, code, attempts):
    folder, model, dataset = stocked
    with Server(folder, **limit) as server:
        job = server.post(f"/models/{model}/score", {"dataset_id": dataset}, 202)
        assert server.finish(job, "failed")["error"]["code"] == code
        assert len(server.events("job_started")) == attempts
        until(lambda: not server.workers("job"))
        assert server.predict(model, PATIENT)["prediction"] == "sick"
