"""Time and memory of uploading, training and scoring through the service, at two sizes."""

import argparse
import re
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.csv

from benchmarks.markdown import show
from tests.harness import Server
from tests.planted import population

WIDTH = 50
MODEL_ROWS = 2_000
WATCH_SECONDS = 0.05
EXPLAINED_SHARE = 50  # one row in this many, since explaining is that much slower


def write(path: Path, rows: int) -> None:
    inputs, outcome, _ = population(rows, seed=0, width=WIDTH)
    columns = {f"x{at}": cells.round(4) for at, cells in enumerate(np.asarray(inputs).T)}
    pyarrow.csv.write_csv(pa.table(columns | {"outcome": np.asarray(outcome, int)}), path)


def upload(server: Server, path: Path) -> str:
    with path.open("rb") as file:
        return server.call("POST", "/datasets", 201, files={"file": file}, timeout=None)["id"]


def run(server: Server, route: str, request: dict[str, Any]) -> None:
    job = server.post(route, request, 202)
    while job["status"] in ("queued", "running"):
        job = server.get(f"/jobs/{job['id']}", wait=30)
    assert job["status"] == "succeeded", job


def measure(server: Server, pool: str, work: Callable[[], Any]) -> tuple[Any, float, int]:
    """Return the result, and the busiest worker's seconds and peak bytes.

    A job's process ends with its job, so it is watched meanwhile.
    """
    costs: dict[int, tuple[float, int]] = {}
    with ThreadPoolExecutor(1) as thread:
        working = thread.submit(work)
        while wait([working], WATCH_SECONDS).not_done:
            for pid in server.workers(pool):
                with suppress(OSError, psutil.Error):
                    for peak in re.findall(
                        r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()
                    ):
                        costs[pid] = sum(psutil.Process(pid).cpu_times()[:2]), 1024 * int(peak)
    return working.result(), *max(costs.values())


def steps(rows: int) -> Iterator[tuple[str, int, float, int]]:
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        path, few = Path(folder, "table.csv"), rows // EXPLAINED_SHARE

        def job(route: str, **request: object) -> tuple[float, int]:
            return measure(server, "job", partial(run, server, route, request))[1:]

        write(path, rows)
        table, seconds, peak = measure(server, "upload", partial(upload, server, path))
        yield "Upload", rows, seconds, peak
        outcome = {"target": "outcome", "positive_label": "1"}
        yield "Train", rows, *job("/train", dataset_id=table, name="bulk", **outcome)
        # A model holds its training rows, so both sizes are scored by a model of one size.
        write(path, MODEL_ROWS)
        job("/train", dataset_id=upload(server, path), name="small", **outcome)
        route = "/models/small/score"
        yield "Score, risks alone", rows, *job(route, dataset_id=table, explain=False)
        write(path, few)
        yield "Score and explain", few, *job(route, dataset_id=upload(server, path))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--million", action="store_true", help="end at a million rows")
    most = 1_000_000 if parser.parse_args().million else 100_000
    sizes = [list(steps(rows)) for rows in (most // 10, most)]
    found = [
        {
            f"On {WIDTH} columns": step,
            "Rows": rows,
            "Processor time, s": spent,
            "Peak of the process, MB": round(peak / 1e6),
            "The table as float64, MB": rows * WIDTH * 8 / 1e6,
        }
        for pair in zip(*sizes, strict=True)
        for step, rows, spent, peak in pair
    ]
    show(pd.DataFrame(found), 1)


if __name__ == "__main__":
    main()
