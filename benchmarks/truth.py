"""What the risk promises, on simulated tables whose truth is known."""

import argparse
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from benchmarks.markdown import show
from refclass import PersonalizedClassifier
from refclass.core.data.arrays import Floats
from tests.planted import planted, population

SHAPES: dict[str, Callable[[Floats], Floats]] = {
    "straight": lambda z: z[:, 0] - 0.7 * z[:, 1] + 0.4 * z[:, 2] - 1,
    "bent": lambda z: 0.6 * np.minimum(z[:, 0] ** 2, 6) + np.tanh(2 * z[:, 1]) - 1.5,
    "many weak": lambda z: 0.25 * z.sum(axis=1) - 0.5,
}


def coverage(shape: str, rows: int, seed: int) -> tuple[float, float]:
    """Return the share of true risks inside `risk_interval`, and its mean width."""
    random = np.random.default_rng(seed)
    standard = random.normal(size=(rows + 200, 10))
    truth = expit(SHAPES[shape](standard))
    table = pd.DataFrame(np.where(np.arange(10) % 3 == 1, np.exp(standard), standard))
    model = PersonalizedClassifier().fit(table[:rows], random.random(rows) < truth[:rows])
    found = (answer.risk_interval for answer in model.explain_all(table[rows:]))
    low, high = np.array([(one.low, one.high) for one in found if one]).T
    return np.mean((low <= truth[rows:]) & (truth[rows:] <= high)), np.mean(high - low)


def planted_error(seed: int) -> float:
    kind = ("mix", "xor")[seed % 2]
    train, test = planted(kind, 2000, 10, seed), planted(kind, 2000, 10, seed + 1000)
    return 1 - PersonalizedClassifier().fit(train.inputs, train.outcome).score(
        test.inputs, test.outcome
    )


def rare_outcome(seed: int) -> float:
    inputs, outcome, risks = population(20_000, seed, width=20, offset=-6.9)
    model = PersonalizedClassifier().fit(inputs, outcome)
    answers = model.explain_all(inputs.iloc[np.argsort(-risks)[:100]])
    return np.mean([term.feature in ("lab_0", "lab_1") for a in answers for term in a.rule.terms])


def skewed_noise(seed: int) -> float:
    (inputs, outcome, _), (new, truth, _) = population(500, seed), population(5000, seed + 1000)
    random = np.random.default_rng(seed + 2000)
    noisy, new_noisy = (t.assign(noise=random.lognormal(0, 4, len(t))) for t in (inputs, new))
    clean, disturbed = (
        roc_auc_score(truth, PersonalizedClassifier().fit(old, outcome).predict_proba(other)[:, 1])
        for old, other in ((inputs, new), (noisy, new_noisy))
    )
    return clean - disturbed


def sensitivity(seed: int) -> float:
    inputs, outcome, _ = population(2000, seed, offset=-4.35)
    new, truth, _ = population(40_000, seed + 1000, offset=-4.35)
    return (
        PersonalizedClassifier(min_sensitivity=0.9).fit(inputs, outcome).predict(new[truth]).mean()
    )


TRIALS = {
    "Test error on planted tables, with 2% of labels flipped": planted_error,
    "Outcome of 0.5% in 20,000 rows: true columns in the rules of those most at risk": rare_outcome,
    "AUC lost to a very skewed column of noise, 500 rows": skewed_noise,
    "Sensitivity for a `min_sensitivity` of 0.9, 100 positives": sensitivity,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=6)
    seeds = range(parser.parse_args().seeds)
    covered = [
        (shape, rows, *np.mean([coverage(shape, rows, seed) for seed in seeds], axis=0).tolist())
        for shape in SHAPES
        for rows in (200, 1000, 5000)
    ]
    titles = ["Effects", "Rows", "True risks inside `risk_interval`", "Its mean width"]
    show(pd.DataFrame(covered, columns=titles))
    found = pd.DataFrame({title: list(map(trial, seeds)) for title, trial in TRIALS.items()})
    summary = found.agg(["mean", "min", "max"]).T.rename(columns=str.title)
    show(summary.rename_axis(f"Over {len(seeds)} tables"))


if __name__ == "__main__":
    main()
