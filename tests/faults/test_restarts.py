"""A service that is killed, or asked to stop."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.cohort import PATIENT, cohort
from tests.faults import held_job
from tests.harness import REFCLASS, Server, is_gone, until
from tests.scrapes import metric


@pytest.fixture
def server(tmp_path_factory):
    """One for each test, since they count its folders, and leave a job running."""
    folder = tmp_path_factory.mktemp("restarts")
    (folder / "tmp").mkdir()
    command = ["env", f"TMPDIR={folder / 'tmp'}", REFCLASS, "serve", "--port", "0"]
    with Server(folder, command=command, lease_seconds=2) as running:
        yield running


def family(server):
    return [child.pid for child in psutil.Process(server.process.pid).children(recursive=True)]


def kill_and_restart(server, children):
    server.kill()
    until(lambda: all(map(is_gone, children)))
    server.start()


def test_kill_9_loses_no_job_and_leaves_no_half_model_no_upload_and_no_worker(server):
    dataset = server.upload(cohort())
    name = server.train(dataset)
    answer, data = server.predict(name, PATIENT), server.data_dir
    (reader,) = server.workers("upload")
    os.kill(reader, signal.SIGSTOP)
    with ThreadPoolExecutor(1) as threads:
        # This is too large to wait in memory.
        threads.submit(server.upload, b"age,outcome\n" + b"71,sick\n" * 200_000)
        until(lambda: len(list(data.glob("datasets/*/original"))) == 2)
        # One job is being written, and one has just been accepted.
        jobs = [server.submit(dataset, name=name) for _ in range(2)]
        until(lambda: list(data.glob(f"versions/{jobs[0]['id']}-*/*")), pause=0.001)
        children = family(server)
        server.process.kill()
        os.kill(reader, signal.SIGCONT)
    kill_and_restart(server, children)
    # And one is in training.
    jobs.append(server.submit(dataset, name=name))
    until(lambda: list(data.glob(f"versions/{jobs[2]['id']}-*")), pause=0.001)
    kill_and_restart(server, family(server))
    assert sorted(server.finish(job)["model"]["version"] for job in jobs) == [2, 3, 4]
    for version in (1, 2, 3, 4):
        again = server.predict(name, PATIENT, version=version)
        assert again | {"model": None} == answer | {"model": None}
    until(lambda: len(list(data.glob("versions/*"))) == 4)
    until(lambda: [folder.name for folder in data.glob("datasets/*")] == [dataset])
    assert not [path for path in (server.folder / "tmp").rglob("*") if path.is_file()]


def test_sigterm_finishes_requests_stops_the_work_and_spends_no_retry(server):
    model, dataset = held_job.prepare(server)
    answer = server.predict(model, PATIENT)
    job = held_job.begin(server, model, dataset)
    (worker,), children = server.workers("prediction"), family(server)
    os.kill(worker, signal.SIGSTOP)
    with ThreadPoolExecutor(3) as threads:
        try:
            waiting = threads.submit(server.get, f"/jobs/{job['id']}", wait=100)
            asked = [threads.submit(server.predict, model, PATIENT) for _ in range(2)]
            until(lambda: metric(server, "queue_depth", queue="predictions") == 1)
            # A service manager signals every process, not the first alone.
            for pid in (server.process.pid, *children):
                os.kill(pid, signal.SIGTERM)
            assert waiting.result(20)["status"] == "running"
        finally:
            os.kill(worker, signal.SIGCONT)
        assert [reply.result() for reply in asked] == [answer] * 2
    assert server.process.wait(60) == 0
    until(lambda: all(map(is_gone, children)))

    server.start()
    held_job.at_work(server, job, attempt=2)
    os.kill(*server.workers("job"), signal.SIGKILL)
    held_job.at_work(server, job, attempt=3)
