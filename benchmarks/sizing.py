"""Measure the CPU time that a prediction costs each part of a cluster, and size one from it.

python -m benchmarks.sizing [FOLDER]
"""

import math
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx
import psutil

from benchmarks.scaling import train
from benchmarks.tables import data_parser, load_tables
from refclass.app.store.database import READERS, WRITERS
from tests.cluster.proxy import HOSTS, KEY, Proxy, replica
from tests.cohort import as_patients
from tests.servers import Postgres, free_port

RATE = 10_000  # predictions a second
BUSY = 0.6  # of each core; queues grow quickly beyond this
CLIENTS = 4
BATCH = 100


def cpu_seconds(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def family(pid: int) -> list[psutil.Process]:
    return [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]


def cost(
    parts: Callable[[], dict[str, list[psutil.Process]]],
    http: httpx.Client,
    route: str,
    bodies: list[dict[str, Any]],
) -> dict[str, float]:
    """Return each part's CPU seconds for all these requests."""

    def ask(body: dict[str, Any]) -> None:
        http.post(route, json=body).raise_for_status()

    with ThreadPoolExecutor(CLIENTS) as clients:
        list(clients.map(ask, bodies[: len(bodies) // 10 + 1]))
        before = {name: cpu_seconds(members) for name, members in parts().items()}
        list(clients.map(ask, bodies))
    return {name: cpu_seconds(members) - before[name] for name, members in parts().items()}


def report(title: str, seconds: dict[str, float], patients: int) -> None:
    cores = {part: spent / patients * RATE / BUSY for part, spent in seconds.items()}
    costs = " | ".join(f"{1000 * spent / patients:.3f}" for spent in seconds.values())
    # A replica's own process runs Python on one core at a time.
    replicas = math.ceil(cores["replica"])
    needs = f"{math.ceil(sum(cores.values()))} | {replicas} | {replicas * (READERS + WRITERS)}"
    print(f"| {title} | {costs} | {needs} |", flush=True)


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--tables", nargs="+", default=["colon_death", "rhc_death"])
    parser.add_argument("--patients", type=int, default=3000)
    options = parser.parse_args()
    port = free_port()

    with (
        tempfile.TemporaryDirectory() as home,
        Postgres() as postgres,
        replica(Path(home), HOSTS[0], port, database_url=postgres.new_database()) as server,
        Proxy(port, HOSTS[:1]) as proxy,
        proxy.client(KEY) as http,
    ):

        def parts() -> dict[str, list[psutil.Process]]:
            return {
                "proxy": family(proxy.process.pid),
                "replica": [psutil.Process(server.process.pid)],
                "worker": [psutil.Process(pid) for pid in server.workers("prediction")],
                "postgres": family(postgres.process.pid),
            }

        print(f"CPU ms a patient; then what {RATE:,} a second need, with cores {BUSY:.0%} busy.\n")
        columns = "Proxy | Replica | Worker | PostgreSQL | Cores | Replicas | Connections"
        print(f"| Table and route | {columns} |\n{'|---' * 8}|")
        for table in load_tables(options.data, options.tables):
            model, count = train(server, table), options.patients
            patients = as_patients(table.inputs.sample(count, replace=True, random_state=0))
            singles = [{"model": model, "patient": patient} for patient in patients]
            batches = [
                {"model": model, "patients": patients[start : start + BATCH]}
                for start in range(0, count, BATCH)
            ]
            for route, bodies in (("/predict", singles), ("/predict/batch", batches)):
                report(f"{table.name}, `{route}`", cost(parts, http, route, bodies), count)
        for name, members in parts().items():
            if name in ("replica", "worker"):
                print(f"{name}: {members[0].memory_info().rss / 2**20:.0f} MB")


if __name__ == "__main__":
    main()
