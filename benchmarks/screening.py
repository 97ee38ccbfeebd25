"""What `max_noise_rate` costs and gains the personalized model, on planted and real tables.

Run as `python -m benchmarks.screening [DATA]`.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.attacks import FIXED_ATTACKS, Adversary, Poisoned
from benchmarks.markdown import show
from benchmarks.tables import Table, data_parser, load_tables
from refclass import PersonalizedClassifier, RobustHalfspaceClassifier
from refclass.core.data.features import learn_features
from tests.planted import planted

RATE = 0.1
MOST_ROWS = 1500
MOST_PATIENTS = 400
REAL_TABLES = ("wdbc", "heart_cleveland", "pima")


def planted_table(kind: str) -> Table:
    drawn = planted(kind, rows=MOST_ROWS * 3 // 2, width=10)
    return Table(kind, drawn.inputs, drawn.outcome)


def trials(table: Table, seed: int, group: str) -> Iterator[dict[str, object]]:
    train, test = table.split(seed)
    train, test = train.take(slice(MOST_ROWS)), test.take(slice(MOST_PATIENTS))
    features, cells = learn_features(train.inputs, {})
    values, new_values = features.values(cells), features.values(features.read_table(test.inputs))

    def error(model: PersonalizedClassifier) -> float:
        return 1 - model.score(new_values, test.outcome)

    budget = round(RATE * len(values))
    adversary = Adversary(values, train.outcome, budget, np.random.default_rng(seed))
    cases = {"none": Poisoned(values, train.outcome, np.zeros(len(values), bool))}
    cases |= {attack: make(adversary) for attack, make in FIXED_ATTACKS.items()}
    for attack, case in cases.items():
        rows, honest = (case.values, case.outcome), ~case.is_poison
        screened = PersonalizedClassifier(max_noise_rate=RATE).fit(*rows)
        kept = screened.screening_.weights
        by_one_rule = RobustHalfspaceClassifier(RATE).fit(*rows).screening_.weights
        yield {
            "tables": group,
            "attack": attack,
            "unscreened": error(PersonalizedClassifier().fit(*rows)),
            "screened": error(screened),
            "poison removed": 1 - kept[~honest].mean() if case.is_poison.any() else np.nan,
            "honest removed": 1 - kept[honest].mean(),
            "honest removed by one rule": 1 - by_one_rule[honest].mean(),
        }


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--splits", type=int, default=1)
    options = parser.parse_args()
    groups = {
        "planted": [planted_table("mix"), planted_table("xor")],
        "real": load_tables(options.data, REAL_TABLES),
    }
    found = pd.DataFrame(
        figures
        for group, tables in groups.items()
        for table in tables
        for seed in range(options.splits)
        for figures in trials(table, seed, group)
    )
    show(found.groupby(["tables", "attack"], sort=False).mean())


if __name__ == "__main__":
    main()
