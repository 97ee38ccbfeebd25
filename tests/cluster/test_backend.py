"""The joblib backend, against real `dask scheduler` and `dask worker` processes."""

import gc
import signal
import socket
import threading
from contextlib import contextmanager

import psutil
import pytest
from joblib import Parallel, delayed

from refclass.app.schemas.errors import ServiceError
from refclass.app.workers import cluster, remote
from refclass.app.workers.cluster import ClusterAway
from refclass.app.workers.process import WorkerLost
from refclass.core.notices import InputError
from tests.cluster import errands
from tests.cluster.certificates import self_signed
from tests.servers import Dask, free_port, need_module

PATIENT = {"name": "Zebulon-4417"}


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    # With Dask's usual three, a task would have to kill four workers.
    settings = {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1"}
    with Dask(tmp_path_factory.mktemp("dask"), **settings) as running:
        yield running


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "datasets").mkdir()
    return tmp_path


@contextmanager
def results(dask, tasks):
    with cluster.backend(dask.address):
        yield Parallel(return_as="generator")(tasks)


def slow_tasks(count):
    return (delayed(errands.where)(number, 0.05) for number in range(count))


def test_a_cluster_of_one_thread_still_does_the_work(dask):
    with results(dask.start(1), slow_tasks(5)) as found:
        assert list(found) == [(number, dask.workers[0].pid) for number in range(5)]


def test_a_long_file_is_read_only_a_little_ahead_of_its_results(dask):
    sent = []
    tasks = (sent.append(number) or delayed(errands.where)(number) for number in range(60))
    with results(dask.start(1), tasks) as found:
        ahead = [len(sent) - number for number, _ in found]
    assert len(ahead) == 60
    assert max(ahead) <= 10


def test_a_refusal_reaches_the_job_as_it_was_raised(dask):
    with (
        pytest.raises(InputError) as raised,
        results(dask.start(1), [delayed(errands.refuse)()]) as found,
    ):
        list(found)
    assert (raised.value.code, raised.value.field) == ("too_few_rows", "dataset_id")


def test_a_task_that_fails_puts_no_patients_value_in_dasks_log_or_the_error(dask):
    tasks = [delayed(errands.misread)(PATIENT)]
    with pytest.raises(ServiceError) as raised, results(dask.start(1), tasks) as found:
        list(found)
    assert raised.value.code == "internal_error"
    assert "ValueError at" in dask.log()
    assert PATIENT["name"] not in dask.log() + repr(raised.value)


def test_a_worker_with_other_software_or_without_the_folder_is_named(dask, folder, monkeypatch):
    cluster.check(dask.start(1).address, folder)
    with pytest.raises(ClusterAway, match=r"worker at tcp://.* cannot read the data folder"):
        cluster.check(dask.address, folder / "elsewhere")
    monkeypatch.setitem(remote.software(), "numpy", "1.0")
    with pytest.raises(ClusterAway, match=r"has numpy .*, and the service has 1\.0"):
        cluster.check(dask.address, folder)


def test_a_frozen_scheduler_is_given_up_on(dask, folder, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    dask.start(1).scheduler.send_signal(signal.SIGSTOP)
    try:
        with pytest.raises(ClusterAway, match="scheduler does not answer"):
            cluster.check(dask.address, folder)
    finally:
        dask.scheduler.send_signal(signal.SIGCONT)


def test_looking_for_an_absent_scheduler_leaves_no_thread_or_socket(folder, monkeypatch):
    need_module("distributed")
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.1)

    def held_after(looks, port):
        for _ in range(looks):
            with pytest.raises(ClusterAway, match="scheduler does not answer"):
                cluster.check(f"tcp://127.0.0.1:{port}", folder)
        gc.collect()
        return threading.active_count() + psutil.Process().num_fds()

    with socket.create_server(("127.0.0.1", 0)) as silent:
        for port in (free_port(), silent.getsockname()[1]):
            first = held_after(1, port)
            assert held_after(4, port) - first < 3


def test_the_tasks_of_a_killed_worker_are_done_by_another(dask):
    done = []
    with results(dask.start(2), slow_tasks(40)) as found:
        for number, pid in found:
            done.append((number, pid))
            if number == 10:
                both = {worker.pid for worker in dask.workers}
                dask.kill_worker(dask.workers[0])
    assert [number for number, _ in done] == list(range(40))
    assert {pid for _, pid in done} == both


def test_a_task_that_kills_its_workers_ends_the_job_and_is_not_logged(dask):
    tasks = [delayed(errands.die)(PATIENT)]
    with pytest.raises(WorkerLost, match="died"), results(dask.start(2), tasks) as found:
        list(found)
    dask.staff(0)
    assert PATIENT["name"] not in dask.log()


def test_a_job_that_loses_its_last_worker_is_told_so(dask, monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 1)
    with (
        pytest.raises(ClusterAway, match="no workers"),
        results(dask.start(1), slow_tasks(40)) as found,
    ):
        for _ in found:
            dask.staff(0)


def test_a_job_that_loses_the_scheduler_is_told_so(dask):
    with (
        pytest.raises(ClusterAway, match="scheduler does not answer"),
        results(dask.start(1), slow_tasks(40)) as found,
    ):
        for _ in found:
            dask.kill_scheduler()
    dask.staff(0)


@pytest.mark.parametrize("written", ["http://127.0.0.1:{}", "127.0.0.1:port", "tls://127.0.0.1:{}"])
def test_an_address_that_cannot_be_used_gets_an_example(folder, written):
    need_module("distributed")
    with pytest.raises(ClusterAway, match="tcp://scheduler:8786"):
        cluster.check(written.format(free_port()), folder)


def test_dasks_own_settings_turn_on_tls(folder):
    need_module("distributed")
    from dask import config

    certificate, key = map(str, self_signed(folder))
    settings = {"DASK_DISTRIBUTED__COMM__TLS__CA_FILE": certificate}
    for role in ("CLIENT", "SCHEDULER", "WORKER"):
        settings[f"DASK_DISTRIBUTED__COMM__TLS__{role}__CERT"] = certificate
        settings[f"DASK_DISTRIBUTED__COMM__TLS__{role}__KEY"] = key
    named = {name[5:].lower().replace("__", "."): path for name, path in settings.items()}
    with config.set(named), Dask(folder, "tls", **settings) as dask:
        cluster.check(dask.start(1).address, folder)
        with results(dask, slow_tasks(1)) as found:
            assert list(found) == [(0, dask.workers[0].pid)]
