"""A client generated from the committed document keeps working."""

import pytest

from tests.compatibility.breaks import breaks
from tests.compatibility.document import committed


def test_the_service_breaks_nothing_in_the_committed_document(server):
    assert breaks(committed(), server.get("/openapi.json")) == []


def test_the_committed_document_is_up_to_date(server):
    assert server.get("/openapi.json") == committed(), "run: make openapi"


def schema(document, name):
    return document["components"]["schemas"][name]


def field(document, path):
    name, _, member = path.partition(".")
    return schema(document, name)["properties"][member]


def operation(document, path="/jobs"):
    return document["paths"][path]["get"]


SITE = {"name": "site", "in": "query", "schema": {"type": "string"}}
BREAKING = {
    "GET /whoami is gone": lambda d: d["paths"].pop("/whoami"),
    "another operationId": lambda d: operation(d).update(operationId="all_jobs"),
    "request.limit: is refused": lambda d: operation(d)["parameters"].pop(),
    "site: is needed": lambda d: operation(d)["parameters"].append(SITE | {"required": True}),
    "no longer answers 200": lambda d: operation(d)["responses"].pop("200"),
    "seed: is needed": lambda d: schema(d, "TrainRequest")["required"].append("seed"),
    "seed: is refused": lambda d: schema(d, "TrainRequest")["properties"].pop("seed"),
    "sparsity: has another default": lambda d: field(d, "TrainRequest.sparsity").update(default=3),
    "method: `enum`": lambda d: field(d, "TrainRequest.method")["enum"].pop(),
    "patients: `maxItems`": lambda d: field(d, "BatchRequest.patients").update(maxItems=10),
    "version: `type`": lambda d: field(d, "PredictRequest.version")["anyOf"].pop(),
    "status: `enum`": lambda d: field(d, "Job.status")["enum"].append("paused"),
    "risk: is needed": lambda d: schema(d, "Prediction")["required"].remove("risk"),
    "rule.terms.*.weight: `type`": lambda d: field(d, "Term.weight").update(type="string"),
}
HARMLESS = [
    lambda d: d["paths"].update({"/sites": d["paths"]["/jobs"]}),
    lambda d: operation(d)["parameters"].append(SITE),
    lambda d: schema(d, "TrainRequest")["properties"].update(site={"type": "string"}),
    lambda d: schema(d, "Job")["properties"].update(site={"type": "string"}),
    lambda d: field(d, "TrainRequest.method")["enum"].append("greedy"),
    lambda d: field(d, "BatchRequest.patients").update(maxItems=10**6),
]


@pytest.mark.parametrize("reason", BREAKING)
def test_a_breaking_change_is_found(reason):
    changed = committed()
    BREAKING[reason](changed)
    assert reason in "\n".join(breaks(committed(), changed))


@pytest.mark.parametrize("change", HARMLESS)
def test_an_addition_is_no_break(change):
    changed = committed()
    change(changed)
    assert breaks(committed(), changed) == []
