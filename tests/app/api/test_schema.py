"""Schemathesis finds no 500, and no reply that the OpenAPI document does not describe."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.app.records.charts import HOOK, bundle, call, chart
from tests.cohort import PATIENT, cohort
from tests.harness import Server

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
]


def with_real_names(document, server):
    """Point the examples at things that exist. Made-up names would reach nothing but 404."""
    dataset = server.upload(cohort(120))
    training = server.order(dataset, name="heart", max_noise_rate=0.1)
    server.finish(server.post("/train", training, 202))
    hook = server.call("PUT", "/models/heart/hook", json=HOOK)
    server.call("PUT", "/models/heart/ledger", json={"keep_days": 30})
    examples = {
        "Hook": HOOK,
        "PreviewRequest": {"record": bundle(*chart())},
        "Bundle": bundle(*chart()),
        "CdsRequest": call(hook["prefetch"], chart()),
        "FeedbackRequest": {"feedback": []},
        "TrainRequest": training,
        "RobustTrainRequest": training,
        "ScoreRequest": {"dataset_id": dataset},
        "EvaluateRequest": {"dataset_id": dataset, "by": "sex"},
        "PredictRequest": {"model": "heart", "patient": PATIENT, "reference": "visit-1"},
        "BatchRequest": {"model": "heart", "patients": [PATIENT]},
        "CheckRequest": {"target": "outcome", "positive_label": "sick"},
        "LedgerRequest": {"keep_days": 30},
        "EncounterRequest": {"reference": "visit-1"},
        "OutcomesRequest": {"outcomes": [{"reference": "visit-1", "label": "sick"}]},
        "InferRequest": {
            "inputs": [{"name": "age", "datatype": "FP64", "shape": [1], "data": [70]}]
        },
        "OutcomesUpload": {"file": "reference,label\nvisit-1,sick\nvisit-2,well\n"},
        "Promotion": {"version": 1},
    }
    for name, example in examples.items():
        document["components"]["schemas"][name]["examples"] = [example]
    ids = {"/datasets/{id}": dataset}
    for kind, result in {"score": "scores", "evaluate": "evaluation"}.items():
        job = server.finish(server.post(f"/models/heart/{kind}", {"dataset_id": dataset}, 202))
        ids["/jobs/{id}"] = ids[f"/jobs/{{id}}/{result}"] = job["id"]
    for path, id in ids.items():
        document["paths"][path]["get"]["parameters"][0]["schema"]["examples"] = [id]
    for path, methods in document["paths"].items():
        for operation in methods.values() if "{version}" in path else ():
            for parameter in operation["parameters"]:
                if parameter["name"] == "version":
                    parameter["schema"]["examples"] = [1]
    checked = document["paths"]["/datasets/{id}/check"]["post"]
    checked["parameters"][0]["schema"]["examples"] = [dataset]
    return document


@pytest.mark.slow
def test_no_request_gets_a_500_or_a_reply_outside_the_schema(tmp_path):
    with Server(tmp_path, "s3cret", api_keys="ops:admin:s3cret") as server:
        document = with_real_names(server.get("/openapi.json"), server)
        (tmp_path / "openapi.json").write_text(json.dumps(document))
        command = [Path(sys.executable).with_name("schemathesis"), "run", "openapi.json"]
        command += ["--url", server.url, "--header", "Authorization: Bearer s3cret"]
        command += ["--checks", ",".join(CHECKS), "--phases", "examples,coverage,fuzzing"]
        command += ["--max-examples", "8", "--seed", "1", "--generation-database", "none"]
        command += ["--suppress-health-check", "all", "--request-timeout", "60"]
        # Deletions come last, so that the other routes have a model to work on.
        for methods in ("--exclude-method", "--include-method"):
            run = [*command, methods, "DELETE"]
            result = subprocess.run(run, cwd=tmp_path, capture_output=True, text=True)
            assert result.returncode == 0, result.stdout[-8000:] + result.stderr
        answered = {event["route"] for event in server.events("request") if event["status"] < 300}
        assert answered >= set(document["paths"])
        assert server.events("request_failed") == server.events("work_failed") == []
