"""Simulate months of patients: false alerts, and how soon a real change is named.

python -m benchmarks.monitoring

The model, the ledger's blocks and the alerts are the service's own. Only HTTP is left out.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.markdown import show
from refclass import PersonalizedClassifier
from refclass.app.monitoring.alerts import Watch
from refclass.app.monitoring.follow_up import follow
from refclass.app.schemas.monitoring import Alert
from refclass.app.store.outcomes import Encounters
from refclass.app.store.tallies import SMALLEST, Block, joined, pack, runs
from refclass.core.drift.bins import learn_bins
from refclass.core.drift.evidence import LONGEST

NOISE_COLUMNS = 12
# Creatinine in µmol/L or a temperature in °F is refused as implausible, and reaches no ledger.
UNITS = {
    "glucose": lambda value: value / 18,
    "weight": lambda value: 2.205 * value,
    "crp": lambda value: 10 * value,
}


def patients(rng: np.random.Generator, rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Return a table of 20 columns, and true risks whose mean is 20%."""
    frailty = rng.normal(size=rows)
    table = pd.DataFrame(
        {
            "age": (62 + 8 * frailty + rng.normal(0, 9, rows)).round(),
            "creatinine": np.exp(0.15 * frailty + rng.normal(0, 0.35, rows)).round(2),
            "glucose": rng.lognormal(4.75, 0.3, rows).round(),
            "weight": rng.normal(78, 15, rows).round(),
            "temperature": rng.normal(37.1, 0.7, rows).round(1),
            "crp": np.where(rng.random(rows) < 0.25, np.nan, rng.lognormal(2.5, 1.2, rows)),
            "diabetes": (rng.random(rows) < 0.2).astype(int),
            "ward": rng.choice(list("abcdef"), rows, p=[0.4, 0.3, 0.2, 0.07, 0.027, 0.003]),
        }
        | {f"other_{index}": rng.gamma(1 + index, size=rows) for index in range(NOISE_COLUMNS)}
    )
    score = (table["age"] - 62) / 15 + 1.5 * np.log(table["creatinine"]) + 0.6 * table["diabetes"]
    return table, expit(score.to_numpy() - 1.9)


@dataclass
class Ward:
    """A trained model, with the ledger that its patients fill."""

    learner: PersonalizedClassifier
    rng: np.random.Generator
    training: pd.DataFrame
    blocks: list[Block] = field(default_factory=list)
    pairs: Encounters = field(default_factory=lambda: Encounters(*np.zeros((4, 0))))

    def __post_init__(self) -> None:
        self.model, self.card = self.learner._model, self.learner.card_.performance
        cells = self.model.features.read_table(self.training)
        self.bins = learn_bins(self.model.features, cells, self.model.risks)

    def admit(
        self, rows: int, change: Callable | None = None, rate: float = 1, every: int = SMALLEST
    ) -> Iterator[int]:
        """Add patients with their outcomes, and yield how many so far after `every` of them."""
        table, truth = patients(self.rng, rows)
        cells = self.model.features.read_table(change(table) if change else table)
        risks, outcome = self.model.risks(cells), self.rng.random(rows) < rate * truth
        risks_before, outcome_before = self.pairs.risks, self.pairs.ends
        for end in range(SMALLEST, rows + 1, SMALLEST):
            part = slice(end - SMALLEST, end)
            flagged = int((risks[part] >= self.model.decision_threshold).sum())
            self.blocks.insert(0, Block(0, SMALLEST, flagged, pack(self.bins.count(cells[part]))))
            if end % every:
                continue
            heads = ((place, 0, block.patients) for place, block in enumerate(self.blocks))
            self.blocks = [joined([self.blocks[place] for place in run]) for run in runs(heads)]
            latest = [
                np.concatenate([new[:end][::-1], old])[:LONGEST]
                for new, old in ((risks, risks_before), (outcome, outcome_before))
            ]
            self.pairs = Encounters(
                np.zeros(len(latest[0]), int), *latest, np.zeros(len(latest[0]))
            )
            yield end

    def alerts(self) -> list[Alert]:
        seen = sum(block.patients for block in self.blocks)
        return Watch(self.bins, self.card, seen).alerts(self.blocks, follow(self.pairs, None, 0))

    def until(self, code: str, column: str | None, most: int, **change: object) -> float:
        """Return after how many changed patients this alert stands, and then forget them."""
        before, found = (list(self.blocks), self.pairs), np.inf
        for seen in self.admit(most, **change):
            if any((alert.code, alert.feature) == (code, column) for alert in self.alerts()):
                found = seen
                break
        self.blocks, self.pairs = before
        return found


def trained(seed: int, rows: int) -> Ward:
    rng = np.random.default_rng([rows, seed])
    table, truth = patients(rng, rows)
    learner = PersonalizedClassifier(decision_threshold=0.25).fit(table, rng.random(rows) < truth)
    return Ward(learner, rng, table)


def false_alerts(ward: Ward, monthly: int) -> set[str]:
    """Return the codes raised in a month in which the monitor is read after every block."""
    codes = set()
    for _ in ward.admit(monthly):
        codes |= {alert.code for alert in ward.alerts()}
    return codes


def in_unit(column: str) -> Callable[[pd.DataFrame], pd.DataFrame]:
    return lambda table: table.assign(**{column: UNITS[column](table[column])})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=20, help="each is watched for one month")
    parser.add_argument("--rows", type=int, nargs="+", default=[300, 2000], help="in training")
    parser.add_argument("--monthly", type=int, default=3000, help="patients, all with outcomes")
    parser.add_argument("--ordinary", type=int, default=100_000, help="patients before a change")
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # of the rare ward
    results = []
    for rows in options.rows:
        raised, units, rates = [], [], []
        for seed in range(options.models):
            ward = trained(seed, rows)
            raised.append(false_alerts(ward, options.monthly))
            rates.append(ward.until("calibration", None, 500, rate=0.5))
            if seed % 10 == 0:
                list(ward.admit(options.ordinary, every=1000))
                units += [ward.until("unit_change", c, 100, change=in_unit(c)) for c in UNITS]
        codes = ", ".join(sorted(set().union(*raised)))
        results.append(
            {
                "Training rows": rows,
                "Months with a false alert": f"{_tally(raised)}{codes and f' ({codes})'}",
                "Units named within 100 patients": _tally(np.isfinite(units)),
                "Median patients": np.median(units),
                "Halved rates seen within 500 outcomes": _tally(np.isfinite(rates)),
                "Median outcomes": np.median(rates),
            }
        )
    show(pd.DataFrame(results), digits=0)


def _tally(trials: Sequence) -> str:
    return f"{sum(map(bool, trials))} of {len(trials)}"


if __name__ == "__main__":
    main()
