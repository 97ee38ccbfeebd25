"""Keep a data folder of synthetic rows, with the service's replies, for later releases to open.

Run once for each new storage format: python -m tests.compatibility.record format-3
A folder that is here already is never written again.
"""

import io
import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

from tests.cohort import PATIENT, as_patients, cohort, followed
from tests.harness import Server
from tests.planted import planted

FOLDERS = Path(__file__).with_name("folders")
PATIENTS = [PATIENT, {"age": 48, "creatinine": "0.8", "ward": "ICU"}, {"age": 104, "sex": "other"}]
DECLARED = {"age": {"label": "Age", "unit": "years", "min": 0}, "pressure": {"missing_values": [0]}}
VERSIONS = [
    {"name": "ward", "id_column": "mrn", "columns": DECLARED},
    {"name": "ward", "class_terms": 2, "min_sensitivity": 0.9, "max_noise_rate": 0.1},
    {"name": "ward", "method": "paper", "list_rows": 6, "steps": 20},
    {"name": "ward", "sparsity": 3},
    {"name": "ward", "sparsity": 1},
    {"name": "screened", "route": "/robust-train", "id_column": "mrn", "report_by": "ward"},
    {"name": "rising", "columns": {"age": {"direction": "increasing"}}, "validate_by": "sex"},
]
RELAPSE = {
    "name": "relapse",
    "target": "status",
    "positive_label": "relapse",
    "competing_labels": ["death"],
    "time_column": "months",
    "horizon": 24,
    "max_columns": 2,
    "existing_score": "pressure",
}
HOOK = {"title": "Risk", "columns": {"age": {"source": "age"}}}


def fill(server):
    """Store one of everything, and return the requests that read it back."""
    table, workbook = cohort(120), io.BytesIO()
    cohort(60, seed=1).to_excel(workbook, index=False)
    past = server.upload(table.to_csv(index=False, sep=";", decimal=",").encode("utf-16"))
    later = server.upload(workbook.getvalue(), "later.xlsx")
    made = [server.finish(server.submit(past, **options))["model"] for options in VERSIONS]
    server.call("DELETE", "/models/ward?version=5", 204)
    server.call("PUT", "/models/ward/live", json={"version": 2})
    made.remove({"name": "ward", "version": 5})
    asked = {"score": {"dataset_id": later}, "evaluate": {"dataset_id": later, "by": "sex"}}
    jobs = [server.finish(server.post(f"/models/ward/{k}", body, 202)) for k, body in asked.items()]

    made.append(
        server.finish(server.post("/models/rising/revise", {"dataset_id": later}, 202))["model"]
    )
    made.append(server.finish(server.submit(server.upload(followed(150)), **RELAPSE))["model"])
    for name, change in ("relapse", {"horizon": 12}), ("screened", {"outcome_rate": 0.1}):
        made.append(server.finish(server.post(f"/models/{name}/revise", change, 202))["model"])
    server.call("PUT", "/models/rising/hook", json=HOOK)
    server.call("PUT", "/models/rising/statement", json={"intended_use": "To test the store."})
    server.call("PUT", "/models/screened/ledger", json={"keep_days": 3650})
    halves = planted("xor", rows=400, width=4)
    hidden = halves.inputs.round(2).assign(outcome=np.where(halves.outcome, "sick", "well"))
    server.finish(server.submit(server.upload(hidden), name="halves"))

    paths = ["/datasets", f"/datasets/{past}", f"/datasets/{later}"]
    paths += [f"/jobs/{job['id']}" for job in jobs] + [job["result_url"] for job in jobs]
    paths += ["/models/ward/subgroups", "/models/ward/row-weights", "/models/screened/row-weights"]
    paths += [f"/models/{model['name']}?version={model['version']}" for model in made]
    paths += [
        f"/models/rising/{part}" for part in ("curves", "findings", "history", "statement", "hook")
    ]
    paths += ["/models/screened/ledger", "/models/screened/chart", "/models/relapse/chart"]
    batches = [{"model": m["name"], "version": m["version"], "patients": PATIENTS} for m in made]
    batches.append({"model": "halves", "patients": as_patients(halves.inputs[:3])})
    requests = [{"method": "GET", "path": path} for path in paths]
    return requests + [{"method": "POST", "path": "/predict/batch", "json": b} for b in batches]


def record(folder):
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        with Server(scratch) as server:
            replies = [{"request": r, "reply": server.call(**r)} for r in fill(server)]
            past = server.get("/models/ward")["dataset_id"]
        with server.holding_jobs(), server:
            unfinished = server.submit(past, name="unfinished")["id"]
        shutil.copytree(server.data_dir, folder / "data", ignore=shutil.ignore_patterns("reserve"))
    kept = {"replies": replies, "unfinished_job": unfinished}
    (folder / "answers.json").write_text(json.dumps(kept, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    record(FOLDERS / sys.argv[1])
