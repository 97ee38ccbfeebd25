"""Sending a job's `joblib` tasks to a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from joblib import parallel_config

from app.errors import Unavailable

CONNECT_SECONDS = 3


class ClusterAway(Unavailable):
    """The cluster cannot take work now. That is no fault of the job, which waits for it."""


@contextmanager
def backend(address: str | None) -> Iterator[None]:
    """Run the `joblib.Parallel` calls within on the cluster at this address, or here."""
    if address is None:
        yield
        return
    from distributed import Client

    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except OSError:
        raise ClusterAway("cluster_away", "The Dask scheduler does not answer.") from None
    with client, parallel_config(backend="dask", n_jobs=-1):
        yield


def check(address: str) -> None:
    """Raise `ClusterAway` unless the cluster can take a job."""
    with backend(address):
        pass
