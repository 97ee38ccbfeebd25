"""Hold many clients on /predict, and time it while a large job trains.

python -m benchmarks.load
"""

import argparse
import http.client
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from itertools import cycle

import numpy as np
import pandas as pd
import psutil
from sklearn.datasets import load_breast_cancer

from tests.harness import Server, until

SAMPLES = 6


@dataclass(frozen=True)
class Run:
    seconds: list[float]
    errors: int

    @property
    def median_ms(self) -> float:
        return 1000 * statistics.median(self.seconds)


def ask(server: Server, bodies: list[bytes], going: Callable[[], bool]) -> Run:
    """One client. It uses the lightest HTTP library, since it shares the service's cores."""
    seconds, errors = [], 0
    with closing(http.client.HTTPConnection(server.url.removeprefix("http://"))) as connection:
        for body in cycle(bodies):
            began = time.perf_counter()
            connection.request("POST", "/predict", body, {"Content-Type": "application/json"})
            reply = connection.getresponse()
            reply.read()
            seconds.append(time.perf_counter() - began)
            errors += reply.status != 200
            if not going():
                break
    return Run(seconds, errors)


def hold(server: Server, bodies: list[bytes], clients: int, span: float) -> tuple[Run, list[int]]:
    """Return the clients' requests together, and the service's megabytes as time passed."""
    ends, memory = time.monotonic() + span, []
    with ThreadPoolExecutor(clients) as threads:
        asking = [
            threads.submit(ask, server, bodies, lambda: time.monotonic() < ends)
            for _ in range(clients)
        ]
        for _ in range(SAMPLES):
            time.sleep(span / SAMPLES)
            pids = [server.process.pid, *server.workers("prediction")]
            memory.append(sum(psutil.Process(pid).memory_info().rss for pid in pids) // 2**20)
    runs = [client.result() for client in asking]
    return Run([s for run in runs for s in run.seconds], sum(run.errors for run in runs)), memory


def large_table(rows: int, width: int = 50) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, width)).round(3)).add_prefix("x")
    score = table["x0"] + table["x1"] * np.sign(table["x2"]) + rng.logistic(size=rows) / 2
    return table.assign(outcome=np.where(score > 0, "sick", "well"))


def beside_training(server: Server, bodies: list[bytes], dataset: str, clients: int) -> None:
    span = 10
    before, _ = hold(server, bodies, clients, span)
    jobs = [server.submit(dataset) for _ in range(10)]
    until(lambda: server.get(f"/jobs/{jobs[0]['id']}")["progress"] > 0)
    during, _ = hold(server, bodies, clients, span)
    if server.get(f"/jobs/{jobs[-1]['id']}")["status"] != "queued":
        raise SystemExit("Training ended before the measurement did. Give more --rows.")
    for job in reversed(jobs):
        server.http.delete(f"/jobs/{job['id']}")
    print(
        f"{clients} clients: median {before.median_ms:.1f} ms alone, {during.median_ms:.1f} ms "
        f"beside training, ratio {during.median_ms / before.median_ms:.2f} (target: at most 2); "
        f"{before.errors + during.errors} errors"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--rows", type=int, default=100_000, help="of the large job's table")
    options = parser.parse_args()

    cancer = load_breast_cancer(as_frame=True)
    table = cancer.data.assign(outcome=np.where(cancer.target == 0, "sick", "well"))
    # An empty setting is the default: as many workers as `refclass serve` would start.
    with tempfile.TemporaryDirectory() as home, Server(home, prediction_workers="") as server:
        model = server.train(server.upload(table))
        patients = cancer.data.to_dict("records")
        bodies = [json.dumps({"model": model, "patient": one}).encode() for one in patients]
        run, memory = hold(server, bodies, options.clients, options.seconds)
        slow_ms = 1000 * np.quantile(run.seconds, 0.99)
        print(
            f"{options.clients} clients for {options.seconds:g} s: {len(run.seconds):,} requests, "
            f"{run.errors} errors, {len(run.seconds) / options.seconds:.0f} a second, median "
            f"{run.median_ms:.0f} ms, 99th percentile {slow_ms:.0f} ms"
        )
        print(f"memory in MB: {memory}, last over first {memory[-1] / memory[0]:.3f}")
        dataset = server.upload(large_table(options.rows))
        for clients in (1, options.clients):
            beside_training(server, bodies, dataset, clients)


if __name__ == "__main__":
    main()
