"""Whether the rule and the class explain the risk, stay put, and hold on new patients."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import logit

from benchmarks.markdown import show
from benchmarks.tables import Table, data_parser, load_tables
from refclass import PersonalizedClassifier
from refclass.core.explain.answer import Answer
from tests.core.by_hand import holds
from tests.planted import planted

PATIENTS = 40
MOST_ROWS = 2000
JITTER = 0.03  # of a column's standard deviation
ORDINARY = 20  # training rows, whose values stand in for a column's


def columns_of(answer: Answer) -> set[str]:
    return {term.feature for term in answer.rule.terms}


def main_drivers(model: PersonalizedClassifier, train: Table, patients: pd.DataFrame) -> pd.Series:
    """Return each patient's given column whose ordinary values would move the risk most."""

    def log_odds(table: pd.DataFrame) -> np.ndarray:
        return logit(model.predict_proba(table)[:, 1].clip(1e-12, 1 - 1e-12))

    repeated, own, moves = patients.loc[patients.index.repeat(ORDINARY)], log_odds(patients), {}
    for name, cells in train.inputs.dropna(axis=1, how="all").items():
        ranked = cells.dropna().sort_values().to_numpy()
        ordinary = ranked[((np.arange(ORDINARY) + 0.5) / ORDINARY * len(ranked)).astype(int)]
        changed = repeated.assign(**{str(name): np.tile(ordinary, len(patients))})
        moves[name] = np.abs(log_odds(changed).reshape(-1, ORDINARY).mean(axis=1) - own)
    return pd.DataFrame(moves, patients.index).where(patients.notna(), -1).idxmax(axis=1)


def flips(model: PersonalizedClassifier, train: Table, patient: pd.Series, answer: Answer) -> float:
    """Return the share of the rule's cut-offs, inside the training range, that are true ones."""
    excess = sum(term.weight * term.value for term in answer.rule.terms) - answer.rule.threshold
    found = []
    for term in answer.rule.terms:
        if term.kind == "number" and term.weight:
            past, cells = term.value - 1.02 * excess / term.weight, train.inputs[term.feature]
            if cells.min() <= past <= cells.max():
                moved = model.explain(dict(patient) | {term.feature: past})
                found.append(moved.prediction != answer.prediction)
    return float(np.mean(found)) if found else np.nan


def records(table: Table, seed: int, steps: int | None = None) -> Iterator[dict[str, float]]:
    train, test = (part.take(slice(MOST_ROWS)) for part in table.split(seed))
    model = PersonalizedClassifier(steps=steps).fit(train.inputs, train.outcome)
    fewer = train.take(slice(len(train.outcome) // 20, None))
    again = PersonalizedClassifier(steps=steps, random_state=1).fit(fewer.inputs, fewer.outcome)
    patients, random = test.inputs[:PATIENTS], np.random.default_rng(seed)
    measured = train.inputs.select_dtypes("number").loc[:, lambda cells: cells.nunique() > 10]
    noise = {
        name: random.normal(0, JITTER * cells.std(), PATIENTS) for name, cells in measured.items()
    }
    jittered = patients.assign(**{name: patients[name] + noise[name] for name in noise})
    cells = model._model.features.read_table(test.inputs)
    rival_wrong = (model._model.baseline_risks(cells)["best_sparse_rule"] >= 0.5) != test.outcome
    for (_, patient), answer, shaken, retrained, driver in zip(
        patients.iterrows(),
        model.explain_all(patients),
        model.explain_all(jittered),
        again.explain_all(patients),
        main_drivers(model, train, patients),
        strict=True,
    ):
        group = answer.reference_class
        assert group is not None and group.similar is not None
        inside, wrong = holds(group, test.inputs), holds(answer.rule, test.inputs) != test.outcome
        rate = group.similar.positives / max(group.similar.size, 1)
        yield {
            "The rule holds the main driver": driver in columns_of(answer),
            "Crossing a cut-off flips the prediction": flips(model, train, patient, answer),
            "The same columns after slight noise": columns_of(shaken) == columns_of(answer),
            "The same columns after retraining": columns_of(retrained) == columns_of(answer),
            "Terms in a class": len(group.terms),
            "Share of the rows in a class": inside.mean(),
            "The rule says the same of every member": group.same_side.size in (0, group.size),
            "`similar` is 20 points off the risk": abs(rate - answer.risk) > 0.2,
            "`expected_error`": group.expected_error.estimate,
            "The rule's error on new members": wrong[inside].mean(),
            "The best whole-table rule's, on them": rival_wrong[inside].mean(),
        }


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--tables", nargs="+")
    parser.add_argument("--splits", type=int, default=2)
    args = parser.parse_args()
    drawn = {kind: planted(kind, rows=3000, width=10) for kind in ("mix", "xor")}
    real = load_tables(args.data, args.tables)
    runs = {
        f"{len(real)} real tables": (real, None),
        "The same, with no descent": (real, 0),
        "Planted tables": ([Table(k, t.inputs, t.outcome) for k, t in drawn.items()], None),
    }
    means = {
        title: pd.DataFrame(
            row for table in tables for s in range(args.splits) for row in records(table, s, steps)
        ).mean()
        for title, (tables, steps) in runs.items()
    }
    show(pd.DataFrame(means).astype(float).rename_axis("Mean over patients"))


if __name__ == "__main__":
    main()
