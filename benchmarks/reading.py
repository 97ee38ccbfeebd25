"""Time the table reader beside pandas, and measure its memory.

python -m benchmarks.reading
"""

import multiprocessing
import resource
import tempfile
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from refclass.app.schemas.reading import ReadOptions
from refclass.app.tables.read.reader import ingest

TABLES = [
    ("numbers.csv", 100_000, 50),
    ("numbers.csv", 10_000, 500),
    ("mixed.csv", 100_000, 50),
    ("numbers.xlsx", 2_000, 50),
]
RUNS = 3


def write(path: Path, rows: int, columns: int) -> None:
    """In a mixed table, a column in five has levels, and the numbers are rounded and have gaps."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(50, 10, (rows, columns)).round(4)).add_prefix("value ")
    if path.stem == "mixed":
        table = table.round(1).mask(random.random(table.shape) < 0.1)
        for name in table.columns[::5]:
            table[name] = random.choice(["none", "mild", "very severe"], rows)
    table["died"] = random.choice(["yes", "no"], rows)
    (table.to_csv if path.suffix == ".csv" else table.to_excel)(path, index=False)


def measure(path: Path) -> str:
    """Return a row of the report. The peak is the whole process's, so each needs a new one."""
    upload = partial(ingest, path, path.name, ReadOptions(), path.with_suffix(".parquet"))
    plain = partial(pd.read_csv if path.suffix == ".csv" else pd.read_excel, path)
    upload()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    seconds = partial(timeit.timeit, timer=time.process_time, number=1)
    ours, theirs = np.min([(seconds(upload), seconds(plain)) for _ in range(RUNS)], axis=0)
    return f"{ours:.2f} s | {ours / theirs:.1f} | {peak:.0f} MB"


def apart(work: Callable[..., object], *arguments: object) -> object:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def main() -> None:
    print("| File | Upload | Times pandas | Peak memory |")
    print("|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, rows, columns in TABLES:
            path = Path(folder) / name
            apart(write, path, rows, columns)
            print(f"| {name}, {rows:,} by {columns} | {apart(measure, path)} |")


if __name__ == "__main__":
    main()
