import os
import random
import signal

import pytest
from hypothesis import settings

from tests.cohort import cohort
from tests.harness import ADMIN_KEY, PATIENCE, PREDICT_KEY, Server
from tests.servers import Postgres

pytest_plugins = ["tests.skips"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# They have few tests, and long ones. Begun last, one would keep a core busy while the others idle.
LONGEST = (
    "tests/cluster",
    "tests/faults",
    "tests/app/api/test_schema.py",
    "tests/packaging",
    "tests/docs",
    "tests/deploy",
    "tests/clients",
)
_shared = []


def pytest_addoption(parser):
    parser.addoption("--shuffle", type=int, metavar="SEED", help="run the tests in another order")


def pytest_collection_modifyitems(config, items):
    if (seed := config.getoption("shuffle")) is None:
        items.sort(key=lambda item: not item.nodeid.startswith(LONGEST))
        return

    def draw(name):
        return random.Random(f"{seed} {name}").random()

    # A file's tests stay together, for its fixtures. Any part of the suite keeps its order.
    items.sort(key=lambda item: (draw(item.nodeid.partition("::")[0]), draw(item.nodeid)))


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and so would every program that a test starts.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Tests start hundreds of interpreters. Each would compile the source again, and start a
    # thread for every core.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")


@pytest.fixture(autouse=True)
def no_job_is_left_running(request):
    """On a shared service, a job that one test left would change under the next one's eyes."""
    used = [request.getfixturevalue(name) for name in {"server", "keyed"} & {*request.fixturenames}]
    yield
    for service in (one for one in used if one in _shared):
        for job in service.get("/jobs", limit=3)["items"]:
            if job["ended_at"] is None:
                service.get(f"/jobs/{job['id']}", wait=PATIENCE - 5)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One service without keys, for the tests that do it no harm."""
    with Server(tmp_path_factory.mktemp("server")) as running:
        _shared.append(running)
        yield running


@pytest.fixture(scope="session")
def dataset(server):
    return server.upload(cohort())


@pytest.fixture(scope="session")
def model(server, dataset):
    """The name of a personalized model of `cohort()`."""
    return server.train(dataset, id_column="mrn")


@pytest.fixture(scope="session")
def robust_model(server, dataset):
    return server.train(dataset, "/robust-train", id_column="mrn", report_by="ward")


@pytest.fixture(scope="session")
def keyed(tmp_path_factory):
    """One service with keys, a limit of 1 MB an upload, and a model `heart` of `cohort()`."""
    keys = f"steward:admin:{ADMIN_KEY}, ward-7:predict:{PREDICT_KEY}, eye:metrics:eye-secret"
    folder = tmp_path_factory.mktemp("keyed")
    with Server(folder, ADMIN_KEY, api_keys=keys, max_upload_mb=1) as running:
        running.train(running.upload(cohort()), name="heart", id_column="mrn")
        _shared.append(running)
        yield running


@pytest.fixture(scope="session")
def postgres():
    """One server. A test takes a `new_database()`, and starts it again if it has crashed it."""
    with Postgres() as running:
        yield running
