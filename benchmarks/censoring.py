"""The risk by a horizon: beside Cox's model and a survival forest, and against simulated truth.

The cohorts come with scikit-survival, whose documentation credits each.
"""

import argparse
import time
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sksurv import datasets
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.nonparametric import CensoringDistributionEstimator
from sksurv.util import Surv

from benchmarks.markdown import show
from benchmarks.peers import encoded
from refclass import PersonalizedClassifier, PersonalizedSurvival
from refclass.core.data.arrays import Floats
from tests.planted_times import HORIZON, KINDS, PlantedTimes, planted_times

COHORTS = {  # with a horizon in days
    "aids": (datasets.load_aids, 250),
    "flchain": (datasets.load_flchain, 3650),
    "gbsg2": (datasets.load_gbsg2, 1460),
    "veterans": (datasets.load_veterans_lung_cancer, 90),
    "whas500": (datasets.load_whas500, 730),
}
KNOWN_LATER = ["chapter", "los"]  # the cause of death, and the length of stay
MOST_ROWS = 2000  # the forest's time and memory grow with their square
PEERS = {
    "Cox's model": lambda: CoxPHSurvivalAnalysis(alpha=10),
    "Survival forest": lambda: RandomSurvivalForest(
        200, min_samples_leaf=15, max_samples=0.5, random_state=0
    ),
}


def trials(name: str) -> Iterator[dict[str, object]]:
    """Three folds, in which rows weigh their inverse probability of censoring."""
    load, horizon = COHORTS[name]
    inputs, y = load()
    rows = np.random.default_rng(0).permutation(len(y))[:MOST_ROWS]
    inputs, y = inputs.iloc[rows].drop(columns=KNOWN_LATER, errors="ignore"), y[rows]
    had, times = (y[field] for field in y.dtype.names)
    followed = CensoringDistributionEstimator().fit(y).predict_proba(np.minimum(times, horizon))
    outcome, weights = had & (times <= horizon), (had | (times >= horizon)) / followed
    for train, test in StratifiedKFold(3).split(inputs, outcome):
        old, new = inputs.iloc[train], inputs.iloc[test]
        risks = {"refclass": PersonalizedSurvival(horizon=horizon).fit(old, y[train]).predict(new)}
        for peer, make in PEERS.items():
            fitted = make_pipeline(encoded(), make()).fit(old, y[train])
            risks[peer] = np.array([1 - s(horizon) for s in fitted.predict_survival_function(new)])
        for learner, own in risks.items():
            judged = outcome[test], own.clip(1e-4, 1 - 1e-4)
            yield {
                "Cohort": name,
                "Learner": learner,
                "Log loss": log_loss(*judged, sample_weight=weights[test]),
                "AUC": roc_auc_score(*judged, sample_weight=weights[test]),
            }


def fitted_to(table: PlantedTimes) -> PersonalizedSurvival:
    model = PersonalizedSurvival(horizon=HORIZON, positive_label=1, competing_labels=[2])
    return model.fit(table.inputs, pd.DataFrame({"status": table.ends, "years": table.times}))


def against_truth(kind: str, rows: int, seed: int) -> tuple[float, ...]:
    new = planted_times(kind, 100, seed + 1000)
    answers = fitted_to(planted_times(kind, rows, seed)).explain_all(new.inputs)
    risks, low, high = np.array([(a.risk, *vars(a.risk_interval).values()) for a in answers]).T
    held = np.mean((low <= new.risks) & (new.risks <= high))
    return np.abs(risks - new.risks).mean(), held, np.mean(high - low)


def beside_yes_or_no(kind: str, seed: int) -> float:
    """Return the expected log loss above the yes-or-no model's, with nobody censored early."""
    table = planted_times(kind, 600, seed, censored_early=False)
    new = planted_times(kind, 2000, seed + 1000)
    plain = PersonalizedClassifier().fit(table.inputs, (table.ends == 1) & (table.times <= HORIZON))

    def loss(risks: Floats) -> float:
        return -np.mean(new.risks * np.log(risks) + (1 - new.risks) * np.log1p(-risks))

    return loss(fitted_to(table).predict(new.inputs)) - loss(plain.predict_proba(new.inputs)[:, 1])


def training_times() -> dict[str, float]:
    table = planted_times("proportional hazards", 10_000, seed=0, width=30)
    y, seconds = Surv.from_arrays(table.ends == 1, table.times), []
    for model in PersonalizedSurvival(horizon=HORIZON), CoxPHSurvivalAnalysis():
        start = time.process_time()
        model.fit(table.inputs, y)
        seconds.append(time.process_time() - start)
    ours, cox = seconds
    return {"Training on 10,000 by 30, with card, s": ours, "Cox's, s": cox, "Ratio": ours / cox}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    seeds = range(parser.parse_args().seeds)
    found = pd.DataFrame(row for name in COHORTS for row in trials(name))
    show(found.groupby("Learner", sort=False).mean(numeric_only=True))
    show(found.pivot_table("Log loss", "Cohort", "Learner", sort=False).rename_axis("Log loss on"))
    truths = [
        (kind, rows, *np.mean([against_truth(kind, rows, seed) for seed in seeds], 0).tolist())
        for kind in KINDS
        for rows in (500, 5000)
    ]
    titles = ["Truth", "Rows", "Mean error", "True risks inside `risk_interval`", "Its mean width"]
    show(pd.DataFrame(truths, columns=titles))
    gaps = [(kind, np.mean([beside_yes_or_no(kind, seed) for seed in seeds])) for kind in KINDS]
    show(pd.DataFrame(gaps, columns=["With nobody censored", "Log loss above yes-or-no"]), 4)
    show(pd.DataFrame([training_times()]), 2)


if __name__ == "__main__":
    main()
