import re
import shutil

import numpy as np
import pytest
from lifelines import KaplanMeierFitter
from sklearn.metrics import roc_auc_score

from tests.app.monitoring.wards import (
    BY_TWO_YEARS,
    admit,
    alerts,
    followed,
    report_outcomes,
    watched,
)
from tests.cohort import PATIENT, cohort
from tests.harness import ROOT, Server, program, run
from tests.scrapes import metric


@pytest.fixture
def name(server, dataset):
    return watched(server, dataset)


def test_the_figures_are_those_of_the_answers_and_their_outcomes(server, name):
    table = cohort(300, seed=7)
    risks = np.array([answer["risk"] for answer in admit(server, name, table)])
    known, sick = table[:200], (table["outcome"] == "sick")[:200]
    report_outcomes(server, name, known.assign(outcome="well"))
    twice = [*range(200), 0, 1]
    assert report_outcomes(server, name, known.iloc[twice])["matched"] == 200
    assert report_outcomes(server, name, cohort(5, seed=8))["unmatched"] == 5

    found = server.get(f"/models/{name}/monitor", period="month")
    assert (found["predictions"], found["with_outcome"], found["alerts"]) == (300, 200, [])
    assert found["positive_share"]["estimate"] == pytest.approx((risks >= 0.5).mean())
    assert found["observed"]["estimate"] == pytest.approx(sick.mean())
    assert found["expected"] == pytest.approx(risks[:200].mean())
    assert found["performance"]["auc"]["estimate"] == pytest.approx(
        roc_auc_score(sick, risks[:200])
    )
    (month,) = found["periods"]
    assert month.pop("start").endswith("-01")
    assert month == {field: found[field] for field in month}


@pytest.mark.parametrize(
    ("route", "options"), [("/train", {}), ("/robust-train", {"method": "paper"})]
)
def test_another_unit_is_named_first_and_is_a_metric_until_it_is_mended(
    server, dataset, route, options
):
    name = watched(server, dataset, route, **options)
    admit(server, name, cohort(200, seed=7))
    series = {"model": name, "code": "unit_change"}
    assert metric(server, "alerts", **series, feature="") == 0
    wrong = cohort(60, seed=8).assign(creatinine=lambda table: table["creatinine"] * 3, sex=None)
    admit(server, name, wrong)
    assert alerts(server, name)[:2] == [("unit_change", "creatinine"), ("more_blanks", "sex")]
    assert metric(server, "alerts", **series, feature="creatinine") == 1

    admit(server, name, cohort(300, seed=9))
    assert alerts(server, name) == []
    assert 'feature="creatinine"' not in "".join(
        line for line in server.get("/metrics").splitlines() if name in line
    )


def test_lost_outcomes_point_to_revise_and_a_new_version_starts_afresh(server, dataset, name):
    table = cohort(400, seed=7)
    admit(server, name, table)
    report_outcomes(server, name, table.assign(outcome=["well", None] * 200).fillna(table))
    found = {one["code"]: one for one in server.get(f"/models/{name}/monitor")["alerts"]}
    assert "POST /models/{name}/revise" in found["calibration"]["message"]
    assert "too high" in found["calibration"]["message"]

    server.train(dataset, "/robust-train", name=name, promote=True)
    assert alerts(server, name) == []
    assert server.get(f"/models/{name}/monitor", version=1)["with_outcome"] == 400


def test_outcomes_for_the_cases_alone_say_nothing_of_calibration(server, name):
    table = cohort(400, seed=7)
    admit(server, name, table)
    report_outcomes(server, name, table[table["outcome"] == "sick"])
    found = server.get(f"/models/{name}/monitor")
    assert found["alerts"] == found["periods"][-1]["alerts"] == []
    assert not found["outcomes_complete"]
    assert any(note.startswith("Calibration cannot be judged") for note in found["notes"])

    report_outcomes(server, name, table[:200])
    found = server.get(f"/models/{name}/monitor")
    assert (found["alerts"], found["outcomes_complete"]) == ([], True)
    rate = (table["outcome"][:200] == "sick").mean()
    assert found["observed"]["estimate"] == pytest.approx(rate, abs=0.03)


def test_a_reference_with_both_outcomes_refuses_them_all(server, name):
    server.predict(name, PATIENT, reference=7)
    text, path = b"reference,label\n7,sick\n8,well\n7.0,well\n", f"/models/{name}/outcomes"
    refusal = server.call("POST", f"{path}/file", 422, files={"file": ("outcomes.csv", text)})
    assert refusal["code"] == "conflicting_outcomes"
    assert refusal["detail"].startswith("Line 4: This reference has another outcome on line 2.")
    both = [{"reference": 7, "label": label} for label in ("sick", "Sick", "well")]
    errors = server.post(path, {"outcomes": both}, 422)["errors"]
    assert [error["field"] for error in errors] == ["outcomes.2.reference"]
    aliased = [both[0], {"reference": "Encounter/7", "label": "well"}]
    for outcomes in (aliased, aliased[::-1]):
        assert server.post(path, {"outcomes": outcomes}, 422)["code"] == "conflicting_outcomes"
    timed = {"outcomes": [both[0] | {"time": 3}]}
    assert server.post(path, timed, 422)["errors"][0]["field"] == "outcomes.0.time"
    assert server.get(f"/models/{name}/monitor")["with_outcome"] == 0


@pytest.mark.parametrize(("label", "status"), [("sick", 200), ("gone", 422)])
def test_a_file_of_outcomes_is_not_kept(server, name, label, status):
    server.predict(name, PATIENT, reference="visit-5150")
    file = ("outcomes.csv", f"visit;label\nvisit-5150;{label}\n".encode())
    form = {"files": {"file": file}, "data": {"reference_column": "visit"}}
    server.call("POST", f"/models/{name}/outcomes/file", status, **form)
    assert server.get(f"/models/{name}/monitor")["with_outcome"] == (status == 200)
    kept = server.data_dir.glob("datasets/*/original")
    assert not any(b"visit-5150" in original.read_bytes() for original in kept)


def test_with_a_horizon_the_observed_risk_is_kaplan_meiers(server):
    name = watched(server, server.upload(followed(400, seed=0)), "/train", **BY_TWO_YEARS)
    table, path = followed(300, seed=1), f"/models/{name}/outcomes"
    admit(server, name, table.drop(columns="years"))
    assert report_outcomes(server, name, table, 422)["errors"][0]["field"] == "outcomes.0.time"
    early = [{"reference": mrn, "label": "well", "time": 0.5} for mrn in table["mrn"]]
    server.post(path, {"outcomes": early})
    found = server.get(f"/models/{name}/monitor")
    assert (found["observed"], found["alerts"], found["horizon"]) == (None, [], 2)
    assert any("until more patients reach the horizon" in note for note in found["notes"])
    assert "deletes its answers before they reach the horizon" in found["notes"][0]

    in_months = {"dataset_id": server.upload(table.assign(months=12 * table["years"]))}
    assert server.post(path, in_months | {"time_column": "months"})["matched"] == 300
    found = server.get(f"/models/{name}/monitor")
    risk = 1 - KaplanMeierFitter().fit(table["years"], table["outcome"] == "sick").predict(2)
    assert (found["observed"]["estimate"], found["alerts"]) == (pytest.approx(risk), [])
    assert found["performance"]["follow_up"]["c_index"]["low"] > 0.5

    later = table["years"].where(table["outcome"] == "well", 4 * table["years"])
    server.post(path, {"dataset_id": server.upload(table.assign(years=later))})
    assert ("calibration", None) in alerts(server, name)

    in_days = BY_TWO_YEARS | {"horizon": 730, "time_unit": "days", "id_column": "mrn"}
    server.train(server.upload(table), name=name, promote=True, **in_days)
    assert server.post(path, {"outcomes": early})["matched"] == 0


def test_a_chart_that_is_opened_again_and_again_is_one_patient_until_its_values_change(
    server, name
):
    table = cohort(60, seed=7)
    risks = np.array([answer["risk"] for answer in admit(server, name, table)])
    for _ in range(2):
        admit(server, name, table.iloc[[risks.argmax()] * 60])
    found = server.get(f"/models/{name}/monitor")
    assert (found["predictions"], found["alerts"]) == (180, [])
    assert found["positive_share"]["estimate"] == pytest.approx((risks >= 0.5).mean())
    assert any("leave out 120 answers" in note for note in found["notes"])
    admit(server, name, table.assign(creatinine=3 * table["creatinine"]))
    assert alerts(server, name)[0] == ("unit_change", "creatinine")


def test_a_whole_number_is_one_reference_also_when_it_is_written_as_a_float(server, name):
    for reference in (17, 18.0, "1.50"):
        server.predict(name, PATIENT, reference=reference)
    text = b"reference,label\n17.0,sick\n18,well\n,well\n1.5,well\n"
    linked = server.post(f"/models/{name}/outcomes", {"dataset_id": server.upload(text)})
    assert linked == {"matched": 2, "unmatched": 1, "ambiguous": 0, "blank_rows": 1}


def test_outcomes_come_as_a_file_with_the_training_tables_column_names(server, name):
    for reference in ("007", "008", "009"):
        server.predict(name, PATIENT, reference=reference)
    path, text = f"/models/{name}/outcomes", "MRN;outcome\n007;SICK\n008;\n7;well\n009;well\n"
    linked = server.post(path, {"dataset_id": server.upload(text.encode())})
    assert linked == {"matched": 2, "unmatched": 1, "ambiguous": 0, "blank_rows": 1}

    other = {"dataset_id": server.upload(b"visit,state\n007,well\n008,gone\n")}
    assert server.post(path, other, 422)["errors"][0]["field"] == "reference_column"
    named = other | {"reference_column": "visit", "label_column": "state"}
    assert "Line 3: The label must be 'sick' or 'well'" in server.post(path, named, 422)["detail"]
    bad = {"outcomes": [{"reference": "007", "label": label} for label in ("well", "gone")]}
    assert server.post(path, bad, 422)["errors"][0]["field"] == "outcomes.1.label"
    null = server.post(path, {"outcomes": [{"reference": "007", "label": None}]}, 422)
    assert [error["field"] for error in null["errors"]] == ["outcomes.0.label"]
    assert server.get(f"/models/{name}/monitor")["observed"]["estimate"] == 0.5


def test_every_version_of_the_first_release_can_be_monitored(tmp_path):
    shutil.copytree(ROOT / "tests/compatibility/folders/format-1/data", tmp_path / "data")
    with Server(tmp_path) as server:
        for model in server.get("/models")["items"]:
            path = f"/models/{model['name']}"
            server.call("PUT", f"{path}/ledger", json={"keep_days": 30})
            for entry in model["versions"]:
                version = {"version": entry["version"]}
                columns = server.get(path, **version)["columns"]
                number = next(column for column in columns if column["type"] == "number")
                patients = [{number["name"]: number["low"] / 2}] * 30
                server.post(
                    "/predict/batch", {"model": model["name"], "patients": patients} | version
                )
                found = server.get(f"{path}/monitor", **version)
                named = [(alert["code"], alert["feature"]) for alert in found["alerts"]]
                assert ("unit_change", number["name"]) in named
                assert ("format 1" in found["notes"][-1]) == (entry["kind"] == "robust")


def test_prometheus_reads_the_rules_and_they_name_only_metrics_that_exist(server, name):
    run(program("promtool", package="prometheus"), "check", "rules", "deploy/alerts.yml", cwd=ROOT)
    scraped = set(re.findall(r"^refclass_\w+", server.get("/metrics"), re.MULTILINE))
    assert set(re.findall(r"refclass_\w+", (ROOT / "deploy/alerts.yml").read_text())) <= scraped
