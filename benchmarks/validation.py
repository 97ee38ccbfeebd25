"""How often an evaluation warns that it is worse than the card, and what `validate_by` costs."""

import time

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.markdown import show
from refclass import PersonalizedClassifier, RobustHalfspaceClassifier
from refclass.core.data.outcome import Outcome
from refclass.core.drift.comparison import shortfalls
from refclass.core.metrics.card import Performance
from refclass.core.metrics.performance import performance

REPEATS, CARD_ROWS = 300, 600
# The true log odds are a share of the model's, plus a shift.
CHANGES = {
    "none": (1, 0),
    "AUC from 0.85 to 0.78": (0.65, 0),
    "AUC from 0.85 to 0.68": (0.36, 0),
    "half the odds of the outcome": (1, -np.log(2)),
}


def figures(random: np.random.Generator, rows: int, share: float, shift: float) -> Performance:
    log_odds = random.normal(0, 1.9, rows)
    outcome = random.random(rows) < expit(share * log_odds - 1 + shift)
    return performance(Outcome.of(outcome), expit(log_odds - 1), 0.3)


def warning_rates() -> pd.DataFrame:
    random = np.random.default_rng(0)
    cards = [figures(random, CARD_ROWS, 1, 0) for _ in range(REPEATS)]

    def rate(rows: int, share: float, shift: float) -> float:
        warned = [any(shortfalls(card, figures(random, rows, share, shift))) for card in cards]
        return 100 * float(np.mean(warned))

    rates = {
        f"{rows:,} rows": {name: rate(rows, *change) for name, change in CHANGES.items()}
        for rows in (100, 300, 2000)
    }
    return pd.DataFrame(rates).rename_axis("change")


def costs(rows: int = 5000, width: int = 15) -> pd.DataFrame:
    random = np.random.default_rng(0)
    cells = random.normal(size=(rows, width))
    outcome = random.random(rows) < expit(cells[:, :4].sum(axis=1) - 1)
    columns = {
        "4 sites": np.arange(rows) % 4,
        "100 sites": np.arange(rows) % 100,
        "dates": np.datetime64("2015-01-01") + np.arange(rows),
    }

    def seconds(learner: type, validate_by: np.ndarray | None) -> float:
        start = time.process_time()
        learner().fit(cells, outcome, validate_by=validate_by)
        return time.process_time() - start

    found = {}
    learners = {"personalized": PersonalizedClassifier, "robust": RobustHalfspaceClassifier}
    for name, learner in learners.items():
        plain = min(seconds(learner, None) for _ in range(2))
        found[name] = {by: seconds(learner, values) / plain for by, values in columns.items()}
    return pd.DataFrame(found).rename_axis("validate_by")


def main() -> None:
    print(f"The percentage of {REPEATS} evaluations that warn, for a card of {CARD_ROWS} rows.\n")
    show(warning_rates(), 0)
    print("Training's processor time on 5,000 rows, as a multiple of that with no validation.\n")
    show(costs(), 1)


if __name__ == "__main__":
    main()
