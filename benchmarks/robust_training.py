"""Time and memory of robust training on a large poisoned table, beside LinearSVC on one core."""

import argparse
import statistics
import time
import tracemalloc

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from benchmarks.attacks import FIXED_ATTACKS, Adversary
from benchmarks.markdown import show
from refclass import RobustHalfspaceClassifier
from refclass.core.data.arrays import Bools, Floats

RATE = 0.1
REPEATS = 3
ATTACKS = ("far cluster", "subgroup flips")


def draw(rows: int, width: int) -> tuple[Floats, Bools]:
    """Columns that share five factors, as laboratory values do."""
    random = np.random.default_rng(0)
    values = random.normal(size=(rows, 5)) @ random.normal(size=(5, width)) / 3
    values += random.normal(size=(rows, width))
    scores = values @ random.normal(size=width)
    return values, random.random(rows) < expit(3 * scores / scores.std())


def seconds(model: object, values: Floats, outcome: Bools) -> float:
    start = time.process_time()
    model.fit(values, outcome)
    return time.process_time() - start


def peak_bytes(values: Floats, outcome: Bools) -> int:
    """What `fit` allocates, with the table itself added."""
    tracemalloc.start()
    RobustHalfspaceClassifier(RATE).fit(values, outcome)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak + values.nbytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--columns", type=int, default=100)
    options = parser.parse_args()
    clean = draw(options.rows, options.columns)
    adversary = Adversary(*clean, round(RATE * options.rows), np.random.default_rng(0))
    poisoned = {attack: FIXED_ATTACKS[attack](adversary) for attack in ATTACKS}
    tables = {"none": clean} | {name: (t.values, t.outcome) for name, t in poisoned.items()}
    models = RobustHalfspaceClassifier(RATE), make_pipeline(StandardScaler(), LinearSVC())
    results = []
    for attack, table in tables.items():
        runs = [[seconds(model, *table) for model in models] for _ in range(REPEATS)]
        ours, theirs = map(statistics.median, zip(*runs, strict=True))
        results.append(
            {
                "Poison": attack,
                "refclass, s": ours,
                "LinearSVC, s": theirs,
                "Ratio (target: 3)": ours / theirs,
                "Memory, in tables (target: 5)": peak_bytes(*table) / table[0].nbytes,
            }
        )
    show(pd.DataFrame(results), 1)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
