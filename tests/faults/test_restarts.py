"""A service that is killed, or asked to stop."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil

from tests.cohort import PATIENT, cohort
from tests.faults import long_job
from tests.harness import Server, is_gone, until


def family(server):
    return [child.pid for child in psutil.Process(server.process.pid).children(recursive=True)]


def test_kill_9_loses_no_job_shows_no_half_model_and_leaves_no_worker(tmp_path):
    with Server(tmp_path, lease_seconds=2) as server:
        dataset = server.upload(cohort(3000))
        name = server.train(dataset)
        answer, jobs = server.predict(name, PATIENT), []
        moments = {
            "just accepted": lambda job: True,
            "in training": lambda job: list(server.data_dir.glob(f"versions/{job['id']}-*")),
            "being written": lambda job: list(server.data_dir.glob(f"versions/{job['id']}-*/*")),
        }
        for reached in moments.values():
            jobs += [server.submit(dataset, name=name) for _ in range(2)]
            until(partial(reached, jobs[-2]), pause=0.001)
            children = family(server)
            server.kill()
            until(lambda children=children: all(map(is_gone, children)))
            server.start()
            for entry in server.get(f"/models/{name}")["versions"]:
                again = server.predict(name, PATIENT, version=entry["version"])
                assert again | {"model": None} == answer | {"model": None}
            versions = [server.finish(job)["model"]["version"] for job in jobs]
        assert sorted(versions) == [2, 3, 4, 5, 6, 7]
        until(lambda: len(list(server.data_dir.glob("versions/*"))) == 7)


def test_sigterm_finishes_requests_stops_the_work_and_spends_no_retry(tmp_path):
    with Server(tmp_path) as server:
        model, dataset = long_job.prepare(server)
        answer = server.predict(model, PATIENT)
        job = long_job.begin(server, model, dataset)
        (worker,), children = server.workers("prediction"), family(server)
        os.kill(worker, signal.SIGSTOP)
        with ThreadPoolExecutor(3) as threads:
            try:
                waiting = threads.submit(server.get, f"/jobs/{job['id']}", wait=100)
                asked = [threads.submit(server.predict, model, PATIENT) for _ in range(2)]
                until(lambda: 'queue="predictions"} 1.0' in server.get("/metrics"))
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
        long_job.at_work(server, job, attempt=2)
        os.kill(*server.workers("job"), signal.SIGKILL)
        long_job.at_work(server, job, attempt=3)
