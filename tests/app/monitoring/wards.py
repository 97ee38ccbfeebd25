"""Models with a ledger, and patients to fill it."""

import numpy as np

from tests.cohort import as_patients, cohort

BY_TWO_YEARS = {"time_column": "years", "horizon": 2, "time_unit": "years"}


def followed(rows, seed):
    """Return a table of `tests.cohort` in which `outcome` is the status after `years`."""
    table, random = cohort(rows, seed=seed), np.random.default_rng(seed)
    event = random.exponential(np.where(table["outcome"] == "sick", 1.2, 8))
    leaving = random.uniform(0, 6, rows)
    years = np.minimum(event, leaving).round(1)
    return table.assign(outcome=np.where(event < leaving, "sick", "well"), years=years)


def watched(server, dataset, route="/robust-train", **options):
    """Return the name of a new model whose ledger is on."""
    name = server.train(dataset, route, id_column="mrn", **options)
    server.call("PUT", f"/models/{name}/ledger", json={"keep_days": 30})
    return name


def admit(server, name, table):
    """Return the answers for a table of `tests.cohort`, whose `mrn` is the reference."""
    batch = {"model": name, "patients": as_patients(table), "references": list(table["mrn"])}
    return server.post("/predict/batch", batch)["predictions"]


def report_outcomes(server, name, table, status=200):
    outcomes = table[["mrn", "outcome"]].set_axis(["reference", "label"], axis=1)
    return server.post(f"/models/{name}/outcomes", {"outcomes": as_patients(outcomes)}, status)


def alerts(server, name):
    found = server.get(f"/models/{name}/monitor")["alerts"]
    return [(alert["code"], alert["feature"]) for alert in found]
