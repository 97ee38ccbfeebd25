"""The published algorithms on one split and 50 patients a table, beside `tuned` and SPARSE."""

import time

import numpy as np
import pandas as pd
from refclass.core.personalized.options import Options

from benchmarks.tables import PAPER_TABLES, Table, data_parser, load_tables
from refclass import PersonalizedClassifier
from refclass.core.data.features import learn_features
from refclass.core.personalized.cost import sized
from refclass.core.personalized.learning import learn_search

PATIENTS = 50


def measure(table: Table, options: Options) -> dict:
    """The search alone: `fit` would also answer held-out patients, for the model card."""
    train, test = table.split(0)
    test = test.take(slice(PATIENTS))
    features, cells = learn_features(train.inputs, {})
    options = sized(options, len(cells), len(features.features))
    search, _ = learn_search(features, cells, train.outcome, options)
    new = features.read_table(test.inputs)
    values = features.values(new)
    start = time.process_time()
    says = [
        search.choose(patient, features.assumed(given), search.explore(patient)).positive
        for patient, given in zip(values, new, strict=True)
    ]
    seconds = (time.process_time() - start) / len(values)
    tuned = PersonalizedClassifier().fit(train.inputs, train.outcome)
    return {
        "list rows": options.list_rows,
        "rules": len(search.rules),
        "steps": len(search.step_sizes),
        "seconds a patient": seconds,
        "paper": np.mean(says != test.outcome),
        "sparse": np.mean((search.single_rule_risks(values) >= 0.5) != test.outcome),
        "tuned": 1 - tuned.score(test.inputs, test.outcome),
    }


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--list-rows", type=int)
    parser.add_argument("--steps", type=int)
    parser.add_argument("--step-size", type=float)
    args = parser.parse_args()
    options = Options("paper", list_rows=args.list_rows, steps=args.steps, step_size=args.step_size)
    found = {t.name: measure(t, options) for t in load_tables(args.data, PAPER_TABLES)}
    print(pd.DataFrame(found).T.round(3).to_string())


if __name__ == "__main__":
    main()
