import pytest

from refclass.app.operations.settings import Settings
from refclass.app.store.store import Store


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return None
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def open_store(tmp_path):
    """Each call gives another replica's view of one data folder."""
    opened = []

    def open_one(url, folder="data", **settings):
        opened.append(Store(Settings(data_dir=tmp_path / folder, database_url=url, **settings)))
        return opened[-1]

    yield open_one
    for store in opened:
        store.database.close()


@pytest.fixture
def store(open_store, url):
    return open_store(url)


@pytest.fixture
def other(open_store, url):
    """A second replica."""
    return open_store(url)
