"""Keep a data folder of synthetic rows, with the service's replies, for later releases to open.

Run once for each new storage format: python -m tests.compatibility.record format-2
A folder that is here already is never written again.
"""

import io
import json
import shutil
import sys
import tempfile
from pathlib import Path

from tests.cohort import PATIENT, cohort
from tests.harness import Server

FOLDERS = Path(__file__).with_name("folders")
PATIENTS = [PATIENT, {"age": 48, "creatinine": "0.8", "ward": "ICU"}, {"age": 200, "sex": "other"}]
DECLARED = {"age": {"label": "Age", "unit": "years", "min": 0}, "pressure": {"missing_values": [0]}}
VERSIONS = [
    {"name": "ward", "id_column": "mrn", "columns": DECLARED},
    {"name": "ward", "class_terms": 2, "min_sensitivity": 0.9, "max_noise_rate": 0.1},
    {"name": "ward", "method": "paper", "list_rows": 6, "steps": 20},
    {"name": "ward", "sparsity": 3},
    {"name": "ward", "sparsity": 1},
    {"name": "screened", "route": "/robust-train", "id_column": "mrn", "report_by": "ward"},
]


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

    paths = ["/datasets", f"/datasets/{past}", f"/datasets/{later}"]
    paths += [f"/jobs/{job['id']}" for job in jobs] + [job["result_url"] for job in jobs]
    paths += ["/models/ward/subgroups", "/models/ward/row-weights", "/models/screened/row-weights"]
    paths += [f"/models/{model['name']}?version={model['version']}" for model in made]
    batches = [{"model": m["name"], "version": m["version"], "patients": PATIENTS} for m in made]
    requests = [{"method": "GET", "path": path} for path in paths]
    return requests + [{"method": "POST", "path": "/predict/batch", "json": b} for b in batches]


def record(folder):
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        with Server(scratch) as server:
            replies = [{"request": r, "reply": server.call(**r)} for r in fill(server)]
            past = server.get("/models/ward")["dataset_id"]
        # A new process takes seconds to begin a job, so this one is still to do at the stop.
        with server:
            unfinished = server.submit(past, name="unfinished")["id"]
        shutil.copytree(server.data_dir, folder / "data")
    kept = {"replies": replies, "unfinished_job": unfinished}
    (folder / "answers.json").write_text(json.dumps(kept, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    record(FOLDERS / sys.argv[1])
