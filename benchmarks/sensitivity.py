"""The sensitivity that `min_sensitivity` delivers on new rows."""

import pandas as pd

from benchmarks.tables import Table, data_parser, load_tables
from refclass import PersonalizedClassifier

MOST_CONTROLS = 300


def measure(train: Table, test: Table, wanted: float) -> dict[str, float]:
    model = PersonalizedClassifier(min_sensitivity=wanted).fit(train.inputs, train.outcome)
    return {
        "threshold": model.explain(test.inputs.iloc[0]).decision_threshold,
        "sensitivity": model.predict(test.inputs[test.outcome]).mean(),
        "specificity": 1 - model.predict(test.inputs[~test.outcome][:MOST_CONTROLS]).mean(),
    }


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--table", default="hypothyroid")
    parser.add_argument("--min-sensitivity", type=float, default=0.9)
    parser.add_argument("--splits", type=int, default=10)
    args = parser.parse_args()
    (table,) = load_tables(args.data, [args.table])
    found = [measure(*table.split(seed), args.min_sensitivity) for seed in range(args.splits)]
    print(pd.DataFrame(found).agg(["mean", "min", "max"]).round(3).to_string())


if __name__ == "__main__":
    main()
