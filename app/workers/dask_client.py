"""A Dask client that never waits for ever. Importing this needs the `cluster` extra."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from anyio.from_thread import start_blocking_portal
from distributed import Client
from tornado.ioloop import IOLoop


@contextmanager
def bounded_client(address: str, seconds: float) -> Iterator[Client]:
    """The client runs on a loop of ours, which ends even if the scheduler does not answer."""
    with start_blocking_portal() as portal:
        loop = portal.call(IOLoop.current)
        client = _Client(address, loop=loop, timeout=seconds, set_as_default=False)
        try:
            yield client
        finally:
            client.leave(seconds)


class _Client(Client):
    def start(self, **options: Any) -> None:
        """Dask's `timeout` leaves out the greeting, which a frozen scheduler never returns."""
        try:
            super().start(callback_timeout=2 * options["timeout"], **options)
        except BaseException:
            self.leave(options["timeout"])
            raise

    def leave(self, seconds: float) -> None:
        with suppress(OSError):
            self.close(timeout=seconds)
        self.status = "closed"  # or it would try again when collected, on a loop that has ended
