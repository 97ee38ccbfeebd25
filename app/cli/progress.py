"""Waiting for the service: progress bars, following a job, and holding back Ctrl-C."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from refclass.app.cli.client import Client
from refclass.app.cli.terminal import Failure, console, note, warn_of
from refclass.app.cli.wording import in_terminal
from refclass.core.present.figures import Json

STOPPING = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]
ACTIVE = ("queued", "running")
DOING = {"revise": "Revising", "score": "Scoring", "evaluate": "Evaluating"}
BAR_SECONDS = 0.5  # between a bar's steps
WAIT_SECONDS = 5  # between looks at a job that nobody watches; its end is answered at once


@contextmanager
def bar(title: str) -> Iterator[Callable[[str, float], None]]:
    """Give a function that sets the bar's title, and its share from 0 to 1."""
    screen = console(stderr=True)
    if not screen.is_interactive:
        yield lambda title, share: None
        return
    from rich.progress import Progress, TimeElapsedColumn  # only a terminal pays for the import

    parts = *Progress.get_default_columns()[:-1], TimeElapsedColumn()
    with Progress(*parts, console=screen, transient=True, redirect_stdout=False) as shown:
        # The clock would stop at the total, while the service is still at work.
        task = shown.add_task(title, total=1.001)
        yield lambda title, share: shown.update(task, description=title, completed=share)


def follow(client: Client, job: Json) -> Json:
    """Return the job once it has succeeded."""
    seconds = BAR_SECONDS if console(stderr=True).is_interactive else WAIT_SECONDS
    doing, told = DOING.get(job["kind"], "Training"), None
    with bar("Queued") as move:
        while job["status"] in ACTIVE:
            move(doing if job["status"] == "running" else "Queued", job["progress"])
            if job["waiting_for"] not in (None, told):
                told = job["waiting_for"]
                note(f"Job {job['id']} is waiting: {told}")
            job = client.get(f"/jobs/{job['id']}", wait=seconds)
        if job["status"] == "succeeded":
            move(doing, 1)
    if job["status"] == "cancelled":
        raise Failure(f"Job {job['id']} was cancelled.")
    if job["status"] == "failed":
        raise Failure(f"Job {job['id']} failed: {in_terminal(job['error'])}")
    warn_of(job["warnings"])
    return job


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
