"""Explaining, predicting and training, each beside a peer on one thread."""

import argparse
import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from shap import TreeExplainer
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

from benchmarks.markdown import show
from benchmarks.tables import load_tables
from refclass import PersonalizedClassifier
from refclass.core.data.arrays import Bools, Floats
from tests.planted import planted, population

Work = Callable[[Any], object]
Row = tuple[str, str, float, float, float]

ROUNDS = 7
SMALL_TABLE = 2000  # rows


def race(ours: Work, peer: Work, inputs: Sequence[tuple[Any, Any]]) -> tuple[float, float, float]:
    """Return the median milliseconds of each, and their ratio. Turns even out a busy machine."""
    times = np.zeros((len(inputs), 2))
    for turn in np.array_split(np.arange(len(inputs)), min(len(inputs), 10)):
        for side, work in enumerate((ours, peer)):
            for place in turn:
                start = time.process_time()
                work(inputs[place][side])
                times[place, side] = 1e3 * (time.process_time() - start)
    own, other = np.median(times, axis=0).tolist()
    return own, other, own / other


def explaining() -> Iterator[Row]:
    """No patient is asked twice of one model, which remembers the classes that it has counted."""
    train, test = load_tables(names=["wdbc"])[0].split(0)
    forest = RandomForestClassifier(random_state=0).fit(train.inputs.to_numpy(), train.outcome)
    shap, peer = TreeExplainer(forest), "TreeSHAP on a 100-tree forest"
    fitted = PersonalizedClassifier().fit(train.inputs, train.outcome)

    def fresh() -> PersonalizedClassifier:
        model = deepcopy(fitted)
        model.explain_all(train.inputs[:2])
        return model

    def with_risk(row: Floats) -> object:
        return forest.predict_proba(row[None]), shap.shap_values(row)

    patients = list(zip(test.inputs.to_dict("records"), test.inputs.to_numpy(), strict=True))
    yield "Explain one WDBC patient", peer, *race(fresh().explain, shap.shap_values, patients)
    yield "The same", "TreeSHAP, with the risk", *race(fresh().explain, with_risk, patients)
    tables = [(fresh(), test.inputs.to_numpy()) for _ in range(ROUNDS)]
    times = race(lambda model: model.explain_all(test.inputs), shap.shap_values, tables)
    yield f"Explain a table of {len(patients)}", peer, *times


def growing() -> Iterator[Row]:
    small, large = (
        PersonalizedClassifier().fit(*population(rows, 0, width=20)[:2])
        for rows in (SMALL_TABLE, 100 * SMALL_TABLE)
    )
    patients = population(500, 1, width=20)[0].to_dict("records")
    times = race(large.explain, small.explain, [(patient, patient) for patient in patients])
    task = f"Explain one patient, from {100 * SMALL_TABLE:,} by 20"
    yield task, f"The same, from {SMALL_TABLE:,}", *times


def training(kind: str, inputs: pd.DataFrame, outcome: Bools) -> Iterator[Row]:
    ours, forest = PersonalizedClassifier(), RandomForestClassifier(random_state=0)
    table, peer = (inputs, outcome), "A 100-tree forest"
    times = race(lambda _: ours.fit(*table), lambda _: forest.fit(*table), [(None, None)])
    yield f"Train on 10,000 by 50{kind}, with card and chart", peer, *times
    boosted = LGBMClassifier(n_jobs=1, verbose=-1).fit(*table)
    times = race(ours.predict_proba, boosted.predict_proba, [(inputs[:5000],) * 2] * 20)
    yield f"`predict_proba` on 5,000 by 50{kind}", "LightGBM", *times
    with TemporaryDirectory() as folder:
        ours.save(saved := Path(folder, "model"))
        own = sum(file.stat().st_size for file in saved.rglob("*") if file.is_file()) / 1e6
    other = len(pickle.dumps(forest)) / 1e6
    yield "That model's files, in MB, with its training rows", peer, own, other, own / other


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    hidden = planted("mix", 10_000, 50)
    rows = [
        *explaining(),
        *growing(),
        *training("", *population(10_000, 0, width=50)[:2]),
        *training(", with sub-populations", hidden.inputs, hidden.outcome),
    ]
    show(pd.DataFrame(rows, columns=["Task", "Peer", "Ours, ms", "Peer's, ms", "Ratio"]), 2)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
