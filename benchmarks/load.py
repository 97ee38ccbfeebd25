"""Hold many clients on /predict with `wrk`: alone, with a ledger, and while a large job trains.

python -m benchmarks.load [--postgresql]
"""

import argparse
import statistics
import tempfile
from contextlib import ExitStack

import numpy as np
import pandas as pd

from benchmarks import wrk
from benchmarks.markdown import show
from benchmarks.tables import load_tables
from tests.cohort import as_patients
from tests.harness import Server, until
from tests.servers import Postgres

ROUNDS = 3
JOBS = 20  # enough to last through the measurement


def large_table(rows: int, width: int = 50) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, width)).round(3)).add_prefix("x")
    score = table["x0"] + table["x1"] * np.sign(table["x2"]) + rng.logistic(size=rows) / 2
    return table.assign(outcome=np.where(score > 0, "sick", "well"))


def memory(server: Server) -> int:
    pids = [server.process.pid, *server.workers("prediction")]
    return sum(wrk.family(pid)[0].memory_info().rss for pid in pids)


def figures(runs: list[wrk.Run], alone: list[wrk.Run]) -> dict[str, float]:
    median = statistics.median(run.median_ms for run in runs)
    slow = statistics.median(run.slow_ms for run in runs)
    return {
        "Answers a second": round(wrk.rate(runs)),
        "Share of the first row's": wrk.rate(runs) / wrk.rate(alone),
        "Median, ms": median,
        "99th percentile, ms": slow,
        "In medians": slow / median,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=4, help="of each round")
    parser.add_argument("--rows", type=int, default=50_000, help="of the large job's table")
    parser.add_argument("--postgresql", action="store_true")
    options = parser.parse_args()
    train, test = load_tables(names=["wdbc"])[0].split(0)
    with ExitStack() as stack:
        url = stack.enter_context(Postgres()).new_database() if options.postgresql else ""
        home = stack.enter_context(tempfile.TemporaryDirectory())
        # An empty setting is the default: as many workers as `refclass serve` would start.
        server = stack.enter_context(Server(home, prediction_workers="", database_url=url))

        def hold(model: str, seconds: int = options.seconds) -> wrk.Run:
            bodies = [
                {"model": model, "patient": patient, "reference": row}
                for row, patient in enumerate(as_patients(test.inputs))
            ]
            return wrk.hold(f"{server.url}/predict", bodies, seconds)

        dataset = server.upload(train.labelled())
        plain, recorded = server.train(dataset), server.train(dataset)
        server.call("PUT", f"/models/{recorded}/ledger", json={"keep_days": 1})
        hold(plain, 1)
        sent, before = hold(recorded, 1).answers, memory(server)
        alone, with_ledger = [], []
        for _ in range(ROUNDS):
            alone.append(hold(plain))
            with_ledger.append(hold(recorded))
        growth = memory(server) / before
        sent += sum(run.answers for run in with_ledger)
        if (written := server.get(f"/models/{recorded}/monitor")["predictions"]) < sent:
            raise SystemExit(f"{sent:,} answers were sent, but {written:,} were written.")

        large = server.upload(large_table(options.rows))
        jobs = [server.submit(large) for _ in range(JOBS)]
        until(lambda: server.get(f"/jobs/{jobs[0]['id']}")["status"] != "queued")
        training = [hold(plain) for _ in range(ROUNDS)]
        if server.get(f"/jobs/{jobs[-1]['id']}")["status"] != "queued":
            raise SystemExit("Training ended before the measurement did. Give more --rows.")

    cases = {"Alone": alone, "With a ledger": with_ledger, "While a job trains": training}
    title = f"{wrk.CLIENTS} clients, {'PostgreSQL' if url else 'SQLite'}"
    show(pd.DataFrame({title: case} | figures(runs, alone) for case, runs in cases.items()), 2)
    answers = sum(run.answers for run in alone + with_ledger)
    print(f"No request failed. Over {answers:,} answers, memory grew by {growth - 1:z.1%}.")


if __name__ == "__main__":
    main()
