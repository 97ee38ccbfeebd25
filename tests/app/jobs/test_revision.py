import io
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from refclass import load
from tests.cohort import PATIENT, as_patients, cohort
from tests.compatibility.record import FOLDERS
from tests.harness import Server


def elsewhere(rows=700):
    """A site at which the outcome is rarer, and the columns say half as much."""
    table, rng = cohort(rows, seed=7), np.random.default_rng(1)
    score = (table["age"] - 62) / 6 + (table["creatinine"] - 1.2) * 4
    return table.assign(outcome=np.where(rng.random(rows) < expit(score / 2 - 1), "sick", "well"))


def revise(server, name, status="succeeded", **order):
    job = server.finish(server.post(f"/models/{name}/revise", order, 202), status)
    return server.get(job["result_url"]) if job["result_url"] else job["error"]


def risks_of(server, model, table):
    question = {"model": model["name"], "version": model["version"]}
    asked = question | {"patients": as_patients(table.drop(columns="outcome"))}
    return np.array([one["risk"] for one in server.post("/predict/batch", asked)["predictions"]])


def scores_of(server, model, table, **order):
    order |= {"dataset_id": server.upload(table), "version": model["version"]}
    job = server.finish(server.post(f"/models/{model['name']}/score", order, 202))
    return pd.read_csv(io.StringIO(server.get(job["result_url"])))


@pytest.fixture(scope="module", params=["/train", "/robust-train"])
def name(request, server):
    """A model whose training table is gone."""
    dataset = server.upload(cohort())
    name = server.train(dataset, request.param, id_column="mrn")
    server.call("DELETE", f"/datasets/{dataset}")
    return name


@pytest.fixture(scope="module")
def recalibrated(server, name):
    local = server.upload(elsewhere())
    revised = revise(server, name, dataset_id=local, version=1)
    server.call("DELETE", f"/datasets/{local}")
    return revised


def test_a_new_threshold_keeps_the_risks_and_gets_the_card_that_training_would_give(
    server, dataset, name
):
    revised = revise(server, name, decision_threshold=0.2)
    route = "/train" if revised["kind"] == "personalized" else "/robust-train"
    trained = server.get(f"/models/{server.train(dataset, route, decision_threshold=0.2)}")
    for figure in ("sensitivity", "specificity", "error"):
        assert revised["card"]["performance"][figure] == trained["card"]["performance"][figure]
    before, after = (server.predict(name, PATIENT, version=v) for v in (1, revised["version"]))
    assert after["risk"] == pytest.approx(before["risk"])
    assert (after["decision_threshold"], revised["live_version"]) == (0.2, 1)
    assert "held-out rows" in revised["card"]["revision"]["measured_on"]


def test_a_sensitivity_is_met_on_the_held_out_rows(server, name):
    card = revise(server, name, min_sensitivity=0.95)["card"]
    assert 0.95 <= card["performance"]["sensitivity"]["estimate"] < 0.98
    assert "no independent test" in card["notes"][-1]


def test_recalibration_finds_the_sites_rate_and_slope(server, recalibrated):
    table, card = elsewhere(), recalibrated["card"]
    risks = scores_of(server, recalibrated, table, explain=False)["risk"]
    assert risks.mean() == pytest.approx((table["outcome"] == "sick").mean(), abs=1e-4)
    assert card["revision"]["slope"] == pytest.approx(0.5, abs=0.15)
    assert card["performance"]["rows"] == 700
    assert "700 rows of the local table" in card["notes"][0]
    assert card["baselines"][0]["name"] == "before_recalibration"


def test_a_revision_says_that_the_local_auc_is_worse(recalibrated):
    assert [one["code"] for one in recalibrated["card"]["warnings"]] == ["worse_than_card"]


def test_a_table_that_only_sets_the_threshold_shows_that_the_risks_are_off(server, name):
    order = {"dataset_id": server.upload(elsewhere(200)), "recalibrate": False}
    card = revise(server, name, decision_threshold=0.3, **order)["card"]
    assert "miscalibrated" in [one["code"] for one in card["warnings"]]


def test_a_group_is_warned_of_at_the_revised_threshold(server):
    table = cohort(400).assign(site=["east", "north", "south", "west"] * 100)
    table.loc[table["site"] == "west", "age"] -= 15
    name = server.train(server.upload(table), "/robust-train", id_column="mrn", validate_by="site")

    def said(model):
        warnings = model["card"]["warnings"]
        return " ".join(one["message"] for one in warnings if one["code"] == "worse_in_group")

    trained = said(server.get(f"/models/{name}"))
    lenient = revise(server, name, decision_threshold=0.001)
    assert "The sensitivity is" in trained
    assert "The sensitivity is" not in said(lenient)
    assert "The risks are too low" in said(lenient)
    assert said(revise(server, name, version=2, decision_threshold=0.5)) == trained


def test_a_recalibrated_version_has_all_its_parts(server, recalibrated):
    name, version = recalibrated["name"], recalibrated["version"]
    slope = recalibrated["card"]["revision"]["slope"]
    old, new = (server.get(f"/models/{name}/curves", version=v)["curves"][0] for v in (1, version))
    assert new["importance"] == pytest.approx(slope * old["importance"])
    assert server.get(f"/models/{name}/findings", version=version)["looked_for"]
    assert "Before recalibration" in server.get(f"/models/{name}/report", version=version)
    answer = server.predict(name, PATIENT, version=version)
    if rule := recalibrated["rule"]:
        assert rule["threshold"] == pytest.approx(answer["rule"]["threshold"])
    else:
        question = {"model": name, "version": version, "patient": PATIENT}
        assert server.post("/predict/picture", question)["rule"] == answer["rule"]
    jobs = server.get("/jobs", limit=500)["items"]
    (job,) = (one for one in jobs if (one["kind"], one["model"]) == ("revise", answer["model"]))
    folder = server.data_dir / "versions" / f"{job['id']}-1"
    assert load(folder).explain(PATIENT).risk == pytest.approx(answer["risk"])


def test_a_revision_of_a_revision_keeps_the_line_and_the_local_rows(server, recalibrated):
    again = revise(
        server, recalibrated["name"], version=recalibrated["version"], min_sensitivity=0.9
    )
    cases = elsewhere().query("outcome == 'sick'")
    caught = np.mean(scores_of(server, again, cases, explain=False)["prediction"] == "sick")
    assert again["card"]["performance"]["sensitivity"]["estimate"] == pytest.approx(caught)
    assert caught >= 0.9
    assert again["card"]["revision"]["slope"] == recalibrated["card"]["revision"]["slope"]


def test_the_table_of_a_recalibration_is_no_independent_test(server, recalibrated):
    asked = {"dataset_id": server.upload(elsewhere()), "version": recalibrated["version"]}
    job = server.finish(server.post(f"/models/{recalibrated['name']}/evaluate", asked, 202))
    assert "training_data" in [one["code"] for one in server.get(job["result_url"])["warnings"]]


def test_that_table_still_tests_the_version_that_it_is_compared_with(server, recalibrated):
    asked = {"dataset_id": server.upload(elsewhere()), "compare_with": recalibrated["version"]}
    job = server.finish(server.post(f"/models/{recalibrated['name']}/evaluate", asked, 202))
    assert server.get(job["result_url"])["warnings"][-1]["code"] == "compared_on_training_data"
    assert "On other data its AUC was" in server.get(f"/models/{recalibrated['name']}/report")


def test_every_score_names_the_model_and_version(server, recalibrated):
    name, version = recalibrated["name"], recalibrated["version"]
    table = cohort(20).astype({"age": object})
    table.loc[3, "age"] = "old"
    scores = scores_of(server, recalibrated, table)
    assert list(zip(scores["model"], scores["version"], strict=True)) == [(name, version)] * 20


@pytest.mark.parametrize(
    ("order", "status", "said"),
    [
        ({}, 422, "change nothing"),
        ({"decision_threshold": 0.2, "min_sensitivity": 0.9}, 422, "not both"),
        ({"decision_threshold": 1}, 422, "less than 1"),
        ({"decision_threshold": 0.2, "version": 99}, 404, "no version 99"),
        ({"dataset_id": "gone"}, 404, "no dataset"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused_at_once(server, model, order, status, said):
    assert said in server.post(f"/models/{model}/revise", order, status)["detail"]


def test_a_table_with_too_few_outcomes_adds_no_version(server, model):
    error = revise(server, model, "failed", dataset_id=server.upload(elsewhere(20)))
    assert error["code"] == "too_few_outcomes"
    assert len(server.get(f"/models/{model}")["versions"]) == 1


def test_every_version_of_format_1_is_revised_and_reported(tmp_path):
    shutil.copytree(FOLDERS / "format-1" / "data", tmp_path / "data")
    with closing(sqlite3.connect(tmp_path / "data/refclass.sqlite3")) as database, database:
        database.execute("DELETE FROM jobs WHERE name = 'unfinished'")  # a training to wait behind
    with Server(tmp_path) as server:
        table = elsewhere(90).groupby("outcome").head(12)
        local, models = server.upload(table), server.get("/models")["items"]
        history = server.get("/models/ward/history")["items"]
        assert [(one["action"], one["version"], one["by"]) for one in history[-2:]] == [
            ("trained", 2, None),
            ("trained", 1, None),
        ]
        for name, version in (
            (one["name"], v["version"]) for one in models for v in one["versions"]
        ):
            assert "Sample size" in server.get(f"/models/{name}/report", version=version)
            revised = revise(server, name, version=version, dataset_id=local, min_sensitivity=0.8)
            flagged = risks_of(server, revised, table) >= revised["decision_threshold"]
            codes = [warning["code"] for warning in revised["card"]["warnings"]]
            is_short = flagged[table["outcome"] == "sick"].mean() < 0.8
            assert is_short == ("sensitivity_not_assured" in codes)
            assert not is_short or revised["options"]["method"] == "paper"
            error = np.mean(flagged != (table["outcome"] == "sick"))
            assert revised["card"]["performance"]["error"]["estimate"] == pytest.approx(error)
            assert "Decision curve" in server.get(
                f"/models/{name}/report", version=revised["version"]
            )

        asked = {"version": 1, "min_sensitivity": 0.9}
        assert server.post("/models/ward/revise", asked, 422)["code"] == "no_held_out_risks"
        moved = revise(server, "ward", version=1, decision_threshold=0.2)
        assert moved["card"]["performance"]["sensitivity"] is None
        assert moved["card"]["warnings"][-1]["code"] == "threshold_not_measured"
        report = server.get("/models/ward/report", version=moved["version"])
        assert "Not measured at this threshold." in report
        assert "Not audited." in report
        assert "The cohort, by outcome" in report
        assert (
            server.predict("ward", PATIENT, version=moved["version"])["decision_threshold"] == 0.2
        )
