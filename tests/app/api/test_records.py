"""Hooks, cards and RiskAssessments, through a running service."""

import csv
import io
import json
import re
import uuid
from datetime import date

import pytest

from tests.app.records.charts import HOOK, bundle, call, chart, days_ago, observation, person
from tests.cohort import PATIENT, cohort, followed
from tests.harness import PREDICT_KEY
from tests.scrapes import metric

FHIR = {"Content-Type": "application/fhir+json"}
AGE_ONLY = {"title": "Age", "columns": {"age": {"source": "age"}}}


def set_hook(server, model, hook=HOOK, status=200, **params):
    return server.call("PUT", f"/models/{model}/hook", status, json=hook, params=params)


@pytest.fixture
def templates(server, model):
    yield set_hook(server, model)["prefetch"]
    server.call("DELETE", f"/models/{model}/hook", 204)


def cards(server, model, templates, resources):
    return server.post(f"/cds-services/{model}", call(templates, resources))["cards"]


def test_discovery_lists_a_model_only_while_it_has_a_hook(server, model, templates):
    (listed,) = [one for one in server.get("/cds-services")["services"] if one["id"] == model]
    assert (listed["hook"], listed["title"]) == ("patient-view", "Kidney risk")
    assert listed["prefetch"]["patient"] == "Patient/{{context.patientId}}"
    server.call("DELETE", f"/models/{model}/hook", 204)
    assert model not in [one["id"] for one in server.get("/cds-services")["services"]]
    assert server.post(f"/cds-services/{model}", call(templates, chart()), 404)["code"] == "no_hook"


def test_a_hook_can_be_sent_back_as_it_was_read(server, model, templates):
    read = server.get(f"/models/{model}/hook")
    assert set_hook(server, model, read) == read


def test_a_card_has_the_risk_and_the_rule_of_predict_and_each_value_with_its_date(
    server, model, templates
):
    resources = chart()
    resources[0] = person(age=60)
    resources[1] = observation(11, unit="mg/L")
    answer = server.predict(model, PATIENT | {"age": 60, "creatinine": 1.1})
    (card,) = cards(server, model, templates, resources)
    shown = float(re.match(r"Kidney risk: ([\d.]+)%, ", card["summary"])[1])
    assert shown == pytest.approx(100 * answer["risk"], abs=0.5)
    assert card["indicator"] == ("warning" if answer["prediction"] == "sick" else "info")
    detail = card["detail"].replace("\\", "")
    assert answer["rule"]["text"] in detail
    assert "past patient" in detail
    (long,) = cards(server, model, templates, [person(), observation(11.1234567891, unit="mg/L")])
    assert "1.112346" in long["detail"]
    assert "1.1123456" not in long["detail"]
    day = resources[1]["effectiveDateTime"][:10]
    assert f"| creatinine | 1.1 | {day} | observed as 11 mg/L |" in detail
    assert "| ward | icu | 2020-03 |" in detail


def test_a_risk_assessment_has_the_risk_of_predict_and_rests_on_what_was_used(
    server, model, templates
):
    older = observation(0.6, "2020-01-01", id="old")
    reply = server.http.post(
        f"/models/{model}/risk-assessment", json=bundle(older, *chart()), headers=FHIR
    )
    assert reply.headers["content-type"] == "application/fhir+json"
    found = reply.json()
    percentage = 100 * server.predict(model, PATIENT)["risk"]
    assert found["prediction"][0]["probabilityDecimal"] == percentage
    assert found["subject"] == {"reference": "Patient/p1"}
    basis = {one["reference"] for one in found["basis"]}
    assert basis == {"Patient/p1", "Observation/o1", "Observation/o2", "Condition/c1"}


def test_with_follow_up_every_route_says_by_when(server):
    table = followed(200)
    dataset, order = server.upload(table), {"target": "status", "positive_label": "relapse"}
    timing = {"time_column": "months", "horizon": 24, "time_unit": "months"}
    name = server.train(dataset, **order, **timing, competing_labels=["death"], id_column="mrn")
    answer = server.predict(name, PATIENT)
    (card,) = cards(server, name, set_hook(server, name)["prefetch"], chart())
    assert card["summary"].startswith("Kidney risk within 24 months: ")
    assert "Risk of relapse within 24 months" in card["detail"]
    assert re.search(r"risk is .*% within 24 months \(class \d+%\)", card["detail"])

    (prediction,) = server.post(f"/models/{name}/risk-assessment", bundle(*chart()))["prediction"]
    start, end = (date.fromisoformat(prediction["whenPeriod"][at]) for at in ("start", "end"))
    assert (end - start).days in (730, 731)
    assert prediction["probabilityDecimal"] == 100 * answer["risk"]

    job = server.post(f"/models/{name}/score", {"dataset_id": dataset}, 202)
    row = next(csv.DictReader(io.StringIO(server.get(server.finish(job)["result_url"]))))
    assert (row["outcome"], float(row["horizon"])) == ("relapse within 24 months", 24)
    assert row["same_side_censored"]
    assert row["same_side_rate"]

    server.finish(server.post(f"/models/{name}/revise", {"horizon": 12}, 202))
    refusal = server.call("PUT", f"/models/{name}/live", 409, json={"version": 2})
    assert "'relapse' within 12 months" in refusal["detail"]


def test_a_card_is_in_the_form_that_epic_takes(server, model, templates):
    (card,), (other,) = (cards(server, model, templates, r) for r in (chart(), [person(age=35)]))
    assert card["source"]["topic"] == other["source"]["topic"]
    assert card["source"]["topic"]["code"].isalnum()
    assert card["selectionBehavior"] == "any"
    assert all(reason["display"] for reason in card["overrideReasons"])
    ((action,),) = (suggestion["actions"] for suggestion in card["suggestions"])
    assert (action["type"], action["resource"]["resourceType"]) == ("create", "RiskAssessment")
    assert "null" not in json.dumps(card)


def test_a_record_with_too_many_blanks_gets_a_range_and_no_bare_risk(server, model):
    templates = set_hook(server, model, AGE_ONLY)["prefetch"]
    interval = server.predict(model, {"age": 71})["risk_interval"]
    found = server.post(f"/models/{model}/risk-assessment", bundle(person()))
    (prediction,) = found["prediction"]
    assert (found["status"], prediction.keys()) == ("preliminary", {"outcome", "probabilityRange"})
    assert prediction["probabilityRange"]["low"]["value"] == 100 * interval["low"]
    (card,) = cards(server, model, templates, [person()])
    assert (card["indicator"], "could be" in card["summary"]) == ("info", True)
    server.call("DELETE", f"/models/{model}/hook", 204)


def test_an_implausible_result_gives_no_risk_and_a_preliminary_one_no_final_risk(
    server, model, templates
):
    path, wild = f"/models/{model}/risk-assessment", [person(), observation(9876.5)]
    refusal = json.dumps(server.post(path, bundle(*wild), 422))
    assert "implausible_value" in refusal
    assert "9876" not in refusal
    (card,) = cards(server, model, templates, wild)
    assert "no risk can be given" in card["summary"]
    assert "suggestions" not in card
    early = bundle(person(), observation(status="preliminary"))
    assert server.post(path, early)["status"] == "preliminary"


def test_a_change_to_a_hook_that_changed_since_it_was_read_is_refused(server, model, templates):
    path = f"/models/{model}/hook"
    read = {"If-Match": server.http.get(path).headers["ETag"]}
    server.call("PUT", path, json=HOOK | {"title": "First"}, headers=read)
    for method, headers in (("PUT", read), ("DELETE", read), ("PUT", {"If-None-Match": "*"})):
        body = HOOK | {"title": "Second"} if method == "PUT" else None
        assert server.call(method, path, 412, json=body, headers=headers)["code"] == "hook_changed"
    found = server.get(path)
    assert found["title"] == "First"
    server.call("DELETE", path, 204, headers={"If-Match": f"W/{found['etag']}"})
    events = server.get(f"/models/{model}/history")["items"][:3]
    assert [event["action"] for event in events] == ["hook_removed", "hook_saved", "hook_saved"]


def test_an_icd_code_is_refused_as_snomed(server, model):
    ward = HOOK["columns"]["ward"] | {"codes": ["http://snomed.info/sct|I10"]}
    refusal = set_hook(server, model, HOOK | {"columns": {"ward": ward}}, 422)
    assert "I10 is no SNOMED CT code" in refusal["detail"]


def test_an_absent_prefetch_key_is_a_412_and_a_null_one_is_no_data(server, model, templates):
    asked = call(templates, [person(), observation()])
    (card,) = server.post(f"/cds-services/{model}", asked)["cards"]
    assert "| pressure | missing |" in card["detail"]
    assert "| ward | medical |" in card["detail"]
    key = next(key for key in templates if key.startswith("ward"))
    failed = {"resourceType": "OperationOutcome", "issue": []}
    others = {name: found for name, found in asked["prefetch"].items() if name != key}
    for prefetch in (others, others | {key: failed}, None):
        refusal = server.post(f"/cds-services/{model}", asked | {"prefetch": prefetch}, 412)
        assert key in refusal["detail"]


def test_a_call_about_another_patient_than_its_prefetch_is_refused(server, model, templates):
    asked = call(templates, chart()) | {"context": {"patientId": "p2"}}
    assert server.post(f"/cds-services/{model}", asked, 422)["code"] == "mixed_patients"


def test_a_hook_can_ask_for_cards_only_above_the_threshold(server, model, templates):
    set_hook(server, model, HOOK | {"only_above_threshold": True})
    assert len(cards(server, model, templates, chart())) == 1
    assert cards(server, model, templates, [person(age=35), observation(0.7)]) == []


def test_a_record_with_no_values_gets_a_card_that_says_so_and_is_counted(server, model, templates):
    before = metric(server, "records_without_risk_total", model=model)
    (card,) = cards(server, model, set_hook(server, model, AGE_ONLY)["prefetch"], [])
    assert card["summary"] == "Age: no risk can be given from this record"
    assert metric(server, "records_without_risk_total", model=model) == before + 1


def test_a_draft_is_previewed_without_being_set(server, robust_model):
    record = bundle(person(), observation(168, unit="umol/L"))
    found = server.post(f"/models/{robust_model}/hook/preview", {"record": record, "hook": HOOK})
    patient = {value["column"]: value["value"] for value in found["values"]}
    assert patient == PATIENT | {"creatinine": None, "pressure": None, "ward": "medical"}
    assert found["prediction"] == server.predict(robust_model, patient)
    assert [warning["code"] for warning in found["warnings"]] == ["unknown_unit"]
    assert "its unit is umol/L" in found["card"]["detail"]
    server.get(f"/models/{robust_model}/hook", 404)


def test_a_hook_that_does_not_fit_is_refused_and_the_old_one_stays(server, model, templates):
    wrong = {"agee": {"source": "age"}, "sex": {"source": "gender", "levels": {"male": "M"}}}
    refusal = set_hook(server, model, HOOK | {"columns": wrong}, 422)
    assert [error["field"] for error in refusal["errors"]] == ["columns.agee", "columns.sex"]
    assert server.get(f"/models/{model}/hook")["prefetch"] == templates


@pytest.mark.slow
def test_no_route_makes_a_version_live_that_the_hook_does_not_fit(server):
    table = cohort(60)
    name = server.train(server.upload(table), "/robust-train", id_column="mrn")
    set_hook(server, name)

    def train(rows, **more):
        order = {"name": name, "id_column": "mrn", "promote": True} | more
        return server.finish(server.submit(server.upload(rows), "/robust-train", **order))

    def promote(version, status=200):
        return server.call("PUT", f"/models/{name}/live", status, json={"version": version})

    assert train(table)["warnings"] == []
    assert server.get(f"/models/{name}/hook")["model"]["version"] == 2
    job = train(table.drop(columns="pressure"))
    assert (job["error"], job["warnings"][0]["code"]) == (None, "hook_mismatch")
    assert "'pressure'" in promote(3, 409)["detail"]
    assert server.get(f"/models/{name}")["live_version"] == 2

    set_hook(server, name, AGE_ONLY, version=3)
    assert server.get(f"/models/{name}/hook")["title"] == "Kidney risk"
    promote(3)
    assert server.get(f"/models/{name}/hook")["title"] == "Age"
    promote(2)
    assert server.get(f"/models/{name}/hook")["title"] == "Kidney risk"

    train(table, positive_label="well")
    assert "gives the risk that outcome is 'well'" in promote(4, 409)["detail"]

    server.call("DELETE", f"/models/{name}", 204)
    train(table)
    server.get(f"/models/{name}/hook", 404)


def test_feedback_counts_only_for_this_services_cards(server, model, robust_model, templates):
    (card,) = cards(server, model, templates, chart())
    done = {"outcome": "overridden", "outcomeTimestamp": "2026-01-05T10:00:00Z"}
    sent = {"feedback": [done | {"card": id} for id in (card["uuid"], str(uuid.uuid4()), "x")]}
    assert server.post(f"/cds-services/{model}/feedback", sent) == {"counted": 1, "unknown": 2}
    assert server.post(f"/cds-services/{robust_model}/feedback", sent)["counted"] == 0


def test_every_transport_but_the_preview_writes_the_ledger_and_feedback_reaches_the_monitor(keyed):
    name = keyed.train(keyed.upload(cohort(60)), "/robust-train", id_column="mrn")
    keyed.call("PUT", f"/models/{name}/ledger", json={"keep_days": 1})
    resources = [person(), observation(unit="umol/L")]
    asked = call(set_hook(keyed, name)["prefetch"], resources)
    asked["context"]["encounterId"] = "by-card"
    (card,) = keyed.post(f"/cds-services/{name}", asked)["cards"]
    keyed.post(f"/models/{name}/risk-assessment", bundle(*resources))
    keyed.post(f"/models/{name}/risk-assessment", bundle(*resources, identifier={"value": "named"}))
    keyed.post(f"/models/{name}/hook/preview", {"record": bundle(*resources)})
    tensors = [("age", "FP64", 70), ("reference", "BYTES", "by-tensor")]
    inputs = [{"name": n, "datatype": kind, "shape": [1], "data": [v]} for n, kind, v in tensors]
    keyed.post(f"/v2/models/{name}/infer", {"inputs": inputs})
    for reference in ("by-card", "Encounter/by-card", "p1", "Patient/p1", "named", "by-tensor"):
        (entry,) = keyed.post(f"/models/{name}/ledger/lookup", {"reference": reference})["entries"]
        assert entry["key"] == "steward"
        assert ("unknown_unit" in entry["warnings"]) == (reference != "by-tensor")

    done = {"card": card["uuid"], "outcome": "accepted", "outcomeTimestamp": days_ago(0)}
    keyed.post(f"/cds-services/{name}/feedback", {"feedback": [done, done]})
    monitor = keyed.get(f"/models/{name}/monitor")
    assert (monitor["predictions"], monitor["cards"]) == (4, {"accepted": 1, "overridden": 0})
    keyed.call("DELETE", f"/models/{name}", 204)


def test_a_predict_key_may_call_but_not_change_a_hook(keyed):
    asked = call(set_hook(keyed, "heart")["prefetch"], chart())
    requests = [
        ("GET", "/cds-services", None, 200),
        ("POST", "/cds-services/heart", asked, 200),
        ("POST", "/cds-services/heart/feedback", {"feedback": []}, 200),
        ("POST", "/models/heart/risk-assessment", bundle(*chart()), 200),
        ("GET", "/v2/models/heart", None, 200),
        ("PUT", "/models/heart/hook", HOOK, 403),
        ("DELETE", "/models/heart/hook", None, 403),
    ]
    with keyed.client(PREDICT_KEY) as ward, keyed.client() as stranger:
        for method, path, body, status in requests:
            assert ward.request(method, path, json=body).status_code == status, path
            assert stranger.request(method, path, json=body).status_code == 401, path
        refusal = stranger.post("/models/heart/risk-assessment").json()
    assert refusal["issue"][0]["code"] == "login"
    keyed.call("DELETE", "/models/heart/hook", 204)


def test_a_long_record_is_taken_and_no_value_of_it_reaches_the_log(server, model, templates):
    others = [observation(987.654, code=f"{n}-0", id=f"x{n}") for n in range(10_000, 19_000)]
    record = bundle(*chart(), *others)
    assert len(json.dumps(record)) > 2 * 2**20
    assert len(server.post(f"/models/{model}/risk-assessment", record)["basis"]) == 4
    broken = bundle(person(), observation("private-words"))
    refusal = server.post(f"/models/{model}/risk-assessment", broken, 422)
    assert "entry.1.resource.valueQuantity.value" in refusal["issue"][0]["diagnostics"]
    assert "private-words" not in json.dumps(refusal) + server.log_file.read_text()
