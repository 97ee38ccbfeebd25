"""Log loss, AUC and error of the risk, beside a ridge regression, a glass box and black boxes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, roc_auc_score

from benchmarks.markdown import show
from benchmarks.peers import PEERS, peer
from benchmarks.tables import Table, data_parser, load_tables
from refclass import PersonalizedClassifier

SUREST = 1e-4  # a forest gives risks of 0, whose log loss can be infinite


def trials(table: Table, splits: int) -> Iterator[dict[str, object]]:
    for seed in range(splits):
        train, test = table.split(seed)
        for name in ("refclass", *PEERS):
            model = PersonalizedClassifier() if name == "refclass" else peer(name)
            risks = model.fit(train.inputs, train.outcome).predict_proba(test.inputs)[:, 1]
            yield {
                "Table": table.name,
                "Learner": name,
                "Log loss": log_loss(test.outcome, risks.clip(SUREST, 1 - SUREST)),
                "AUC": roc_auc_score(test.outcome, risks),
                "Error": np.mean((risks >= 0.5) != test.outcome),
            }


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--tables", nargs="+")
    parser.add_argument("--splits", type=int, default=2)
    args = parser.parse_args()
    tables = load_tables(args.data, args.tables)
    found = pd.DataFrame(row for table in tables for row in trials(table, args.splits))
    losses = found.pivot_table("Log loss", "Table", "Learner", sort=False)
    means = found.groupby("Learner", sort=False).mean(numeric_only=True)
    wins = losses.idxmin(axis=1).value_counts().reindex(means.index, fill_value=0)
    show(means.assign(**{f"Least log loss, of {len(losses)} tables": wins}))
    show(losses[losses.idxmin(axis=1) != "refclass"].rename_axis("Log loss, where a peer wins"))


if __name__ == "__main__":
    main()
