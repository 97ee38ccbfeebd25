import uuid

import pytest

from tests.app.cli.shell import Shell


@pytest.fixture
def shell(server, tmp_path):
    with Shell(tmp_path, server.url) as opened:
        yield opened


@pytest.fixture
def name():
    return f"typed-{uuid.uuid4().hex[:8]}"


@pytest.fixture
def new_datasets(server):
    """Return a function that gives the datasets added since the test began."""

    def ids():
        return {entry["id"] for entry in server.get("/datasets", limit=500)["items"]}

    before = ids()
    return lambda: ids() - before
