"""The points chart beside the full model, and beside FasterRisk at its defaults (Liu et al., 2022).

FasterRisk gets as many lines, and chooses among each number's deciles, each level and each blank.
It takes up to a minute a table.
"""

import inspect
import time
from collections.abc import Iterator

import numpy as np
import pandas as pd
from fasterrisk import rounding
from scipy.special import expit
from sklearn.metrics import log_loss, roc_auc_score

from benchmarks.markdown import show
from benchmarks.tables import Table, data_parser, load_tables
from refclass import PersonalizedClassifier
from refclass.core.data.arrays import Floats
from refclass.core.explain.chart import Chart

MOST_ROWS = 2000  # to train on
QUICK_TABLES = ("colon_death", "icu_death", "pbc_death", "pima", "wilms_relapse")
SUREST = 1e-4


def by_hand(chart: Chart, table: pd.DataFrame) -> Floats:
    """Add the points of the lines that each patient meets, and look the total up."""
    totals = np.zeros(len(table), int)
    for line in chart.lines:
        cells = table[line.feature]
        if line.levels:
            totals += line.points * cells.astype(str).isin(line.levels).to_numpy()
        else:
            met = cells < line.high if line.low is None else cells >= line.low
            totals += line.points * met.to_numpy()
    return np.array([total.risk for total in chart.totals])[totals]


def conditions(train: pd.DataFrame, table: pd.DataFrame) -> Floats:
    """Return which of the training table's conditions each row of a table meets."""
    met = []
    for name, seen in train.items():
        met.append(table[name].isna())
        if pd.api.types.is_numeric_dtype(seen):
            cuts = seen.astype(float).quantile(np.arange(1, 10) / 10, "lower").unique()
            met += [table[name] <= cut for cut in cuts]
        else:
            met += [table[name] == level for level in seen.dropna().unique()]
    return np.column_stack(met).astype(float)


def faster_risk(train: Table, test: Table, lines: int) -> Floats:
    # It calls `ndarray.tostring`, which numpy now has only by its other name.
    exec(inspect.getsource(rounding).replace(".tostring(", ".tobytes("), vars(rounding))
    from fasterrisk.fasterrisk import RiskScoreOptimizer

    old, new = (conditions(train.inputs, table.inputs) for table in (train, test))
    varied = old.std(axis=0) > 0
    optimizer = RiskScoreOptimizer(old[:, varied], np.where(train.outcome, 1.0, -1.0), k=lines)
    optimizer.optimize()
    multiplier, intercept, points = optimizer.get_models(0)
    return expit((intercept + new[:, varied] @ points) / multiplier)


def trials(table: Table, seed: int) -> Iterator[dict[str, object]]:
    train, test = table.split(seed)
    train, start = train.take(slice(MOST_ROWS)), time.process_time()
    model = PersonalizedClassifier().fit(train.inputs, train.outcome)
    trained = time.process_time()
    theirs = faster_risk(train, test, len(model.chart_.lines))
    ours, their_time = trained - start, time.process_time() - trained
    for learner, risks, seconds in (
        ("The full model", model.predict_proba(test.inputs)[:, 1], ours),
        ("Its chart", by_hand(model.chart_, test.inputs), ours),
        ("FasterRisk", theirs, their_time),
    ):
        yield {
            "Table": table.name,
            "Learner": learner,
            "Log loss": log_loss(test.outcome, risks.clip(SUREST, 1 - SUREST)),
            "AUC": roc_auc_score(test.outcome, risks),
            "Training, s": seconds,
        }


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--tables", nargs="*", default=QUICK_TABLES, help="with no names, all")
    parser.add_argument("--splits", type=int, default=1)
    args = parser.parse_args()
    tables, seeds = load_tables(args.data, args.tables or None), range(args.splits)
    found = pd.DataFrame(row for table in tables for seed in seeds for row in trials(table, seed))
    show(found.groupby("Learner", sort=False).mean(numeric_only=True))
    charts = found[found["Learner"] != "The full model"]
    each = charts.pivot_table(["Log loss", "AUC"], "Table", "Learner", sort=False)
    leads = each.xs("Its chart", axis=1, level=1) - each.xs("FasterRisk", axis=1, level=1)
    lost = leads[(leads["Log loss"] > 0) | (leads["AUC"] < 0)]
    print(f"The chart less FasterRisk, on the {len(lost)} of {len(leads)} tables where it loses:\n")
    show(lost)


if __name__ == "__main__":
    main()
