"""The demo's service: a process with a temporary data folder, which cannot outlive the demo."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from refclass.app.cli.commands.serve import serve
from refclass.app.cli.progress import handled_by
from refclass.app.cli.terminal import Failure

HOST = "127.0.0.1"
POLL_SECONDS = 0.05


@dataclass(frozen=True)
class DemoService:
    process: subprocess.Popen[bytes]
    log: Path

    def url(self) -> str:
        """Wait until it serves, and return where."""
        while self.process.poll() is None:
            *whole, _ = self.log.read_text(errors="replace").split("\n")
            for entry in (json.loads(line) for line in whole if line.startswith("{")):
                if entry["event"] == "serving":
                    return str(entry["url"])
            time.sleep(POLL_SECONDS)
        raise self._ended()

    def wait(self) -> None:
        self.process.wait()
        raise self._ended()

    def _ended(self) -> Failure:
        last = self.log.read_text(errors="replace").strip().rpartition("\n")[2]
        return Failure(f"The service ended with status {self.process.returncode}. {last}")


@contextmanager
def started(port: int) -> Iterator[DemoService]:
    with tempfile.TemporaryDirectory(prefix="refclass-demo-") as folder:
        # A deployment's settings would lead to its data folder, its database and its cluster.
        kept = {k: v for k, v in os.environ.items() if not k.upper().startswith("REFCLASS_")}
        own = {"REFCLASS_DATA_DIR": str(Path(folder, "data")), "REFCLASS_PREDICTION_WORKERS": "1"}
        log = Path(folder, "log.jsonl")
        with log.open("wb") as lines:
            process = subprocess.Popen(
                [sys.executable, "-c", f"from {__name__} import run; run()", str(port), folder],
                cwd=folder,
                env=kept | own,
                stdin=subprocess.PIPE,
                stdout=lines,
                stderr=lines,
                start_new_session=True,  # Ctrl-C reaches only the demo, which stops this in order
            )
        try:
            yield DemoService(process, log)
        finally:
            with handled_by(lambda *_: process.kill()):
                process.communicate()


def _stop_with_the_demo(over: threading.Event) -> None:
    """The demo's end of the pipe closes however it ends, even by `kill -9`."""
    os.read(sys.stdin.fileno(), 1)
    over.set()
    signal.raise_signal(signal.SIGTERM)


def run() -> None:
    """In the process that `started` begins, whose arguments are the port and the folder."""
    over = threading.Event()
    threading.Thread(target=_stop_with_the_demo, args=[over], daemon=True).start()
    serve(HOST, int(sys.argv[1]))
    if over.is_set():  # a demo that was killed could not delete what was uploaded
        shutil.rmtree(sys.argv[2], ignore_errors=True)
