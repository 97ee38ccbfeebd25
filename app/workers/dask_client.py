"""A Dask client that never waits for ever. Importing this needs the `cluster` extra."""

from contextlib import suppress
from typing import Any

from distributed import Client


class BoundedClient(Client):
    def start(self, **options: Any) -> None:
        """Dask's `timeout` leaves out the greeting, which a frozen scheduler never returns."""
        try:
            super().start(callback_timeout=2 * self._timeout, **options)
        except BaseException:
            self.leave()
            raise

    def leave(self) -> None:
        """Close, and end the client's thread even if the scheduler does not answer."""
        with suppress(OSError):
            self.close(timeout=self._timeout)
        self._loop_runner.stop()
