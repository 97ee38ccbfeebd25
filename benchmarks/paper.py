"""The published method's test error on all test patients, beside its Table 2 and SPARSE."""

import numpy as np
import pandas as pd

from benchmarks.markdown import show
from benchmarks.tables import PAPER_TABLES, Table, data_parser, load_tables
from refclass import PersonalizedClassifier
from refclass.core.data.cohort import Cohort
from refclass.core.data.features import learn_features
from refclass.core.data.outcome import Outcome
from refclass.core.training.learning import learn_model
from refclass.core.training.options import PersonalizedOptions

# The rows that the authors' lists pass through, and their method's error.
PUBLISHED = {
    "haberman": (204, 0.275),
    "pima": (192, 0.246),
    "hepatitis": (103, 0.154),
    "hypothyroid": (64, 0.038),
    "wdbc": (48, 0.047),
}


def measure(table: Table, seed: int, shortlist: int) -> dict[str, object]:
    """Only the model is learnt: `fit` would also answer held-out patients, for the card."""
    train, test = table.split(seed)
    list_rows, published = PUBLISHED[table.name]
    cohort = Cohort(*learn_features(train.inputs, {}), Outcome.of(train.outcome), "no", "yes")
    options = PersonalizedOptions(method="paper", list_rows=list_rows, shortlist=shortlist)
    model = learn_model(cohort, slice(None), options)
    cells = model.features.read_table(test.inputs)
    tuned = PersonalizedClassifier().fit(train.inputs, train.outcome)
    return {
        "Test error on": table.name,
        "Published": published,
        "`paper`": np.mean((model.risks(cells) >= 0.5) != test.outcome),
        "SPARSE": np.mean((model.single_rule_risks(cells) >= 0.5) != test.outcome),
        "`tuned`": 1 - tuned.score(test.inputs, test.outcome),
    }


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--shortlist", type=int, default=200)
    args = parser.parse_args()
    tables, seeds = load_tables(args.data, PAPER_TABLES), range(args.splits)
    found = pd.DataFrame(measure(table, seed, args.shortlist) for table in tables for seed in seeds)
    means = found.groupby("Test error on", sort=False).mean()
    means.loc["Mean"] = means.mean()
    show(means)


if __name__ == "__main__":
    main()
