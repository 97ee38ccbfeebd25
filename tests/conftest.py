import signal

import pytest
from hypothesis import settings

from tests.cohort import cohort
from tests.harness import Server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure():
    """A shell's background job ignores Ctrl-C, and so would every program that a test starts."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One service without keys, for the tests that do it no harm."""
    with Server(tmp_path_factory.mktemp("server")) as running:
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
