import re
import shutil

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tests.app.monitoring.wards import admit, alerts, report_outcomes, watched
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
    wrong = cohort(60, seed=8).assign(creatinine=lambda table: table["creatinine"] * 88.4, sex=None)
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
    assert f"POST /models/{name}/revise" in found["calibration"]["message"]
    assert "too high" in found["calibration"]["message"]

    server.train(dataset, "/robust-train", name=name, promote=True)
    assert alerts(server, name) == []
    assert server.get(f"/models/{name}/monitor", version=1)["with_outcome"] == 400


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
    admit(server, name, table.assign(creatinine=88.4 * table["creatinine"]))
    assert alerts(server, name)[0] == ("unit_change", "creatinine")


def test_a_whole_number_is_one_reference_also_when_it_is_written_as_a_float(server, name):
    for reference in (17, 18.0, "1.50"):
        server.predict(name, PATIENT, reference=reference)
    text = b"reference,label\n17.0,sick\n18,well\n,well\n1.5,well\n"
    linked = server.post(f"/models/{name}/outcomes", {"dataset_id": server.upload(text)})
    assert linked == {"matched": 2, "unmatched": 1, "blank_rows": 1}


def test_outcomes_come_as_a_file_with_the_training_tables_column_names(server, name):
    for reference in ("007", "008", "009"):
        server.predict(name, PATIENT, reference=reference)
    path, text = f"/models/{name}/outcomes", "MRN;outcome\n007;SICK\n008;\n7;well\n009;well\n"
    linked = server.post(path, {"dataset_id": server.upload(text.encode())})
    assert linked == {"matched": 2, "unmatched": 1, "blank_rows": 1}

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
                patients = [{number["name"]: 88 * number["high"]}] * 30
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
