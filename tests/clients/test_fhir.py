"""Medplum's CDS Hooks client and two FHIR validators, none of which we wrote."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.app.records.charts import HOOK, bundle, call, chart, observation, person
from tests.cohort import PATIENT
from tests.harness import PREDICT_KEY, npm_install, program, run

SCRIPTS = Path(__file__).with_name("fhir")


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fhir")
    npm_install(SCRIPTS / "package.json", folder)

    def run_script(name, given):
        (folder / "given.json").write_text(json.dumps(given))
        script = shutil.copy(SCRIPTS / name, folder)
        # Medplum expects a WebSocket class, which Node.js 20 has only with this flag.
        return json.loads(run(program("node"), "--experimental-websocket", script, cwd=folder))

    return run_script


@pytest.fixture
def templates(keyed):
    yield keyed.call("PUT", "/models/heart/hook", json=HOOK)["prefetch"]
    keyed.call("DELETE", "/models/heart/hook", 204)


def test_medplums_client_discovers_calls_and_accepts_a_card(node, keyed, templates):
    resources = [person(age=60), observation(1.1)]
    given = {
        "url": keyed.url,
        "key": PREDICT_KEY,
        "id": "heart",
        "call": call(templates, resources),
    }
    found = node("call.js", given)
    patient = PATIENT | {"age": 60, "creatinine": 1.1, "pressure": None, "ward": "medical"}
    assert [service["prefetch"] for service in found["services"]] == [templates]
    shown = float(re.search(r"([\d.]+)%, ", found["cards"][0]["summary"])[1])
    assert shown == pytest.approx(100 * keyed.predict("heart", patient)["risk"], abs=0.5)
    assert found["receipt"] == {"counted": 1, "unknown": 0}


def test_two_validators_pass_assessments_and_errors_and_fail_a_broken_one(node, keyed, templates):
    def assessed(record, status=200, model="heart"):
        return keyed.post(f"/models/{model}/risk-assessment", record, status)

    anonymous = bundle(person(id=None), observation(id=None, subject=None, unit="<b>"))
    replies = [
        assessed(bundle(*chart())),
        assessed(anonymous),
        assessed(bundle(person(birthDate=None, gender=None))),
        assessed(bundle(person(), person(id="p2")), 422),
        assessed(person(), 422),
        assessed(bundle(person()), 404, "absent"),
        keyed.call("POST", "/models/heart/risk-assessment", 415, content="<Bundle/>"),
        keyed.get("/models/heart/risk-assessment", 405),
    ]
    kinds = [reply["resourceType"] for reply in replies]
    assert kinds == ["RiskAssessment"] * 3 + ["OperationOutcome"] * 5
    broken = {name: part for name, part in replies[0].items() if name != "status"}
    *verdicts, control = node("validate.js", [*replies, broken])
    assert verdicts == [{"medplum": [], "fhir": []}] * len(replies)
    assert control["medplum"]
    assert control["fhir"]
