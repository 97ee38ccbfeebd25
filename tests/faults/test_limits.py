"""Jobs that pass their limits of time and memory, and jobs that run side by side."""

import pytest

from tests.cohort import PATIENT, cohort
from tests.faults import held_job
from tests.harness import Server, until


@pytest.fixture(scope="module")
def stocked(tmp_path_factory):
    """A folder with a model and a held dataset, from a service that has stopped."""
    with Server(tmp_path_factory.mktemp("limits")) as server:
        return server.folder, *held_job.prepare(server)


def test_two_trainings_of_one_name_at_once_make_two_versions(tmp_path):
    # The cache holds one model at a time, so that each answer loads its own.
    with Server(tmp_path, job_workers=2, model_cache_mb=1) as server:
        dataset = server.upload(cohort(2500))
        jobs = {at: server.submit(dataset, name="twin", decision_threshold=at) for at in (0.2, 0.4)}
        versions = {at: server.finish(job)["model"]["version"] for at, job in jobs.items()}
        assert sorted(versions.values()) == [1, 2]
        for at, version in [*versions.items()] * 2:
            assert server.predict("twin", PATIENT, version=version)["decision_threshold"] == at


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
