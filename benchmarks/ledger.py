"""How long the monitor takes with many entries in its ledger.

python -m benchmarks.ledger [--entries 1000000] [--postgresql]
"""

import argparse
import statistics
import tempfile
import time
from contextlib import ExitStack, closing

import numpy as np
import pandas as pd

from benchmarks.markdown import show
from benchmarks.monitoring import patients
from refclass.app.monitoring.entries import load_bins
from refclass.app.operations.settings import Settings
from refclass.app.store.database import first_id_at
from refclass.app.store.entries import Answered, Entry
from refclass.app.store.model_files import load_model
from refclass.app.store.outcomes import Reported
from refclass.app.store.store import Store
from tests.harness import Server
from tests.servers import Postgres

DAYS = 360


def fill(store: Store, name: str, entries: int, rng: np.random.Generator) -> None:
    """Write a year of answers, each with an outcome, as the service would have."""
    record = store.models.resolve(name, None)
    folder, hashed = store.models.folder(record), store.ledgers.hasher(record.ledger)
    model, bins = load_model(folder), load_bins(folder)
    for day in range(DAYS):
        table, truth = patients(rng, -(-entries // DAYS))
        cells = model.features.read_table(table)
        moment = first_id_at(int(time.time()) - (DAYS - day) * 86_400)
        answers, labels = [], {}
        for row, risk in enumerate(model.risks(cells).tolist()):
            reference, flagged = f"{day}-{row}", risk >= model.decision_threshold
            told = (
                risk,
                "sick" if flagged else "well",
                ["age", "creatinine"],
                [],
                hashed(reference),
            )
            entry = Entry(record.ledger, f"{moment}{row:012x}", "ward", record.version, *told)
            answers.append(Answered(entry, flagged, bins.slots(cells[row]).tobytes()))
            labels[reference] = Reported("sick" if rng.random() < truth[row] else "well")
        store.entries.add(answers)
        store.outcomes.link(record.ledger, hashed, labels, lambda _, label: label == "sick")


def seconds_for(server: Server, path: str) -> float:
    began = time.perf_counter()
    server.get(path)
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=100_000, help="a million take minutes")
    parser.add_argument("--postgresql", action="store_true")
    options, rng = parser.parse_args(), np.random.default_rng(0)
    table, truth = patients(rng, 2000)
    with ExitStack() as stack:
        url = stack.enter_context(Postgres()).new_database() if options.postgresql else ""
        home = stack.enter_context(tempfile.TemporaryDirectory())
        server = stack.enter_context(Server(home, prediction_workers="", database_url=url))
        dataset = server.upload(
            table.assign(outcome=np.where(rng.random(2000) < truth, "sick", "well"))
        )
        name = server.train(dataset, decision_threshold=0.25)
        server.call("PUT", f"/models/{name}/ledger", json={"keep_days": 2 * DAYS})
        store = Store(Settings(data_dir=server.data_dir, database_url=url or None))
        with closing(store.database):
            fill(store, name, options.entries, rng)
        entries = server.get(f"/models/{name}/monitor")["predictions"]
        monitor, scrape = (
            statistics.median(seconds_for(server, path) for _ in range(5))
            for path in (f"/models/{name}/monitor", "/metrics")
        )
    result = {
        "Database": "PostgreSQL" if url else "SQLite",
        "Entries, all with outcomes": entries,
        "Monitor, s": monitor,
        "Scrape, s": scrape,
    }
    show(pd.DataFrame([result]), digits=2)


if __name__ == "__main__":
    main()
