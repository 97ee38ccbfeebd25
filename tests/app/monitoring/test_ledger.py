import csv
import hashlib
import io
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from tests.app.monitoring.wards import admit, report_outcomes, watched
from tests.cohort import PATIENT, cohort
from tests.harness import PREDICT_KEY
from tests.scrapes import metric


@pytest.fixture
def name(server, dataset):
    return watched(server, dataset)


def exported(server, name):
    return list(csv.DictReader(io.StringIO(server.get(f"/models/{name}/ledger/entries"))))


def looked_up(server, name, reference):
    return server.post(f"/models/{name}/ledger/lookup", {"reference": reference})["entries"]


def test_nothing_is_kept_until_the_ledger_is_on_or_after_it_is_off(server, dataset):
    name = server.train(dataset, "/robust-train")
    ledger, monitor = f"/models/{name}/ledger", f"/models/{name}/monitor"
    plain = server.predict(name, PATIENT, reference="visit-1")
    assert server.get(ledger)["keep_days"] is None
    assert server.get(f"{ledger}/entries", 409)["code"] == "ledger_off"
    assert report_outcomes(server, name, cohort(3), 409)["code"] == "ledger_off"

    assert server.call("PUT", ledger, json={"keep_days": 7})["keep_days"] == 7
    assert server.predict(name, PATIENT, reference="visit-1") == plain
    server.call("PUT", ledger, json={"keep_days": 9})
    assert server.get(monitor)["predictions"] == 1

    server.call("DELETE", ledger, 204)
    assert server.get(f"/models/{name}/history")["items"][0]["action"] == "ledger_deleted"
    assert (server.get(monitor)["predictions"], server.get(monitor)["keep_days"]) == (0, None)
    server.call("PUT", ledger, json={"keep_days": 7})
    assert exported(server, name) == []


def test_an_entry_says_who_was_told_what_and_holds_no_value_or_reference(keyed):
    name = watched(keyed, keyed.upload(cohort()), "/train")
    patient = PATIENT | {"creatinine": 1.23456789, "ward": "roof-garden"}
    with keyed.client(PREDICT_KEY) as http:
        question = {"model": name, "patient": patient, "reference": "visit-4711"}
        answer = http.post("/predict", json=question).json()
    (entry,) = looked_up(keyed, name, " visit-4711")
    assert (datetime.now(UTC) - datetime.fromisoformat(entry.pop("time"))).total_seconds() < 600
    assert entry == {
        "key": "ward-7",
        "version": 1,
        "risk": answer["risk"],
        "prediction": answer["prediction"],
        "rule_columns": [term["feature"] for term in answer["rule"]["terms"]],
        "warnings": [warning["code"] for warning in answer["warnings"]],
        "outcome": None,
    }
    (row,) = exported(keyed, name)
    assert (float(row["risk"]), row["key"]) == (answer["risk"], "ward-7")
    assert "unseen_level" in row["warnings"]
    files = [keyed.log_file, *keyed.data_dir.glob("refclass.sqlite3*")]
    stored = b"".join(file.read_bytes() for file in files) + str(row).encode()
    plain_hash = hashlib.sha256(b"visit-4711").digest()[:16]
    for secret in (b"visit-4711", b"roof-garden", b"1.23456789", plain_hash):
        assert secret not in stored


def test_an_encounter_is_erased_with_its_outcome_and_no_other(server, name):
    for reference in (17, "17", "18", None):
        server.predict(name, PATIENT, reference=reference)
    server.post(f"/models/{name}/outcomes", {"outcomes": [{"reference": 17, "label": "Sick"}]})
    assert [entry["outcome"] for entry in looked_up(server, name, 17)] == ["sick", None]
    assert server.post(f"/models/{name}/ledger/erase", {"reference": "17"}) == {"erased": 2}
    assert looked_up(server, name, 17) == []
    assert len(exported(server, name)) == 2
    assert server.get(f"/models/{name}/monitor")["with_outcome"] == 0


def test_an_encounters_id_and_a_patients_are_kept_apart(server, name):
    for reference in ("Encounter/1", "Patient/1", "Encounter/2", "3"):
        server.predict(name, PATIENT, reference=reference)

    def linked(reference):
        sent = {"outcomes": [{"reference": reference, "label": "sick"}]}
        found = server.post(f"/models/{name}/outcomes", sent)
        return found["matched"], found["ambiguous"]

    assert (linked("1"), linked("Patient/2")) == ((0, 1), (0, 0))
    assert linked("Patient/1") == linked(2) == linked("Encounter/3") == (1, 0)
    assert [row["outcome"] for row in exported(server, name)] == ["", "sick", "sick", "sick"]
    erasure = server.post(f"/models/{name}/ledger/erase", {"reference": 1}, 409)
    assert erasure["code"] == "ambiguous_reference"


def test_a_request_that_a_proxy_sends_again_counts_once_and_hides_no_other(server, name):
    twins = {"model": name, "patients": [PATIENT] * 2}
    other = {"model": name, "patients": [PATIENT | {"age": 33}]}
    for body, delivery in ((twins, "a"), (twins, "a"), (twins, "b"), (other, "a")):
        server.call("POST", "/predict/batch", json=body, headers={"X-Delivery-ID": delivery})
    assert len(exported(server, name)) == server.get(f"/models/{name}/monitor")["predictions"] == 5


def test_a_batch_has_one_reference_for_each_patient(server, name):
    table = cohort(70, seed=3)
    answers = admit(server, name, table)
    assert [float(row["risk"]) for row in exported(server, name)] == [a["risk"] for a in answers]
    assert looked_up(server, name, table["mrn"][69])[0]["risk"] == answers[69]["risk"]
    uneven = {"model": name, "patients": [PATIENT] * 2, "references": ["one"]}
    assert server.post("/predict/batch", uneven, 422)["errors"][0]["field"] == "references"


def test_a_patient_is_answered_with_a_warning_while_the_ledger_cannot_be_written(server, name):
    assert metric(server, "ledger_failures_total", model=name) == 0
    with closing(sqlite3.connect(server.data_dir / "refclass.sqlite3")) as database:
        database.execute("BEGIN IMMEDIATE")
        warned = server.predict(name, PATIENT)
    assert warned["warnings"].pop()["code"] == "ledger_not_written"
    assert metric(server, "ledger_failures_total", model=name) == 1
    assert server.predict(name, PATIENT, reference="later") == warned
    assert len(looked_up(server, name, "later")) == 1


def test_a_deleted_model_takes_its_ledger_along(server, dataset, name):
    before = set(server.data_dir.glob("ledgers/*"))
    server.predict(name, PATIENT)
    server.call("DELETE", f"/models/{name}", 204)
    assert len(before - set(server.data_dir.glob("ledgers/*"))) == 1
    server.train(dataset, "/robust-train", name=name)
    assert server.get(f"/models/{name}/ledger")["keep_days"] is None
