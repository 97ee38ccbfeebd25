"""How often each 95% interval holds the truth, on simulated patients."""

import argparse
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.markdown import show
from refclass import PersonalizedClassifier, RobustHalfspaceClassifier
from refclass.core.data.outcome import Outcome
from refclass.core.drift.comparison import difference
from refclass.core.metrics.card import Performance
from refclass.core.metrics.held_out import Scored
from refclass.core.metrics.intervals import Estimate
from refclass.core.metrics.performance import performance

Figures = dict[str, Estimate | None]
POPULATION = 200_000  # rows, whose figures stand for the truth
SLOPES = np.array([1.0, 0.7, 0.5, 0.3, 0, 0])


@dataclass(frozen=True)
class Setting:
    patients: int
    baseline: float = -0.8
    spread: float = 1.5
    """Of the log odds."""
    threshold: float = 0.3
    visits: float = 1
    """A patient's mean number of rows. They share an outcome, and have similar risks."""
    told: bool = True
    """Whether the intervals are told whose each row is."""

    def draw(self, random: np.random.Generator) -> tuple[Scored, np.ndarray]:
        """Return a model's scored rows, and a somewhat worse model's risks for them."""
        owners = np.repeat(
            np.arange(self.patients), random.geometric(1 / self.visits, self.patients)
        )
        log_odds = random.normal(self.baseline, self.spread, self.patients)
        outcome = (random.random(self.patients) < expit(log_odds))[owners]
        own = log_odds[owners] + random.normal(0, 0.3, len(owners))
        other = own + random.normal(0, 0.7, self.patients)[owners]
        groups = owners if self.visits > 1 and self.told else None
        return Scored(
            np.arange(len(owners)), Outcome.of(outcome, patients=groups), expit(own)
        ), expit(other)


SETTINGS = {
    "60 rows": Setting(60),
    "500 rows": Setting(500),
    "500 rows, 3% cases": Setting(500, baseline=-4.2, spread=1.3, threshold=0.05),
    "60 rows, AUC 0.99": Setting(60, spread=12),
    "40 patients × 6 rows": Setting(40, visits=6),
    "200 patients × 6 rows": Setting(200, visits=6),
    "the same, not grouped": Setting(200, visits=6, told=False),
}


def figures_of(found: Performance) -> Figures:
    return {
        "AUC": found.auc,
        "error": found.error,
        "sensitivity": found.sensitivity,
        "specificity": found.specificity,
        "positive predictive value": found.positive_predictive_value,
        "negative predictive value": found.negative_predictive_value,
        "Brier score": found.brier,
        "calibration slope": found.calibration.slope,
        "observed less expected": found.calibration.observed_less_expected,
    }


def measure(setting: Setting, random: np.random.Generator) -> Figures:
    scored, other = setting.draw(random)
    gaps = difference(scored, setting.threshold, other, setting.threshold)
    names = {"auc": "AUC", "brier": "Brier score"}
    compared = {f"difference in {names.get(name, name)}": gap for name, gap in vars(gaps).items()}
    return figures_of(scored.performance(setting.threshold)) | compared


def coverage(trials: Iterable[tuple[Figures, Figures]]) -> pd.Series:
    """trials: what was found, and the truth. An interval that was not given is not counted."""
    held = (
        {
            name: float(one.low <= truth.estimate <= one.high)
            for name, one in found.items()
            if one and (truth := truths[name])
        }
        for found, truths in trials
    )
    return 100 * pd.DataFrame(held).mean()


def of_fixed_model(setting: Setting, repeats: int) -> pd.Series:
    random = np.random.default_rng(0)
    truths = measure(replace(setting, patients=POPULATION, visits=1), random)
    return coverage((measure(setting, random), truths) for _ in range(repeats))


def of_card(learner: type, patients: int, visits: int, repeats: int) -> pd.Series:
    """The card is from models of two thirds of the rows, and the truth is the final model's."""
    random = np.random.default_rng(0)

    def draw(patients: int, visits: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        traits, owners = (
            random.normal(size=(patients, len(SLOPES))),
            np.arange(patients).repeat(visits),
        )
        outcome = random.random(patients) < expit(traits @ SLOPES - 0.5)
        cells = traits[owners] + random.normal(0, 0.3, (len(owners), len(SLOPES)))
        return cells, outcome[owners], owners

    trials = []
    for _ in range(repeats):
        model, (cells, outcome, _) = learner().fit(*draw(patients, visits)), draw(20_000, 1)
        truth = performance(Outcome.of(outcome), model.predict_proba(cells)[:, 1], 0.5)
        trials.append((figures_of(model.card_.performance), figures_of(truth)))
    return coverage(trials)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=400)
    parser.add_argument("--trainings", type=int, default=40)
    args = parser.parse_args()
    warnings.filterwarnings("ignore", ".*outside the training range")
    print(f"Evaluations of a fixed model: the percentage of {args.repeats} that hold the truth.\n")
    found = {name: of_fixed_model(setting, args.repeats) for name, setting in SETTINGS.items()}
    show(pd.DataFrame(found).loc[found["500 rows"].index].rename_axis("interval"), 0)
    print(f"Cards: the percentage of {args.trainings} that hold the trained model's true figure.\n")
    cards = {
        "personalized, 400 rows": (PersonalizedClassifier, 400, 1),
        "personalized, 150 patients × 4 rows": (PersonalizedClassifier, 150, 4),
        "robust, 150 patients × 4 rows": (RobustHalfspaceClassifier, 150, 4),
    }
    found = {name: of_card(*given, args.trainings) for name, given in cards.items()}
    show(pd.DataFrame(found).rename_axis("interval"), 0)


if __name__ == "__main__":
    main()
