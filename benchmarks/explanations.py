"""How each patient's rule does on new members of its class, and what the descent adds to that."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from benchmarks.markdown import show
from benchmarks.peers import encoded
from benchmarks.tables import Table, data_parser, load_tables
from refclass import PersonalizedClassifier
from refclass.core.data.arrays import Bools, Floats
from refclass.core.explain.answer import Answer
from refclass.core.explain.tuned import TunedModel
from tests.core.by_hand import holds
from tests.planted import planted

PATIENTS = 40
MOST_ROWS = 2000
LEAST_NEW_MEMBERS = 10
PAIRED_FEATURES = 8  # the strongest, among which the best pair is sought
JITTER = 0.03  # of a column's standard deviation
DESCENTS = {"The descent": 1, "Its start": 0, "Four steps": 4}


@dataclass(frozen=True)
class Trial:
    """New patients, and the alerts that a rule is compared with."""

    test: Table
    threshold: float
    by_model: Bools
    by_best_pair: Bools

    def cost(self, alerts: Bools | bool, members: Bools) -> float:
        """A miss costs 1 / 2t and a false alert 1 / (2 − 2t), so at t = 0.5 this is the error."""
        sick, threshold = self.test.outcome, self.threshold
        prices = np.where(sick, 1 / (2 * threshold), 1 / (2 - 2 * threshold))
        return float(np.mean((prices * (alerts != sick))[members]))

    def of(self, answer: Answer) -> dict[str, float]:
        """Try an answer's printed rule on the new members of its printed class."""
        group = answer.reference_class
        assert group is not None
        members, alerts = holds(group, self.test.inputs), holds(answer.rule, self.test.inputs)
        if members.sum() < LEAST_NEW_MEMBERS:
            return {}
        cost = self.cost(alerts, members)
        one_answer = min(self.cost(True, members), self.cost(False, members))
        return {
            "Cost saved on the best pair": self.cost(self.by_best_pair, members) - cost,
            "Cost saved on one answer for all": one_answer - cost,
            "Cost over the model's": cost - self.cost(self.by_model, members),
            "Decides as the model does": np.mean((alerts == self.by_model)[members]),
            "The rule's error": np.mean((alerts != self.test.outcome)[members]),
            "`expected_error`": group.expected_error.estimate,
            "Share of the patients in the class": members.mean(),
            "Terms in rule and class": len(answer.rule.terms) + len(group.terms),
        }


def best_pair_risks(train: Table, test: Table) -> Floats:
    """Return the new rows' risks by the best logistic regression on two features."""
    encoding = encoded().fit(train.inputs)
    old, new = encoding.transform(train.inputs), encoding.transform(test.inputs)
    strengths = np.abs((train.outcome - train.outcome.mean()) @ old.clip(-4, 4))
    fits = []
    for pair in combinations(np.argsort(-strengths)[:PAIRED_FEATURES], 2):
        fit = LogisticRegression().fit(old[:, pair], train.outcome)
        fits.append((log_loss(train.outcome, fit.predict_proba(old[:, pair])), pair, fit))
    _, pair, fit = min(fits)
    return np.asarray(fit.predict_proba(new[:, pair])[:, 1])


def explained(fitted: PersonalizedClassifier, steps: int, patients: pd.DataFrame) -> list[Answer]:
    """Answer with another number of steps, which needs no new training."""
    model = fitted._model
    assert isinstance(model, TunedModel)
    sizes = tuple(1 / np.sqrt(np.arange(1, steps + 1)))
    model = replace(model, options=replace(model.options, step_sizes=sizes))
    return model.explain_all(model.features.read_table(patients))


def columns_of(answer: Answer) -> set[str]:
    assert answer.reference_class is not None
    return {term.feature for term in (*answer.rule.terms, *answer.reference_class.terms)}


def jittered(patients: pd.DataFrame, train: Table, seed: int) -> pd.DataFrame:
    random, moved = np.random.default_rng(seed), patients.copy()
    for name, cells in train.inputs.select_dtypes("number").items():
        if cells.nunique() > 10:
            moved[name] = patients[name] + random.normal(0, JITTER * cells.std(), len(patients))
    return moved


def records(table: Table, seed: int) -> Iterator[dict[str, object]]:
    """The threshold is the outcome's rate, at which a rule is of most use."""
    train, test = (part.take(slice(MOST_ROWS)) for part in table.split(seed))
    threshold, fewer = (
        float(train.outcome.mean()),
        train.take(slice(len(train.outcome) // 20, None)),
    )
    fitted, again = (
        PersonalizedClassifier(decision_threshold=threshold, random_state=state).fit(
            rows.inputs, rows.outcome
        )
        for state, rows in enumerate((train, fewer))
    )
    by_pair = best_pair_risks(train, test) >= threshold
    trial = Trial(test, threshold, fitted.predict(test.inputs), by_pair)
    patients = test.inputs[:PATIENTS]
    asked = (fitted, patients), (fitted, jittered(patients, train, seed)), (again, patients)
    for search, steps in DESCENTS.items():
        answers = (explained(model, steps, rows) for model, rows in asked)
        for answer, shaken, retrained in zip(*answers, strict=True):
            own, other = columns_of(answer), columns_of(retrained)
            yield {
                "search": search,
                **trial.of(answer),
                "The same columns after slight noise": columns_of(shaken) == own,
                "Columns shared after retraining": len(own & other) / len(own | other),
            }


def means(tables: list[Table], splits: int) -> pd.DataFrame:
    rows = (row for table in tables for seed in range(splits) for row in records(table, seed))
    return pd.DataFrame(rows).groupby("search", sort=False).mean().T


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--tables", nargs="+")
    parser.add_argument("--splits", type=int, default=1)
    args = parser.parse_args()
    real = load_tables(args.data, args.tables)
    drawn = {kind: planted(kind, rows=3000, width=10) for kind in ("mix", "xor")}
    hidden = [Table(kind, table.inputs, table.outcome) for kind, table in drawn.items()]
    found = means(real, args.splits)
    found["Planted tables"] = means(hidden, 1)["The descent"]
    show(found.astype(float).rename_axis(f"Mean over patients of {len(real)} real tables"))


if __name__ == "__main__":
    main()
