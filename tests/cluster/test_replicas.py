"""Two replicas on PostgreSQL behind nginx, with their jobs on Dask."""

import time
from contextlib import ExitStack, contextmanager

import pytest

from tests.cluster.network import Load, Network
from tests.cohort import PATIENT, cohort
from tests.harness import Server, until
from tests.scrapes import metric

LONG_ROWS = 2500  # five chunks


@pytest.fixture(scope="module")
def network(tmp_path_factory, postgres):
    with Network(tmp_path_factory.mktemp("network"), postgres).running() as running:
        yield running


@pytest.fixture(scope="module")
def table(network):
    return network.replicas[0].upload(cohort())


@pytest.fixture(scope="module")
def trained(network, table):
    network.dask.start(2)
    return network.replicas[1].train(table, id_column="mrn")


@pytest.fixture(scope="module")
def robust(network, table):
    """A model that scores a long table quickly."""
    network.dask.start(2)
    return network.replicas[1].train(table, "/robust-train", id_column="mrn", report_by="ward")


@pytest.fixture(scope="module")
def long_table(network):
    return network.replicas[0].upload(cohort(LONG_ROWS, seed=1))


@pytest.fixture(scope="module")
def long_scores(server, robust_model, robust):
    """What one machine makes of the long table, under the name of the cluster's model."""
    table = server.upload(cohort(LONG_ROWS, seed=1))
    return result(server, f"/models/{robust_model}/score", table).replace(robust_model, robust)


def result(server, route, dataset, **options):
    job = server.post(route, {"dataset_id": dataset, **options}, 202)
    return server.get(server.finish(job)["result_url"])


def learned(server, name):
    """Return all that a model holds, as bytes."""
    (job,) = (
        job
        for job in server.get("/jobs", limit=100)["items"]
        if job["model"]["name"] == name and job["kind"].endswith("train")
    )
    (folder,) = server.data_dir.glob(f"versions/{job['id']}-*")
    files = [(folder / file).read_bytes() for file in ("model.json", "arrays.npz")]
    return files, server.get(f"/models/{name}")["card"]


@contextmanager
def on_dask(network):
    before = sum(network.dask.start(2).tasks_done().values())
    yield
    assert sum(network.dask.tasks_done().values()) > before


@pytest.mark.parametrize(
    ("route", "options"),
    [
        ("/train", {}),
        ("/train", {"method": "paper", "list_rows": 64, "steps": 1}),
        ("/robust-train", {}),
    ],
    ids=["tuned", "paper", "robust"],
)
def test_dask_trains_what_one_machine_does(network, table, server, dataset, route, options):
    first, second = network.replicas
    with on_dask(network):
        name = first.train(table, route, **options)
    alone = server.train(dataset, route, **options)
    assert learned(second, name) == learned(server, alone)
    answer = second.predict(name, PATIENT)
    assert answer == server.predict(alone, PATIENT) | {"model": answer["model"]}


def test_dask_evaluates_as_one_machine_does(network, table, server, dataset):
    """Only a model that searches for each risk is slow enough to be sent there."""
    first, rows = network.replicas[0], cohort(1100, seed=2)
    network.dask.start(2)
    paper = {"method": "paper", "list_rows": 4, "steps": 1}
    trained, model = first.train(table, **paper), server.train(dataset, **paper)
    with on_dask(network):
        found = result(first, f"/models/{trained}/evaluate", first.upload(rows), by="ward")
    alone = result(server, f"/models/{model}/evaluate", server.upload(rows), by="ward")
    for part in ("performance", "baselines", "groups"):
        assert found[part] == alone[part]


def test_a_promotion_and_a_deletion_are_seen_at_once_by_the_other_replica(network, table):
    network.dask.start(2)
    first, second = network.replicas
    jobs = [one.submit(table, "/robust-train", name="shared") for one in network.replicas]
    assert sorted(second.finish(job)["model"]["version"] for job in jobs) == [1, 2]
    assert [len(network.runners_of(job)) for job in jobs] == [1, 1]
    for version in (2, 1, 2):
        for writer, reader in ((first, second), (second, first)):
            writer.call("PUT", "/models/shared/live", json={"version": version})
            assert reader.predict("shared", PATIENT)["model"]["version"] == version
            version = 3 - version
    first.call("DELETE", "/models/shared?version=2", 204)
    assert second.predict("shared", PATIENT, 404, version=2)["code"] == "unknown_version"
    second.call("DELETE", "/models/shared", 204)
    assert first.predict("shared", PATIENT, 404)["code"] == "unknown_model"


def test_a_job_is_cancelled_from_the_replica_that_does_not_run_it(network, robust, long_table):
    network.dask.start(2)
    with network.in_mid_job(robust, long_table) as (job, runner):
        (other,) = set(network.replicas) - {runner}
        assert other.call("DELETE", f"/jobs/{job['id']}")["status"] == "cancelled"
        until(lambda: not runner.workers("job"))
    network.dask.ask(lambda client: until(lambda: not any(client.processing().values())))
    until(lambda: not list(runner.data_dir.glob(f"results/{job['id']}*")))


@pytest.fixture
def under_load(network, table, trained, robust, long_table, long_scores):
    """Strike while a replica scores a long file. Then check that nothing was lost or doubled."""

    @contextmanager
    def loaded(strike, attempts, refusals=()):
        network.dask.start(2)
        question = {"model": trained, "patient": PATIENT}
        answer = network.insist("POST", "/predict", json=question).json()
        order = network.replicas[0].order(table)
        load = Load(network, question, order)
        with ExitStack() as clients:
            with network.in_mid_job(robust, long_table) as (job, runner):
                clients.enter_context(load.running())
                load.ask_on()
                strike(runner)
                load.ask_on()
            yield runner
            scores = network.insist("GET", network.finish(job)["result_url"]).text
            load.ask_on()
        assert scores == long_scores
        assert len(network.runners_of(job)) == attempts

        numbers = list(range(1, Load.TRAININGS + 1))
        assert sorted(network.finish(job)["model"]["version"] for job in load.jobs) == numbers
        versions = network.insist("GET", f"/models/{order['name']}").json()["versions"]
        assert [entry["version"] for entry in versions] == numbers

        assert {reply.json()["code"] for reply in load.replies if reply.is_error} == set(refusals)
        assert all(reply.json() == answer for reply in load.replies if reply.is_success)
        assert load.replies[-1].is_success

    return loaded


def test_killing_a_dask_worker_in_mid_job_loses_nothing(network, under_load):
    with under_load(lambda _: network.dask.kill_worker(network.dask.workers[0]), attempts=1):
        assert len(network.dask.workers) == 1


def test_restarting_postgresql_loses_nothing(network, under_load):
    with under_load(lambda _: network.postgres.crash(), 1, refusals=["database_unavailable"]):
        try:
            for server in network.replicas:
                assert not server.get("/health/ready", 503)["database"]
            time.sleep(network.replicas[0].settings["lease_seconds"] + 1)
        finally:
            network.postgres.start()


def test_killing_a_replica_loses_nothing_and_fails_no_prediction(under_load):
    with under_load(Server.kill, attempts=2) as runner:
        until(lambda: not runner.workers("job"))
    runner.start()


def test_without_a_scheduler_or_workers_jobs_wait_and_predictions_go_on(
    network, table, trained, robust, long_table
):
    network.dask.start(2)
    first, second = network.replicas

    def waits_for(reason):
        def says_so(job):
            seen = second.get(f"/jobs/{job['id']}")
            assert seen["status"] in ("queued", "running"), seen
            return seen["status"] == "queued" and reason in (seen["waiting_for"] or "")

        until(lambda: all(map(says_so, jobs)))
        for server in network.replicas:
            assert server.predict(trained, PATIENT)["reference_class"]
            assert server.get("/health/ready")["ready"]

    with network.in_mid_job(robust, long_table) as (scoring, _):
        network.dask.kill_scheduler()
        network.dask.staff(0)
    jobs = [scoring, first.submit(table, "/robust-train")]
    waits_for("scheduler does not answer")
    network.dask.start(0)
    waits_for("no workers")
    network.dask.start(1)
    assert [second.finish(job)["waiting_for"] for job in jobs] == [None, None]


def test_each_replica_is_scraped_at_its_own_address_and_a_job_counts_on_one(network, trained):
    labels = {"kind": "train", "status": "succeeded"}
    counts = [metric(server, "jobs_ended_total", **labels) for server in network.replicas]
    stopped = [server.events("job_stopped") for server in network.replicas]
    assert counts == [sum(job["kind"] == "train" for job in jobs) for jobs in stopped]


def test_no_log_holds_a_row(network, trained):
    logs = [server.log_file.read_text() for server in network.replicas]
    for log in (*logs, network.dask.log(), network.proxy.log()):
        assert "P0-0" not in log
        assert "P1-0" not in log
    for log in logs:
        assert [line for line in log.splitlines() if not line.startswith("{")] == []
