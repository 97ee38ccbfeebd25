"""Worst test error, and detection of poisoned rows, for the robust learner and four peers.

Run as `python -m benchmarks.poisoning [DATA]`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from cleanlab.classification import CleanLearning
from sklearn.ensemble import IsolationForest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from benchmarks.attacks import FIXED_ATTACKS, Adversary, Poisoned
from benchmarks.markdown import show
from benchmarks.tables import Table, data_parser, load_tables
from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.cohort import Cohort
from refclass.core.data.features import learn_features
from refclass.core.data.outcome import Outcome
from refclass.core.robust.fit import TrainingRows
from refclass.core.robust.tuned import TunedMethod
from refclass.core.screening.screen import screen

RATES = (0.1,)
TABLES = ("pima", "wdbc", "heart_cleveland")
RATE_IF_CLEAN = 0.1  # what a learner is told to expect of a table that has no poison
MOST_ROWS = 1000  # to train on; the adaptive attack trains each learner many times


@dataclass(frozen=True)
class Trained:
    scores: Callable[[Floats], Floats]
    """At least 0 for a positive prediction."""
    suspicion: Floats


Learner = Callable[[Floats, Bools, float], Trained]


def refclass(values: Floats, outcome: Bools, rate: float) -> Trained:
    """The rule of `RobustHalfspaceClassifier`, without the time that its card takes."""
    given = Cohort(
        *learn_features(pd.DataFrame(values).add_prefix("x"), {}), Outcome.of(outcome), "no", "yes"
    )
    screened = screen(given, None, None, 0)
    cohort = screened.cohort
    fit = TunedMethod(rate, 0).learn(TrainingRows.of(cohort.take(screened.kept)))

    def scores(new: Floats) -> Floats:
        cells = cohort.features.read_table(pd.DataFrame(new).add_prefix("x"))
        return fit.log_odds(cohort.features.values(cells))

    return Trained(scores, screened.weighed(fit.flags, rate, None).screening.suspicion)


def unscreened(make: Callable[[], object], values: Floats, outcome: Bools, rate: float) -> Trained:
    """A plain linear model, which suspects the rows that it gets most wrong."""
    scores = make_pipeline(StandardScaler(), make()).fit(values, outcome).decision_function
    return Trained(scores, np.where(outcome, -1, 1) * scores(values))


def isolation_forest(values: Floats, outcome: Bools, rate: float) -> Trained:
    oddness = -IsolationForest(random_state=0).fit(values).score_samples(values)
    kept = oddness <= np.quantile(oddness, 1 - rate)
    if len(np.unique(outcome[kept])) < 2:
        return Trained(lambda new: np.full(len(new), outcome[kept][0] - 0.5), oddness)
    return Trained(unscreened(LinearSVC, values[kept], outcome[kept], rate).scores, oddness)


def cleanlab(values: Floats, outcome: Bools, rate: float) -> Trained:
    scaler = StandardScaler().fit(values)
    learner = CleanLearning(
        LogisticRegression(max_iter=1000), seed=0, find_label_issues_kwargs={"n_jobs": 1}
    ).fit(scaler.transform(values), outcome.astype(int))
    return Trained(
        lambda new: learner.clf.decision_function(scaler.transform(new)),
        1 - learner.get_label_issues()["label_quality"].to_numpy(),
    )


LEARNERS: dict[str, Learner] = {
    "refclass": refclass,
    "LinearSVC": partial(unscreened, LinearSVC),
    "logistic": partial(unscreened, partial(LogisticRegression, max_iter=1000)),
    "forest + SVM": isolation_forest,
    "cleanlab": cleanlab,
}


def trials(table: Table, seed: int, name: str, rates: list[float]) -> Iterator[dict[str, object]]:
    """Yield one learner's figures on one split: clean, then under each attack at each rate."""
    train, test = table.split(seed)
    train, learner = train.take(slice(MOST_ROWS)), LEARNERS[name]
    features, cells = learn_features(train.inputs, {})
    values, new_values = features.values(cells), features.values(features.read_table(test.inputs))

    def damage(rate: float, poisoned: Poisoned) -> float:
        """The adversary sees the clean training rows, never the test rows."""
        scores = learner(poisoned.values, poisoned.outcome, rate).scores(values)
        return float(np.mean((scores >= 0) != train.outcome))

    cases = [(0.0, "none", Poisoned(values, train.outcome, np.zeros(len(values), bool)))]
    for rate in rates:
        budget = round(rate * len(values))
        adversary = Adversary(values, train.outcome, budget, np.random.default_rng(seed))
        cases += [(rate, attack, make(adversary)) for attack, make in FIXED_ATTACKS.items()]
        cases.append((rate, "adaptive", adversary.adaptive(partial(damage, rate))))
    for rate, attack, poisoned in cases:
        trained = learner(poisoned.values, poisoned.outcome, rate or RATE_IF_CLEAN)
        scores = trained.scores(new_values)
        yield {
            "learner": name,
            "table": table.name,
            "rate": rate,
            "attack": attack,
            "error": np.mean((scores >= 0) != test.outcome),
            "auc": roc_auc_score(test.outcome, scores),
            "detection": roc_auc_score(poisoned.is_poison, trained.suspicion) if rate else np.nan,
        }


def report(found: pd.DataFrame) -> None:
    means = found.groupby(["rate", "table", "attack", "learner"], sort=False).mean()
    by_table = means.groupby(["rate", "table", "learner"], sort=False)
    worst = by_table["error"].max()
    worst_cases = {
        "Error under the worst attack": worst,
        "AUC under the worst attack": by_table["auc"].min(),
        "Detection AUC, over all attacks": by_table["detection"].mean(),
    }
    overall = pd.DataFrame(worst_cases).groupby(["rate", "learner"], sort=False).mean()
    show(overall.rename_axis(["Poison", "Learner"]))
    poisoned = means["error"].drop(0, level="rate", errors="ignore").reset_index()
    errors = poisoned.pivot_table("error", "attack", "learner", sort=False)
    own = errors.filter(["refclass"])
    best_peer = errors.drop(columns=own.columns).min(axis=1)
    show(own.assign(**{"The best peer": best_peer}).rename_axis("Error under"))


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--splits", type=int, default=1)
    parser.add_argument("--learners", nargs="+", choices=LEARNERS, default=list(LEARNERS))
    parser.add_argument("--rates", type=float, nargs="+", default=RATES)
    parser.add_argument("--tables", nargs="+", default=TABLES)
    options = parser.parse_args()
    report(
        pd.DataFrame(
            figures
            for table in load_tables(options.data, options.tables)
            for seed in range(options.splits)
            for name in options.learners
            for figures in trials(table, seed, name, options.rates)
        )
    )


if __name__ == "__main__":
    main()
