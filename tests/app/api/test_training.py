import csv
import io
import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from refclass import PersonalizedClassifier
from tests.cohort import PATIENT, as_patients, cohort


@pytest.mark.parametrize(
    ("route", "options", "field"),
    [
        ("/train", {"target": "outcom"}, "target"),
        ("/train", {"target": "ward"}, "target"),
        ("/train", {"positive_label": "ill"}, "positive_label"),
        ("/train", {"features": ["agee"]}, "features"),
        ("/train", {"name": "../up"}, "name"),
        ("/train", {"sparsity": 4}, "sparsity"),
        ("/train", {"sparsty": 1}, "sparsty"),
        ("/train", {"decision_threshold": 0.3, "min_sensitivity": 0.9}, None),
        ("/train", {"method": "paper", "list_rows": 300, "sparsity": 3}, "list_rows"),
        ("/train", {"max_noise_rate": 0.3}, "max_noise_rate"),
        ("/robust-train", {"max_noise_rate": 0}, "max_noise_rate"),
        ("/robust-train", {"max_noise_rate": 0.26}, "max_noise_rate"),
    ],
)
def test_a_bad_request_is_refused_before_a_job_is_queued(server, dataset, route, options, field):
    before = server.get("/jobs", limit=1)
    problem = server.post(route, server.order(dataset, **options), 422)
    assert field in (None, problem["errors"][0]["field"])
    assert server.get("/jobs", limit=1) == before


@pytest.mark.parametrize(
    ("table", "code"),
    [(cohort(10), "too_few_rows"), (cohort().assign(outcome="sick"), "target_not_binary")],
)
def test_a_table_that_cannot_be_learned_from_is_refused(server, table, code):
    assert server.post("/train", server.order(server.upload(table)), 422)["code"] == code


def test_an_unknown_dataset_is_a_404(server):
    assert server.post("/train", server.order("nothing"), 404)["code"] == "unknown_dataset"


def test_every_spelling_of_one_names_the_same_label(server):
    table = cohort(60).assign(outcome=lambda t: (t["outcome"] == "sick").astype(int))
    dataset = server.upload(table)
    for label in (1, 1.0, "1", "1.0", True):
        name = server.train(dataset, "/robust-train", positive_label=label, features=["age"])
        assert server.predict(name, PATIENT)["positive_label"] == "1"


@pytest.mark.parametrize("route", ["/train", "/robust-train"])
@pytest.mark.parametrize(
    "table",
    [
        cohort().assign(pressure=120, sex="female"),
        cohort(30).iloc[np.arange(300) % 30],
        cohort()[["age", "outcome"]],
        cohort().assign(outcome=lambda t: np.where(t["age"].rank() > 296, "sick", "well")),
    ],
    ids=["constant columns", "repeated rows", "one feature", "rare outcome"],
)
@pytest.mark.slow
def test_awkward_tables_train_and_answer_a_patient_at_the_mean(server, table, route):
    name = server.train(server.upload(table), route, exclude=list({"mrn"} & set(table)))
    assert 0 <= server.predict(name, table.mean(numeric_only=True).to_dict())["risk"] <= 1


def test_the_service_answers_as_the_estimator_does(server, model):
    table, new = cohort().drop(columns="mrn"), cohort(5, seed=3).drop(columns="mrn")
    learner = PersonalizedClassifier(positive_label="sick")
    learner.fit(table.drop(columns="outcome"), table["outcome"])
    for patient in as_patients(new.drop(columns="outcome")):
        assert server.predict(model, patient)["risk"] == pytest.approx(
            learner.explain(patient).risk, rel=1e-4
        )


def test_a_job_that_ends_says_where_its_version_is(server, dataset):
    job = server.finish(server.submit(dataset, decision_threshold=0.2, seed=7))
    assert (job["kind"], job["progress"], job["model"]["version"]) == ("train", 1, 1)
    version = server.get(job["result_url"])
    assert version["decision_threshold"] == version["options"]["decision_threshold"] == 0.2
    assert version["fingerprint"] == server.get(f"/datasets/{dataset}")["fingerprint"]
    assert [column["name"] for column in version["columns"]] == list(PATIENT)
    card = version["card"]
    assert card["seed"] == 7
    assert card["software"]["refclass"] == server.get("/openapi.json")["info"]["version"]
    baselines = {"logistic_regression", "best_sparse_rule", "points_chart"}
    assert {one["name"] for one in card["baselines"]} == baselines
    assert ("column_left_out", "mrn") in [(w["code"], w["feature"]) for w in card["warnings"]]


def test_a_fault_that_only_the_rows_show_fails_the_job_with_its_line(server, dataset):
    age = cohort()["age"]
    # The upload's summary knows only the lowest age, and that one is declared missing.
    declared = {"age": {"min": 50, "missing_values": [age.min()]}}
    job = server.finish(server.submit(dataset, columns=declared), "failed")
    line = 2 + int(age.between(age.min(), 50, inclusive="neither").argmax())
    assert job["error"]["code"] == "outside_limits"
    assert f"Line {line}," in job["error"]["message"]
    assert server.get(f"/models/{job['model']['name']}", 404)["code"] == "unknown_model"


def test_row_weights_point_to_a_wild_row_by_its_place_and_identifier(server):
    table = cohort()
    table.loc[3, "outcome"] = None
    table.loc[40, ["mrn", "creatinine"]] = ["=HYPERLINK(1)", 400]
    name = server.train(server.upload(table), "/robust-train", id_column="mrn", report_by="ward")
    rows = list(csv.DictReader(io.StringIO(server.get(f"/models/{name}/row-weights"))))
    assert [int(row["row"]) for row in rows] == [row for row in range(300) if row != 3]
    wild = next(row for row in rows if row["row"] == "40")
    assert (wild["id"], wild["line"]) == ("'=HYPERLINK(1)", "42")
    assert float(wild["suspicion"]) == max(float(row["suspicion"]) for row in rows)
    assert wild["reason"].startswith("cell blanked: In some rows, creatinine")
    assert "surgical" in str(server.get(f"/models/{name}")["card"]["screening"])


def test_every_model_has_row_weights(server, model, robust_model):
    for name in model, robust_model:
        assert server.get(f"/models/{name}/row-weights").startswith("row,id,weight,suspicion,")


def test_only_a_personalized_model_has_subgroups(server, model, robust_model):
    assert server.get(f"/models/{model}/subgroups")["subgroups"][0]["rule"]["terms"]
    assert server.get(f"/models/{robust_model}/subgroups", 404)["code"] == "no_subgroups"


def test_retries_with_one_idempotency_key_make_one_job(server, dataset):
    order = server.order(dataset)
    key = {"Idempotency-Key": order["name"]}
    with ThreadPoolExecutor(8) as threads:
        jobs = list(threads.map(lambda _: server.post("/train", order, 202, headers=key), range(8)))
    server.finish(jobs[0])
    jobs.append(server.post("/train", order, 202, headers=key))
    assert len({job["id"] for job in jobs}) == 1
    assert len(server.get(f"/models/{order['name']}")["versions"]) == 1
    other = server.post("/train", order | {"sparsity": 1}, 422, headers=key)
    assert other["code"] == "idempotency_key_reused"


def test_a_retry_finds_the_job_that_the_first_release_accepted(server, dataset):
    order = server.order(dataset, columns={"age": {"unit": "years"}})
    key = {"Idempotency-Key": order["name"]}
    job = server.finish(server.post("/train", order, 202, headers=key))
    age = dict.fromkeys(["type", "label", "min", "max"])
    age |= {"unit": "years", "required": False, "missing_values": []}
    unset = "features id_column group_column report_by decision_threshold class_terms "
    unset += "min_sensitivity max_noise_rate list_rows steps step_size"
    as_stored_then = order | dict.fromkeys(unset.split()) | {"columns": {"age": age}}
    as_stored_then |= {"exclude": [], "method": "tuned", "seed": 0, "promote": False, "sparsity": 2}
    with closing(sqlite3.connect(server.data_dir / "refclass.sqlite3")) as database, database:
        change = "UPDATE jobs SET request = ? WHERE id = ?"
        database.execute(change, (json.dumps(as_stored_then), job["id"]))
    assert server.post("/train", order, 202, headers=key)["id"] == job["id"]
