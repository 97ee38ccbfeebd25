"""Score a large file on one Dask worker and on two, and watch every process's memory.

python -m benchmarks.scaling [FOLDER]
"""

import hashlib
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import psutil

from benchmarks.markdown import show
from benchmarks.tables import data_parser, load_tables
from tests.harness import Server
from tests.servers import Dask

PARTS = ("replica", "job", "scheduler", "workers")
SMALL_SHARE = 0.1  # of the patients, for the file that memory is compared with
WARM_UP_PATIENTS = 2000


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: dict[str, float]
    megabytes: dict[str, float]
    """The peak of each part's largest process."""
    digest: str

    @property
    def serial_share(self) -> float:
        return 1 - self.cpu_seconds["workers"] / sum(self.cpu_seconds.values())


def score(server: Server, dask: Dask, model: str, dataset: str) -> Run:
    """Time a job from its submission to its end."""
    cpu: dict[str, dict[int, float]] = defaultdict(dict)
    megabytes = dict.fromkeys(PARTS, 0.0)

    def look() -> dict[str, float]:
        workers = [worker.pid for worker in dask.workers]
        pids = ([server.process.pid], server.workers("job"), [dask.scheduler.pid], workers)
        for part, members in zip(PARTS, pids, strict=True):
            for pid in members:
                with suppress(psutil.NoSuchProcess):
                    process = psutil.Process(pid)
                    cpu[part][pid] = sum(process.cpu_times()[:2])
                    megabytes[part] = max(megabytes[part], process.memory_info().rss / 2**20)
        return {part: sum(cpu[part].values()) for part in PARTS}

    before, began = look(), time.perf_counter()
    job = server.post(f"/models/{model}/score", {"dataset_id": dataset}, 202)
    while server.get(f"/jobs/{job['id']}", wait=1)["ended_at"] is None:
        look()
    seconds, after = time.perf_counter() - began, look()
    digest = hashlib.sha256()
    with server.http.stream("GET", server.finish(job)["result_url"]) as reply:
        for block in reply.iter_bytes():
            digest.update(block)
    used = {part: after[part] - before[part] for part in PARTS}
    return Run(seconds, used, megabytes, digest.hexdigest())


def figures(patients: int, workers: int, run: Run) -> dict[str, object]:
    return {
        "Patients": patients,
        "Workers": workers,
        "Seconds": run.seconds,
        "CPU seconds": " / ".join(f"{run.cpu_seconds[part]:.1f}" for part in PARTS),
        "Peak MB": " / ".join(f"{run.megabytes[part]:.0f}" for part in PARTS),
    }


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--table", default="wdbc", help="trained on, and drawn from")
    parser.add_argument("--patients", type=int, default=12_000)
    options = parser.parse_args()
    (table,) = load_tables(options.data, [options.table])
    large, small = options.patients, round(options.patients * SMALL_SHARE)

    with (
        tempfile.TemporaryDirectory() as home,
        Dask(Path(home)) as dask,
        Server(home, dask_address=dask.start(2).address) as server,
    ):
        model = server.train(server.upload(table.labelled()))
        files = {
            size: server.upload(table.inputs.sample(size, replace=True, random_state=0))
            for size in (WARM_UP_PATIENTS, small, large)
        }
        score(server, dask, model, files[WARM_UP_PATIENTS])
        cases = ((small, 2), (large, 2), (large, 1))
        runs = [score(server, dask.start(workers), model, files[size]) for size, workers in cases]

    few, two, one = runs
    if one.digest != two.digest:
        raise SystemExit("One worker and two wrote different files.")
    growth = sum(two.megabytes.values()) / sum(few.megabytes.values())
    show(pd.DataFrame(figures(*case, run) for case, run in zip(cases, runs, strict=True)), 1)
    print(f"CPU and memory are of the {' / '.join(PARTS)}.")
    print(f"Two workers are {one.seconds / two.seconds:.2f} times as fast as one.")
    print(f"{two.serial_share:.1%} of the CPU time is outside the workers.")
    print(f"{large / small:.0f} times the patients take {growth:.2f} times the memory.")


if __name__ == "__main__":
    main()
