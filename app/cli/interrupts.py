"""Ctrl-C, and the signals that mean the same, put off while stopping would lose track of rows."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from refclass.app.cli.terminal import note

STOPPING = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


@contextmanager
def handled_by(handler: Callable[..., None]) -> Iterator[None]:
    """A signal that is ignored, as under nohup, stays so."""
    heeded = [number for number in STOPPING if signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, handler) for number in heeded}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


@contextmanager
def postponed() -> Iterator[Callable[[], None]]:
    """Hold back one interrupt until the block ends, or calls the function that it is given."""
    pending = False

    def hold(*_: object) -> None:
        nonlocal pending
        stop_if_asked()
        pending = True
        # The terminal may be gone, or this may have cut into another write.
        with suppress(OSError, RuntimeError):
            note("Stopping once the service has answered. Press Ctrl-C again to leave at once.")

    def stop_if_asked() -> None:
        if pending:
            raise KeyboardInterrupt

    with handled_by(hold):
        yield stop_if_asked
    stop_if_asked()
