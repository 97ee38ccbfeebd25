"""The paper's Table 2 over many splits: test error, AUC and Brier score beside the peers."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from refclass.core.personalized.options import Options
from sklearn.metrics import roc_auc_score

from benchmarks.peers import PEERS, peer
from benchmarks.tables import PAPER_TABLES, Table, data_parser, load_tables
from refclass import PersonalizedClassifier
from refclass.core.arrays import Bools, Floats
from refclass.core.data.features import learn_features
from refclass.core.personalized.learning import learn_search

MODELS = ("tuned", "sparse", *PEERS)
SPARSE_ROWS = 32  # of Algorithm 4's list; the paper takes 48 to 204
MOST_PATIENTS = 1100


def figures(outcome: Bools, scores: Floats, is_risk: bool) -> dict[str, float]:
    """scores: risks, or else margins that are positive for the outcome."""
    return {
        "error": np.mean((scores >= (0.5 if is_risk else 0)) != outcome),
        "auc": roc_auc_score(outcome, scores),
        "brier": np.mean((scores - outcome) ** 2) if is_risk else np.nan,
    }


def measure(name: str, train: Table, test: Table) -> dict[str, float]:
    if name == "sparse":
        return figures(test.outcome, sparse_risks(train, test), is_risk=True)
    model = PersonalizedClassifier() if name == "tuned" else peer(name)
    model.fit(train.inputs, train.outcome)
    if hasattr(model, "predict_proba"):
        return figures(test.outcome, model.predict_proba(test.inputs)[:, 1], is_risk=True)
    return figures(test.outcome, model.decision_function(test.inputs), is_risk=False)


def sparse_risks(train: Table, test: Table) -> Floats:
    """The paper's SPARSE: the rule of Algorithm 4's list with the least training error."""
    features, cells = learn_features(train.inputs, {})
    options = Options(method="paper", list_rows=SPARSE_ROWS)
    search, _ = learn_search(features, cells, train.outcome, options)
    return search.single_rule_risks(features.values(features.read_table(test.inputs)))


def results(tables: list[Table], models: list[str], splits: int) -> Iterator[dict]:
    for table in tables:
        for seed in range(splits):
            train, test = table.split(seed)
            for name in models:
                found = measure(name, train, test.take(slice(MOST_PATIENTS)))
                yield {"table": table.name, "model": name, "split": seed, **found}


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--tables", nargs="+", default=PAPER_TABLES)
    parser.add_argument("--models", nargs="+", default=MODELS, choices=MODELS)
    parser.add_argument("--splits", type=int, default=20)
    args = parser.parse_args()
    found = pd.DataFrame(results(load_tables(args.data, args.tables), args.models, args.splits))
    for figure in ("error", "auc", "brier"):
        means = found.pivot_table(figure, "model", "table", sort=False)
        print(f"\n{figure}\n{means.assign(mean=means.mean(axis=1)).round(4).to_string()}")


if __name__ == "__main__":
    main()
