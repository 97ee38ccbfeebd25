"""What the reference class adds: no descent, short classes, and pairs tried on new rows."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.tables import PAPER_TABLES, Table, data_parser, load_tables
from refclass import PersonalizedClassifier
from refclass.core.linear.halfspace import Halfspace
from refclass.core.personalized.choice import Preferences
from refclass.core.personalized.model import PersonalizedModel
from refclass.core.personalized.tuned import TunedSearch
from tests.planted import planted

OPTIONS: dict[str, dict[str, Any]] = {
    "no descent": {"steps": 0},
    "8 steps": {"steps": 8},
    **{f"class_terms {terms}": {"class_terms": terms} for terms in (2, 3, 5)},
}
MOST_PATIENTS = 400
EXPLAINED = 40  # patients a split, whose pairs are tried on all test rows


def variants(train: Table) -> Iterator[tuple[str, PersonalizedModel]]:
    default = PersonalizedClassifier().fit(train.inputs, train.outcome)._model
    search = default.search
    assert isinstance(search, TunedSearch)
    yield "default", default
    plain = replace(search, preferences=Preferences(skill=0, division=0))
    yield "least error shown", replace(default, search=plain)
    yield "blend alone", replace(default, search=replace(search, slopes=(0, 1), intercept=0))
    for name, options in OPTIONS.items():
        yield name, PersonalizedClassifier(**options).fit(train.inputs, train.outcome)._model


def records(model: PersonalizedModel, test: Table) -> Iterator[dict[str, float]]:
    """Yield how each of the first patients' pairs does on all test rows."""
    cells = model.features.read_table(test.inputs)
    values = model.features.values(cells)
    single_wrong = (model.search.single_rule_risks(values) >= 0.5) != test.outcome

    def holds(halfspace: Halfspace) -> np.ndarray:
        names = [(t.feature, t.kind, t.level, t.fill) for t in halfspace.terms]
        used = values[:, [model.features.identities.index(name) for name in names]]
        return used @ [term.weight for term in halfspace.terms] >= halfspace.threshold

    for answer in map(model.explain, cells[:EXPLAINED]):
        group = answer.reference_class
        assert group is not None
        inside, wrong = holds(group), holds(answer.rule) != test.outcome
        rate, promised = test.outcome[inside].mean(), group.expected_error
        yield {
            "inside": wrong[inside].mean(),
            "promised": promised.estimate,
            "training": group.training_errors / group.size,
            "outside": wrong[~inside].mean() if not inside.all() else np.nan,
            "best rule": single_wrong[inside].mean(),
            "one guess": min(rate, 1 - rate),
            "undivided": group.same_side.size in (0, group.size),
        }


def results(table: Table, splits: int) -> Iterator[dict]:
    for seed in range(splits):
        train, test = table.split(seed)
        patients, usual = test.take(slice(MOST_PATIENTS)), None
        for name, model in variants(train):
            risks = model.risks(model.features.read_table(patients.inputs))
            usual = risks >= 0.5 if usual is None else usual
            yield {
                "table": table.name,
                "variant": name,
                "error": np.mean((risks >= 0.5) != patients.outcome),
                "brier": np.mean((risks - patients.outcome) ** 2),
                "changed": np.mean((risks >= 0.5) != usual),
                **pd.DataFrame(records(model, test)).mean().to_dict(),
            }


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--tables", nargs="+", default=PAPER_TABLES)
    parser.add_argument("--splits", type=int, default=5)
    args = parser.parse_args()
    real = [row for t in load_tables(args.data, args.tables) for row in results(t, args.splits)]
    drawn = {kind: planted(kind, rows=3000, width=10) for kind in ("mix", "xor")}
    made = [row for k, t in drawn.items() for row in results(Table(k, t.inputs, t.outcome), 1)]
    for title, rows in {"real tables": real, "planted tables": made}.items():
        found = pd.DataFrame(rows)
        means = found.groupby("variant", sort=False).mean(numeric_only=True)
        usual = found[found["variant"] == "default"].groupby("table", sort=False)
        for part in means, usual.mean(numeric_only=True):
            print(f"\n{title}\n{part.round(4).to_string()}")


if __name__ == "__main__":
    main()
