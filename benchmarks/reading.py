"""Time the table reader beside pandas, and measure its memory.

python -m benchmarks.reading
"""

import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from refclass.app.schemas.limits import MAX_ROWS
from refclass.app.schemas.reading import ReadOptions
from refclass.app.tables.read.reader import ingest
from refclass.app.tables.select.selection import Selection
from refclass.app.tables.select.training import training_set
from refclass.core.notices import InputError

SHAPES = [("csv", 100_000, 50), ("csv", 10_000, 500), ("xlsx", 10_000, 50)]


def write(path: Path, rows: int, columns: int) -> None:
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(50, 10, (rows, columns)).round(4)).add_prefix("value ")
    table["died"] = np.where(table.iloc[:, 0] + random.normal(0, 10, rows) > 50, "yes", "no")
    (table.to_csv if path.suffix == ".csv" else table.to_excel)(path, index=False)


def measure(path: Path) -> str:
    """Return a row of the report. The peak is the whole process's, so each needs a new one."""
    stored, start = path.with_suffix(".parquet"), time.process_time()
    summary = ingest(path, path.name, ReadOptions(), stored)
    uploaded = time.process_time()
    training_set(stored, summary, Selection(target="died", positive_label="yes"))
    prepared = time.process_time()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    (pd.read_csv if path.suffix == ".csv" else pd.read_excel)(path)
    upload, plain = uploaded - start, time.process_time() - prepared
    return f"{upload:.1f} s | {upload / plain:.1f} | {prepared - uploaded:.1f} s | {peak:.0f} MB"


def refuse(path: Path) -> float:
    path.write_text("age,died\n" + "57,no\n" * (MAX_ROWS + 1))
    start = time.process_time()
    with suppress(InputError):
        ingest(path, path.name, ReadOptions(), path.with_suffix(".parquet"))
    return time.process_time() - start


def apart(work: Callable[..., object], *arguments: object) -> object:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def main() -> None:
    print("| File | Upload | Times pandas | Preparing to train | Peak memory |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for kind, rows, columns in SHAPES:
            path = Path(folder) / f"table.{kind}"
            apart(write, path, rows, columns)
            print(f"| {kind}, {rows:,} by {columns} | {apart(measure, path)} |")
        seconds = refuse(Path(folder) / "long.csv")
        print(f"\nA CSV with one row too many is refused in {seconds:.2f} s.")


if __name__ == "__main__":
    main()
