"""How often each 95% interval holds the truth, on simulated patients.

python -m benchmarks.coverage [--repeats 400 --trainings 100]

The defaults are a quick look. Those options take five minutes, and give each figure to about ±4.
"""

import argparse
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.markdown import show
from refclass import PersonalizedClassifier, PersonalizedSurvival, RobustHalfspaceClassifier
from refclass.core.data.outcome import FollowUp, Horizon, Outcome
from refclass.core.drift.comparison import difference
from refclass.core.metrics.card import Performance
from refclass.core.metrics.held_out import Scored
from refclass.core.metrics.intervals import Estimate
from refclass.core.metrics.performance import performance

Figures = dict[str, Estimate | None]
POPULATION = 200_000  # rows, whose figures stand for the truth
NEW_PATIENTS = 10_000  # for each trained model
SLOPES = np.array([1.0, 0.7, 0.5, 0.3])
HORIZON = Horizon(1.0)


def followed(log_odds: np.ndarray, leaving: float | None, random: np.random.Generator) -> FollowUp:
    """Return follow-up in which these are the log odds of the event by the horizon.

    leaving: by how much the log odds raise the log hazard of censoring. None if nobody is censored.
    """
    event = np.exp(random.logistic(size=len(log_odds)) - log_odds)
    lost = np.inf if leaving is None else random.exponential(1.5 * np.exp(-leaving * log_odds))
    return FollowUp(np.minimum(event, lost), (event <= lost).astype(int), HORIZON)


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
    controls: float = 1
    """The share of patients without the outcome that is drawn. Their weights make up for it."""
    leaving: float | None = None
    """As `followed` takes it."""

    def draw(self, random: np.random.Generator) -> tuple[Scored, np.ndarray]:
        """Return a model's scored rows, and a somewhat worse model's risks for them."""
        owners = np.repeat(
            np.arange(self.patients), random.geometric(1 / self.visits, self.patients)
        )
        log_odds = random.normal(self.baseline, self.spread, self.patients)
        outcome = Outcome.of(followed(log_odds, self.leaving, random)).take(owners)
        outcome = outcome.with_weights(np.where(outcome.positive, 1, 1 / self.controls))
        own = log_odds[owners] + random.normal(0, 0.3, len(owners))
        other = own + random.normal(0, 0.7, self.patients)[owners]
        groups = owners if self.visits > 1 and self.told else None
        scored = Scored(np.arange(len(owners)), outcome.with_patients(groups), expit(own))
        drawn = outcome.positive | (random.random(len(owners)) < self.controls)
        return scored.take(drawn), expit(other[drawn])


@dataclass(frozen=True)
class Study:
    learner: type
    patients: int
    visits: int = 1
    columns: int = 6
    baseline: float = -0.5

    def draw(
        self, random: np.random.Generator, leaving: float | None
    ) -> tuple[np.ndarray, Outcome]:
        traits = random.normal(size=(self.patients, self.columns))
        seen = followed(traits[:, : len(SLOPES)] @ SLOPES + self.baseline, leaving, random)
        owners = np.arange(self.patients).repeat(self.visits)
        cells = traits[owners] + random.normal(0, 0.3, (len(owners), self.columns))
        return cells, Outcome.of(seen).take(owners).with_patients(owners)

    def trial(self, random: np.random.Generator) -> tuple[Figures, Figures]:
        """Return a card's figures, and its final model's on new patients."""
        new_cells, truth = replace(self, patients=NEW_PATIENTS, visits=1).draw(random, None)
        if self.learner is PersonalizedSurvival:
            cells, outcome = self.draw(random, leaving=0)
            y = np.rec.fromarrays([outcome.follow_up.ends > 0, outcome.follow_up.times])
            model = self.learner(horizon=HORIZON.time).fit(cells, y, groups=outcome.patients)
            risks = model.predict(new_cells)
        else:
            cells, outcome = self.draw(random, leaving=None)
            model = self.learner().fit(cells, outcome.positive, groups=outcome.patients)
            risks = model.predict_proba(new_cells)[:, 1]
        return figures_of(model.card_.performance), figures_of(performance(truth, risks, 0.5))


SETTINGS = {
    "60 rows": Setting(60),
    "500 rows": Setting(500),
    "500 rows, 3% cases": Setting(500, baseline=-4.2, spread=1.3, threshold=0.05),
    "60 rows, AUC 0.99": Setting(60, spread=12),
    "40 patients × 6 rows": Setting(40, visits=6),
    "200 patients × 6 rows": Setting(200, visits=6),
    "the same, not grouped": Setting(200, visits=6, told=False),
    "case-control": Setting(3000, baseline=-3.5, threshold=0.05, controls=0.07),
    "500 rows, censored": Setting(500, leaving=0),
    "the sicker leave sooner": Setting(500, leaving=0.3),
}

STUDIES = {
    "150 rows": Study(PersonalizedClassifier, 150),
    "150 rows × 20, 23% cases": Study(PersonalizedClassifier, 150, columns=20, baseline=-1.5),
    "400 rows": Study(PersonalizedClassifier, 400),
    "150 patients × 4 rows": Study(PersonalizedClassifier, 150, visits=4),
    "robust, 150 rows": Study(RobustHalfspaceClassifier, 150),
    "censored, 150 rows": Study(PersonalizedSurvival, 150),
    "censored, 600 rows": Study(PersonalizedSurvival, 600),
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
        "the outcome's rate": found.rate,
        "Uno's C": found.follow_up and found.follow_up.c_index,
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
    truths = measure(
        replace(setting, patients=POPULATION, visits=1, controls=1, leaving=None), random
    )
    return coverage((measure(setting, random), truths) for _ in range(repeats))


def of_card(study: Study, repeats: int) -> pd.Series:
    random = np.random.default_rng(0)
    return coverage(study.trial(random) for _ in range(repeats))


def summary(found: dict[str, pd.Series]) -> pd.DataFrame:
    """Return a line for each setting. found: its coverage, by interval."""
    held = pd.DataFrame(found)
    lines = {"Mean of the intervals": held.mean(), "Least": held.min(), "Which": held.idxmin()}
    return pd.DataFrame(lines).rename_axis("Table")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=100)
    parser.add_argument("--trainings", type=int, default=20)
    args = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # of small tables, and of values beyond them
    print(f"Evaluations of a fixed model: the percentage of {args.repeats} that hold the truth.\n")
    found = {name: of_fixed_model(setting, args.repeats) for name, setting in SETTINGS.items()}
    show(summary(found), 0)
    print(f"Cards: the percentage of {args.trainings} that hold the trained model's true figure.\n")
    found = {name: of_card(study, args.trainings) for name, study in STUDIES.items()}
    show(summary(found), 0)


if __name__ == "__main__":
    main()
