"""Serve WDBC beside the last release, and beside MLServer with a logistic regression.

python -m benchmarks.serving [--mlserver FOLDER]

It needs `wrk` and this repository's history. MLServer gets an environment of its own, which the
first run installs in that folder.
"""

import argparse
import io
import json
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
import venv
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import httpx
import joblib
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks import wrk
from benchmarks.markdown import show
from benchmarks.tables import Table, load_tables
from refclass.app.store.folders import Folder
from refclass.app.store.model_files import ARRAYS, load_model
from tests.cohort import as_patients
from tests.harness import ROOT, Server, until
from tests.servers import free_port

LAST_RELEASE = "82f4e56"
ENTRY = "from refclass.app.cli.main import cli; cli()"
MLSERVER = (
    "mlserver==1.7.1",
    "mlserver-sklearn==1.7.1",
    "uvloop<0.22",  # its workers do not start on a later one
    # These must match, and pip does not find such a pair by itself.
    "opentelemetry-instrumentation-fastapi==0.60b1",
    "opentelemetry-instrumentation-grpc==0.60b1",
)
ROUNDS, ROUND_SECONDS = 3, 3
WARM_UP = 10  # requests


@dataclass
class Peer:
    """A running service, and what has been measured of it."""

    pid: int
    http: httpx.Client
    route: str
    empty_route: str
    bodies: list[Any]
    training: list[float] = field(default_factory=list)
    answers: list[float] = field(default_factory=list)
    empties: list[float] = field(default_factory=list)
    runs: list[wrk.Run] = field(default_factory=list)
    web_cpu: float = 0
    worker_cpu: float = 0

    def ask(self, patient: int) -> None:
        began = time.perf_counter()
        self.http.post(self.route, json=self.bodies[patient]).raise_for_status().json()
        answered = time.perf_counter()
        self.http.get(self.empty_route).raise_for_status()
        self.empties.append(time.perf_counter() - answered)
        self.answers.append(answered - began)

    def hold(self) -> None:
        web, *workers = wrk.family(self.pid)
        self.web_cpu -= wrk.cpu_seconds([web])
        self.worker_cpu -= wrk.cpu_seconds(workers)
        url = str(self.http.base_url.join(self.route))
        self.runs.append(wrk.hold(url, self.bodies, ROUND_SECONDS))
        self.web_cpu += wrk.cpu_seconds([web])
        self.worker_cpu += wrk.cpu_seconds(workers)

    def figures(self) -> dict[str, float]:
        answer, empty = (statistics.median(t[WARM_UP:]) for t in (self.answers, self.empties))
        count = sum(run.answers for run in self.runs)
        return {
            "One client: median, ms": 1000 * answer,
            "One client: in its own empty requests": answer / empty,
            f"{wrk.CLIENTS} clients: answers a second": wrk.rate(self.runs),
            "CPU ms an answer, web process": 1000 * self.web_cpu / count,
            "CPU ms an answer, workers": 1000 * self.worker_cpu / count,
            "The first training, s": (self.training or [float("nan")])[0],
            "Later ones, s": statistics.median(self.training[1:] or [float("nan")]),
        }


def refclass_peer(server: Server, train: Table, test: Table) -> Peer:
    dataset, seconds = server.upload(train.labelled()), []
    for _ in range(ROUNDS):
        began = time.perf_counter()
        model = server.train(dataset)
        seconds.append(time.perf_counter() - began)
    bodies = [{"model": model, "patient": patient} for patient in as_patients(test.inputs)]
    return Peer(server.process.pid, server.http, "/predict", "/health/live", bodies, seconds)


def last_release(folder: Path) -> Server:
    """Return a server of the old source, on this environment's libraries."""
    archive = subprocess.check_output(["git", "archive", LAST_RELEASE], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    serve = ("env", f"PYTHONPATH={folder}", sys.executable, "-c", ENTRY, "serve", "--port", "0")
    return Server(folder, command=serve, prediction_workers="")


@contextmanager
def mlserver(environment: Path, folder: Path, train: Table, test: Table) -> Iterator[Peer]:
    """As it comes, with one worker process, but for its debug log."""
    program = environment / "bin/mlserver"
    if not program.exists():
        venv.create(environment, with_pip=True)
        wanted = [*MLSERVER, f"scikit-learn=={version('scikit-learn')}"]
        subprocess.run([environment / "bin/pip", "install", *wanted], stdout=sys.stderr, check=True)
    folder.mkdir()
    regression = make_pipeline(StandardScaler(), LogisticRegression())
    joblib.dump(regression.fit(train.inputs.to_numpy(), train.outcome), folder / "model.joblib")
    ports = {f"{kind}_port": free_port() for kind in ("http", "grpc", "metrics")}
    settings = {"host": "127.0.0.1", "debug": False, **ports}
    (folder / "settings.json").write_text(json.dumps(settings))
    model = {"name": "wdbc", "implementation": "mlserver_sklearn.SKLearnModel"}
    (folder / "model-settings.json").write_text(json.dumps(model))
    tensor = {"name": "cells", "datatype": "FP64", "shape": [1, test.inputs.shape[1]]}
    bodies = [
        {"inputs": [tensor | {"data": row}], "outputs": [{"name": "predict_proba"}]}
        for row in test.inputs.to_numpy().tolist()
    ]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen([program, "start", "."], cwd=folder, stdout=log, stderr=log) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{ports['http_port']}", trust_env=False) as http,
    ):

        def is_ready() -> bool:
            if process.poll() is not None:
                raise SystemExit((folder / "log").read_text())
            with suppress(httpx.TransportError):
                return http.get("/v2/models/wdbc/ready").is_success
            return False

        try:
            until(is_ready)
            yield Peer(process.pid, http, "/v2/models/wdbc/infer", "/v2/health/live", bodies)
        finally:
            process.terminate()


def mathematics_ms(server: Server, test: Table) -> float:
    """Return the CPU time of one explanation in a bare loop, which no service can undercut."""
    arrays = next(server.data_dir.rglob(ARRAYS))
    model = load_model(Folder(arrays.parent, "the model"))
    rows = model.features.read_table(test.inputs)
    model.explain(rows[0])
    began = time.process_time()
    for row in rows:
        model.explain(row)
    return 1000 * (time.process_time() - began) / len(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mlserver", type=Path, default=ROOT / "build/mlserver", metavar="FOLDER")
    environment = parser.parse_args().mlserver.absolute()
    train, test = load_tables(names=["wdbc"])[0].split(0)
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        # An empty setting is the default: as many workers as `refclass serve` would start.
        ours = stack.enter_context(Server(home / "ours", prediction_workers=""))
        last = stack.enter_context(last_release(home / "last"))
        peers = {
            "refclass": refclass_peer(ours, train, test),
            "Last release": refclass_peer(last, train, test),
            "MLServer": stack.enter_context(mlserver(environment, home / "wdbc", train, test)),
        }
        # In short turns, so that a change in the machine's speed falls on all alike.
        patients = range(len(test.outcome))
        for start in patients[::20]:
            for peer in peers.values():
                for patient in patients[start : start + 20]:
                    peer.ask(patient)
        for peer in [*peers.values()] * ROUNDS:
            peer.hold()
        floor = mathematics_ms(ours, test)
    table = pd.DataFrame({name: peer.figures() for name, peer in peers.items()})
    for name in list(peers)[1:]:
        table[f"refclass / {name}"] = table["refclass"] / table[name]
    show(table.rename_axis("WDBC"), digits=2)
    limit = 1000 * joblib.cpu_count() / floor
    print(
        f"One explanation takes {floor:.2f} ms of CPU in a bare loop, so {joblib.cpu_count()} "
        f"cores could give {limit:,.0f} a second. The service gives "
        f"{wrk.rate(peers['refclass'].runs) / limit:.0%} of that."
    )


if __name__ == "__main__":
    main()
