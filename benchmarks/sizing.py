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
import pandas as pd
import psutil

from benchmarks.markdown import show
from benchmarks.tables import data_parser, load_tables
from benchmarks.wrk import cpu_seconds, family
from refclass.app.store.database import READERS, WRITERS
from tests.cluster.proxy import HOSTS, KEY, Proxy, replica
from tests.cohort import as_patients
from tests.servers import Postgres, free_port

RATE = 10_000  # predictions a second
BUSY = 0.6  # of each core; queues grow quickly beyond this
CLIENTS = 4
BATCH = 100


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


def figures(seconds: dict[str, float], patients: int) -> dict[str, float]:
    costs = {part: 1000 * spent / patients for part, spent in seconds.items()}
    cores = {part: spent / patients * RATE / BUSY for part, spent in seconds.items()}
    replicas = math.ceil(cores["Replica"])  # its own process runs Python on one core at a time
    return costs | {
        "Cores": math.ceil(sum(cores.values())),
        "Replicas": replicas,
        "Connections": replicas * (READERS + WRITERS),
    }


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--tables", nargs="+", default=["colon_death", "rhc_death"])
    parser.add_argument("--patients", type=int, default=2000)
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
                "Proxy": family(proxy.process.pid),
                "Replica": [psutil.Process(server.process.pid)],
                "Worker": [psutil.Process(pid) for pid in server.workers("prediction")],
                "PostgreSQL": family(postgres.process.pid),
            }

        rows = []
        for table in load_tables(options.data, options.tables):
            model, count = server.train(server.upload(table.labelled())), options.patients
            patients = as_patients(table.inputs.sample(count, replace=True, random_state=0))
            singles = [{"model": model, "patient": patient} for patient in patients]
            batches = [
                {"model": model, "patients": patients[start : start + BATCH]}
                for start in range(0, count, BATCH)
            ]
            for route, bodies in (("/predict", singles), ("/predict/batch", batches)):
                title = {"Table and route": f"`{table.name}`, `{route}`"}
                rows.append(title | figures(cost(parts, http, route, bodies), count))
        web, worker = (parts()[part][0].memory_info().rss / 2**20 for part in ("Replica", "Worker"))
    show(pd.DataFrame(rows), digits=2)
    print(
        f"The first figures are CPU ms a patient. The last three are what {RATE:,} patients a "
        f"second need, with cores {BUSY:.0%} busy. A replica takes {web:.0f} MB, and each of its "
        f"workers {worker:.0f} MB."
    )


if __name__ == "__main__":
    main()
