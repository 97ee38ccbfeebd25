"""Time and memory of training on large and wide tables, beside a 100-tree forest on one core."""

import argparse
import resource
import time

from loky import ProcessPoolExecutor
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

from refclass import PersonalizedClassifier
from tests.planted import planted

RUNS = (
    ("refclass", 10_000, 50),
    ("refclass", 100_000, 50),
    ("forest", 100_000, 50),
    ("refclass", 10_000, 500),
)


def measure(learner: str, rows: int, width: int) -> str:
    """Times are the processor's. Memory is the whole process's peak, with the table in it."""
    train, test = planted("mix", rows, width), planted("mix", 500, width, seed=1)
    model = RandomForestClassifier() if learner == "forest" else PersonalizedClassifier()
    with threadpool_limits(1):
        start = time.process_time()
        model.fit(train.inputs, train.outcome)
        report = f"train {time.process_time() - start:6.1f} s"
        report += f"  error {1 - model.score(test.inputs, test.outcome):.3f}"
        if learner == "refclass":
            patients, start = test.inputs[:200].to_dict("records"), time.process_time()
            for patient in patients:
                model.explain(patient)
            report += f"  explain {1e3 * (time.process_time() - start) / len(patients):.1f} ms"
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:5.0f} MB  {report}"


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    for learner, rows, width in RUNS:
        with ProcessPoolExecutor(1) as fresh:
            report = fresh.submit(measure, learner, rows, width).result()
        print(f"{learner:9} {rows:7,} × {width:3}  {report}", flush=True)


if __name__ == "__main__":
    main()
