"""How often the audit names a planted accident, how often it cries wolf, and what it costs.

Run as `python -m benchmarks.accidents [DATA]`.
"""

import time
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.markdown import show
from benchmarks.robust_training import draw
from benchmarks.tables import Table, data_parser, load_tables
from refclass import RobustHalfspaceClassifier
from refclass.core.data.arrays import Bools, Ints
from refclass.core.data.cohort import Cohort
from refclass.core.data.features import learn_features
from refclass.core.data.outcome import Outcome
from refclass.core.screening.audit import audit
from refclass.core.screening.findings import Findings

MOST_ROWS, SITES, SCATTERED = 1500, 6, 0.04
FACTORS = {"60 times": 60, "an 18th": 1 / 18, "10 times": 10, "a tenth": 0.1, "2.5 times": 2.5}
LABELS = {"lost": (1, 0), "70% lost": (0.7, 0), "50% invented": (0, 0.5), "inverted": (1, 1)}


def cohort_of(inputs: pd.DataFrame, outcome: Bools) -> Cohort:
    return Cohort(*learn_features(inputs, {}), Outcome.of(outcome), "no", "yes")


def honest_sites(leaning: pd.Series, random: np.random.Generator) -> Ints:
    """Sites whose patients differ: the site goes with one measurement, by a correlation of 0.4."""
    order = leaning.rank(pct=True).fillna(0.5).to_numpy() + 0.65 * random.normal(size=len(leaning))
    return order.argsort().argsort() * SITES // len(order)


def trials(table: Table, seed: int) -> Iterator[dict[str, object]]:
    random = np.random.default_rng(seed)
    table = table.take(random.permutation(len(table.outcome))[:MOST_ROWS])
    inputs, outcome = table.inputs.reset_index(drop=True), table.outcome
    numbers = inputs.select_dtypes("number")
    usable = (numbers.nunique() > 20) & (numbers.min() > 0) & (numbers.isna().mean() < 0.3)
    if usable.sum() < 2:
        return
    name, other = random.choice(numbers.columns[usable], 2, replace=False)
    sites, column = honest_sites(inputs[other], random), inputs[name]
    site = str(random.integers(SITES))
    at_site, some = sites == int(site), random.random(len(sites)) < SCATTERED

    def found(frame: pd.DataFrame, labels: Bools = outcome, by: object = sites) -> Findings:
        return audit(cohort_of(frame, labels), by, seed).findings

    def row(accident: str, findings: Findings, *cause: str | None) -> dict[str, object]:
        return {"accident": accident, "share": cause in [(f.column, f.group) for f in findings]}

    def changed(rows: Bools, values: pd.Series | float) -> pd.DataFrame:
        return inputs.assign(**{name: column.mask(rows, values)})

    days = np.datetime64("2020-01-01") + random.integers(1000, size=len(sites))
    for groups, by in {"honest sites": sites, "random dates": days}.items():
        honest = found(inputs, by=by)
        alarm = any(finding.group for finding in honest)
        yield {"accident": f"None: a false alarm among {groups}", "share": alarm}
    alarm = any(one.code in ("other_unit", "decimal_slip") for one in honest if not one.group)
    yield {"accident": "None: scattered cells are named", "share": alarm}
    for words, factor in FACTORS.items():
        yield row(f"A site's unit: {words}", found(changed(at_site, column * factor)), name, site)
    for words, factor in FACTORS.items():
        yield row(f"Scattered cells: {words}", found(changed(some, column * factor)), name, None)
    for code in (9999, -99, 0):
        yield row(f"{code} for missing", found(changed(some, code)), name, None)
    swapped = changed(at_site, inputs[other]).assign(**{other: inputs[other].mask(at_site, column)})
    yield row("A site swapped two columns", found(swapped), name, site)
    yield row("A site never fills a column", found(changed(at_site, np.nan)), name, site)
    for words, (lost, invented) in LABELS.items():
        flipped = at_site & (random.random(len(sites)) < np.where(outcome, lost, invented))
        yield row(f"A site's outcomes: {words}", found(inputs, outcome ^ flipped), "outcome", site)
    twice = np.append(np.arange(len(sites)), np.flatnonzero(at_site))
    repeated = found(inputs.iloc[twice], outcome[twice], sites[twice])
    yield row("A site's export repeated", repeated, None, site)
    late = found(changed(days > np.datetime64("2022-03-01"), column / 18), by=days)
    dated = any(finding.column == name and finding.group for finding in late)
    yield {"accident": "A unit changed on one day", "share": dated}


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def cost(rows: int) -> dict[str, float]:
    values, outcome = draw(rows, 30)
    inputs, sites = pd.DataFrame(np.exp(values / 5)).add_prefix("x"), np.arange(rows) % SITES
    cohort = cohort_of(inputs, outcome)
    alone = seconds(lambda: audit(cohort, sites, 0))
    whole = seconds(lambda: RobustHalfspaceClassifier().fit(inputs, outcome, report_by=sites))
    rest = whole - alone
    return {
        "Rows": rows,
        "Audit, s": alone,
        "The rest of robust training, s": rest,
        "Ratio": alone / rest,
    }


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--draws", type=int, default=4)
    parser.add_argument("--rows", type=int, nargs="*", default=[1000, 10_000, 100_000])
    options = parser.parse_args()
    results = pd.DataFrame(
        trial
        for index, table in enumerate(load_tables(options.data))
        for seed in range(options.draws)
        for trial in trials(table, 1000 * index + seed)
    )
    by_accident = results.groupby("accident", sort=False)["share"]
    show(by_accident.agg(Named="mean", Trials="size").rename_axis("Accident"), 2)
    show(pd.DataFrame(map(cost, options.rows)), 2)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
