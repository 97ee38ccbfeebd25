"""How the time and the memory of `fit` grow with ten times the rows, and the columns."""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor

import pandas as pd
import psutil
from threadpoolctl import threadpool_limits

from benchmarks.markdown import show
from refclass import PersonalizedClassifier
from tests.planted import population

SIZES = ((10_000, 50), (100_000, 50), (1_000_000, 50), (10_000, 500))


def measure(rows: int, width: int) -> dict[str, object]:
    """Memory is the process's peak, the table included, less what the libraries take."""
    idle = psutil.Process().memory_info().rss
    inputs, outcome, _ = population(rows, seed=0, width=width)
    with threadpool_limits(1):
        start = time.process_time()
        model = PersonalizedClassifier().fit(inputs, outcome)
        seconds = time.process_time() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 - idle
        model.explain_all(inputs[:50])
        start = time.process_time()
        model.explain_all(inputs[:50])
    return {
        "Table": f"{rows:,} by {width}",
        "Training, s": seconds,
        "Memory, MB": round(peak / 1e6),
        "Times the table's": peak / (rows * width * 8),
        "One explanation, ms": 1e3 * (time.process_time() - start) / 50,
    }


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    found = []
    for size in SIZES:
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
            found.append(fresh.submit(measure, *size).result())
    show(pd.DataFrame(found), 1)


if __name__ == "__main__":
    main()
