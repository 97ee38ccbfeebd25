"""Explaining, predicting and training, each beside a peer on one thread."""

import argparse
import time
from collections.abc import Callable, Sequence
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
from tests.planted import planted, population

Work = Callable[[Any], object]


def race(ours: Work, peer: Work, inputs: Sequence[tuple[Any, Any]]) -> list[float]:
    """Return the median milliseconds of each, and their ratio. Turns even out a busy machine."""
    times = np.zeros((len(inputs), 2))
    for turn in np.array_split(np.arange(len(inputs)), min(len(inputs), 10)):
        for side, work in enumerate((ours, peer)):
            for place in turn:
                start = time.process_time()
                work(inputs[place][side])
                times[place, side] = 1e3 * (time.process_time() - start)
    own, other = np.median(times, axis=0).tolist()
    return [own, other, own / other]


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    train, test = load_tables(names=["wdbc"])[0].split(0)
    model = PersonalizedClassifier().fit(train.inputs, train.outcome)
    forest = RandomForestClassifier(random_state=0).fit(train.inputs.to_numpy(), train.outcome)
    shap = TreeExplainer(forest)
    patients = list(zip(test.inputs.to_dict("records"), test.inputs.to_numpy(), strict=True)) * 3
    found = {
        ("Explain one WDBC patient", "TreeSHAP on a 100-tree forest"): race(
            model.explain, shap.shap_values, patients
        ),
        ("The same", "TreeSHAP, with the forest's risk"): race(
            model.explain, lambda x: (forest.predict_proba(x[None]), shap.shap_values(x)), patients
        ),
    }
    hidden = planted("mix", 10_000, 50)
    tables = {
        "": population(10_000, 0, width=50)[:2],
        ", with sub-populations": (hidden.inputs, hidden.outcome),
    }
    for kind, (inputs, outcome) in tables.items():
        ours, boosted = PersonalizedClassifier(), LGBMClassifier(n_jobs=1, verbose=-1)
        found[f"Train on 10,000 by 50{kind}, card included", "A 100-tree forest"] = race(
            lambda table, ours=ours: ours.fit(*table),
            lambda table: RandomForestClassifier().fit(*table),
            [((inputs, outcome),) * 2],
        )
        boosted.fit(inputs, outcome)
        found[f"`predict_proba` on 5,000 by 50{kind}", "LightGBM"] = race(
            ours.predict_proba, boosted.predict_proba, [(inputs[:5000],) * 2] * 20
        )
    rows = [(*names, *times) for names, times in found.items()]
    show(pd.DataFrame(rows, columns=["Task", "Peer", "Ours, ms", "Peer's, ms", "Ratio"]), 2)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
