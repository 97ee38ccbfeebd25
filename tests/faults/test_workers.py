"""Workers that die, run out of memory, or must be stopped."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil
import pytest

from refclass.app.workers.process import NICENESS
from tests.cohort import PATIENT, as_patients, cohort
from tests.faults import held_job
from tests.harness import Server, is_gone, until
from tests.scrapes import metric


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workers")
    # Workers must not import from the working folder.
    (folder / "random.py").write_text("raise SystemExit('a stray file was imported')")
    with Server(folder, max_queued_jobs=2, max_waiting_requests=4) as running:
        yield running


@pytest.fixture(scope="module")
def prepared(server):
    return held_job.prepare(server)


def restarts(server, pool):
    return metric(server, "worker_restarts_total", pool=pool)


def waiting(server):
    return metric(server, "queue_depth", queue="predictions")


def test_predictions_in_a_worker_that_dies_are_retried(server, prepared):
    model, before = prepared[0], restarts(server, "prediction")
    answer = server.predict(model, PATIENT)
    (worker,) = server.workers("prediction")
    os.kill(worker, signal.SIGSTOP)
    with ThreadPoolExecutor(3) as threads:
        answers = threads.map(lambda _: server.predict(model, PATIENT), range(3))
        until(lambda: waiting(server) == 2)
        os.kill(worker, signal.SIGKILL)
        assert list(answers) == [answer] * 3
    assert restarts(server, "prediction") == before + 1


def test_an_idle_worker_that_dies_is_replaced_unasked(server):
    (worker,) = server.workers("prediction")
    os.kill(worker, signal.SIGKILL)
    assert until(lambda: set(server.workers("prediction")) - {worker})


def test_workers_are_still_replaced_when_their_fork_server_has_died(server, prepared):
    answer, (worker,) = server.predict(prepared[0], PATIENT), server.workers("prediction")
    for pid in (psutil.Process(worker).ppid(), worker):
        os.kill(pid, signal.SIGKILL)
        until(partial(is_gone, pid))
    assert server.predict(prepared[0], PATIENT) == answer


def test_a_frozen_worker_makes_the_service_unready_and_its_queue_is_bounded(server, prepared):
    model = prepared[0]
    server.predict(model, PATIENT)
    (worker,) = server.workers("prediction")
    os.kill(worker, signal.SIGSTOP)
    with ThreadPoolExecutor(5) as threads:
        try:
            asked = [threads.submit(server.predict, model, PATIENT)]
            until(lambda: server.http.get("/health/ready").status_code == 503)
            assert server.get("/health/ready", 503)["workers"] is False
            asked += [threads.submit(server.predict, model, PATIENT) for _ in range(4)]
            until(lambda: waiting(server) == 4)
            assert server.predict(model, PATIENT, 429)["code"] == "too_many_requests"
            assert server.get("/health/live") == {"live": True}
        finally:
            os.kill(worker, signal.SIGCONT)
        assert all(answer.result()["prediction"] == "sick" for answer in asked)
    assert server.get("/health/ready")["ready"]


def test_a_single_patient_does_not_wait_for_a_whole_batch(server, prepared):
    model, ended = prepared[0], []
    batch = {"model": model, "patients": as_patients(cohort(300).drop(columns="mrn"))}
    (worker,) = server.workers("prediction")
    os.kill(worker, signal.SIGSTOP)
    with ThreadPoolExecutor(3) as threads:
        try:
            for _ in range(2):
                threads.submit(lambda: ended.append(server.post("/predict/batch", batch)))
            until(lambda: waiting(server) == 1)
            threads.submit(lambda: ended.append(server.predict(model, PATIENT)))
            until(lambda: waiting(server) == 2)
        finally:
            os.kill(worker, signal.SIGCONT)
    assert [len(reply.get("predictions", [reply])) for reply in ended] == [1, 300, 300]


def test_a_job_whose_worker_dies_is_retried_once_then_fails_with_the_cause(server, prepared):
    job = held_job.begin(server, *prepared)
    for attempt in (1, 2):
        held_job.at_work(server, job, attempt)
        os.kill(*server.workers("job"), signal.SIGKILL)
    error = server.finish(job, "failed")["error"]
    assert error["code"] == "worker_died"
    assert "twice" in error["message"]
    assert not list(server.data_dir.glob(f"results/{job['id']}*"))


def test_a_training_whose_worker_dies_once_makes_one_version(server, prepared):
    dataset = server.upload(cohort())
    cells = server.data_dir / "datasets" / dataset / "cells.parquet"
    whole = cells.rename(server.folder / "whole")
    os.mkfifo(cells)
    job = server.submit(dataset)
    with cells.open("wb"):  # this returns once the job has opened its end
        whole.rename(cells)
        os.kill(*server.workers("job"), signal.SIGKILL)
    name = server.finish(job)["model"]["name"]
    assert [entry["version"] for entry in server.get(f"/models/{name}")["versions"]] == [1]


def test_a_jobs_process_ends_with_it_so_that_no_model_or_row_stays_in_memory(server, prepared):
    scoring = {"dataset_id": server.upload(cohort(30))}
    server.finish(server.post(f"/models/{prepared[0]}/score", scoring, 202))
    until(lambda: not server.workers("job"), seconds=5)


def test_a_running_job_reports_its_progress_and_stops_when_its_model_is_deleted(server):
    dataset = server.upload(cohort())
    name = server.train(dataset, "/robust-train")
    long = server.upload(b"age,creatinine,pressure,sex,ward\n" + b"71,1.9,128,male,icu\n" * 200_000)
    job = server.post(f"/models/{name}/score", {"dataset_id": long}, 202)
    assert until(lambda: server.get(f"/jobs/{job['id']}")["progress"]) < 1
    server.call("DELETE", f"/models/{name}", 204)
    assert server.finish(job, "failed")["error"]["code"] == "unknown_version"


def test_a_job_runs_at_low_priority_and_stops_when_cancelled(server, prepared):
    job = held_job.begin(server, *prepared)
    (worker,) = server.workers("job")
    lowered = min(psutil.Process(server.process.pid).nice() + NICENESS, 19)  # the system's lowest
    assert psutil.Process(worker).nice() == lowered
    assert server.call("DELETE", f"/datasets/{prepared[1]}", 409)["code"] == "dataset_in_use"
    assert server.get(f"/jobs/{job['id']}/scores", 409)["code"] == "no_result"
    assert server.call("DELETE", f"/jobs/{job['id']}")["status"] == "cancelled"
    until(lambda: is_gone(worker))
    until(lambda: not list(server.data_dir.glob(f"results/{job['id']}*")))
    assert server.get(f"/jobs/{job['id']}")["status"] == "cancelled"


def test_the_queue_is_bounded_and_a_deleted_model_scores_nothing(server, prepared):
    dataset = server.upload(cohort())
    doomed = server.train(dataset, "/robust-train")
    running = held_job.begin(server, *prepared)
    scoring = server.post(f"/models/{doomed}/score", {"dataset_id": dataset}, 202)
    training = server.submit(dataset)
    assert server.post("/train", server.order(dataset), 429)["code"] == "queue_full"
    server.call("DELETE", f"/models/{doomed}", 204)
    for job in (training, running):
        server.call("DELETE", f"/jobs/{job['id']}")
    assert server.finish(scoring, "failed")["error"]["code"] == "unknown_version"
    server.get(f"/models/{training['model']['name']}", 404)


def test_workers_start_where_the_temporary_folder_is_too_deep_for_a_socket(tmp_path, monkeypatch):
    (deep := tmp_path / ("deep" * 25)).mkdir()
    monkeypatch.setenv("TMPDIR", str(deep))
    with Server(tmp_path) as running:
        assert running.get("/health/ready")["workers"]
