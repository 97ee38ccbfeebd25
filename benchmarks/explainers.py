"""The time to explain one WDBC patient, beside LIME, Anchors and TreeSHAP on a forest."""

import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from anchor.anchor_tabular import AnchorTabularExplainer
from lime.lime_tabular import LimeTabularExplainer
from shap import TreeExplainer
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

from benchmarks.tables import data_parser, load_tables
from refclass import PersonalizedClassifier
from refclass.core.personalized.model import PersonalizedModel
from tests.planted import planted

SQUARE = 1024  # a product this large reaches the processor's full rate


def median_seconds(work: Callable[[Any], object], inputs: Sequence[Any]) -> float:
    """Processor time. The first input only warms the caches."""
    times = []
    for given in inputs:
        start = time.process_time()
        work(given)
        times.append(time.process_time() - start)
    return statistics.median(times[1:])


def descent_rate(model: PersonalizedModel) -> float:
    """Return the descent's matrix-product operations a second, over all of its time."""
    search = model.search
    products = 2 * len(search.step_sizes) + 1
    operations = products * 2 * len(search.rules) * search.sample.rows.size
    return operations / median_seconds(search.explore, model.features.values(model.cells[:200]))


def main() -> None:
    (table,) = load_tables(data_parser(__doc__).parse_args().data, ["wdbc"])
    train, test = table.split(0)
    rows, new, names = train.inputs.to_numpy(), test.inputs.to_numpy(), list(train.inputs)
    ours = PersonalizedClassifier().fit(train.inputs, train.outcome)
    forest = RandomForestClassifier(random_state=0).fit(rows, train.outcome)
    lime = LimeTabularExplainer(rows, feature_names=names, random_state=0)
    anchors, shap = AnchorTabularExplainer(["no", "yes"], names, rows), TreeExplainer(forest)
    seconds = {
        "refclass": median_seconds(ours.explain, test.inputs.to_dict("records")),
        "LIME": median_seconds(lambda x: lime.explain_instance(x, forest.predict_proba), new[:21]),
        "Anchors": median_seconds(lambda x: anchors.explain_instance(x, forest.predict), new[:8]),
        "TreeSHAP": median_seconds(shap.shap_values, new),
        "TreeSHAP and the forest's risk": median_seconds(
            lambda x: (forest.predict_proba(x[None]), shap.shap_values(x)), new
        ),
    }
    for name, taken in seconds.items():
        print(f"{name:31} {1e3 * taken:9.2f} ms {taken / seconds['refclass']:8.1f} times ours")

    square = np.random.default_rng(0).random((SQUARE, SQUARE), dtype=np.float32)
    peak = 2 * SQUARE**3 / median_seconds(lambda matrix: matrix @ matrix, [square] * 20)
    print(f"float32 matrix product: {peak / 1e9:.0f} GFLOP/s")
    large = planted("mix", rows=3000, width=50)
    for model in ours, PersonalizedClassifier().fit(large.inputs, large.outcome):
        rate, shape = descent_rate(model._model), model._model.search.sample.rows.shape
        print(f"descent on {shape}: {rate / 1e9:.0f} GFLOP/s, {rate / peak:.0%} of that")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
