import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

from tests.cohort import as_patients, cohort


def evaluate(server, model, dataset, **options):
    job = server.post(f"/models/{model}/evaluate", {"dataset_id": dataset, **options}, 202)
    return server.get(server.finish(job)["result_url"])


@pytest.mark.parametrize("which", ["model", "robust_model"])
def test_the_figures_are_those_of_the_models_own_answers(server, which, request):
    name, table = request.getfixturevalue(which), cohort(520, seed=5)
    batch = server.post("/predict/batch", {"model": name, "patients": as_patients(table)})
    risks = np.array([answer["risk"] for answer in batch["predictions"]])
    sick = (table["outcome"] == "sick").to_numpy()
    found = evaluate(server, name, server.upload(table), by="sex")
    assert [group["level"] for group in found["groups"]] == ["female", "male"]
    assert "logistic_regression" in [baseline["name"] for baseline in found["baselines"]]
    parts = [(group, table["sex"] == group["level"]) for group in found["groups"]]
    for part, rows in [(found, slice(None)), *parts]:
        figures, truth, risk = part["performance"], sick[rows], risks[rows]
        assert figures["rows"] == len(truth)
        assert figures["error"]["estimate"] == pytest.approx(np.mean((risk >= 0.5) != truth))
        assert figures["auc"]["estimate"] == pytest.approx(roc_auc_score(truth, risk))
        assert figures["brier"]["estimate"] == pytest.approx(brier_score_loss(truth, risk))


def test_rows_that_are_left_out_are_counted(server, model):
    table = cohort(50, seed=6).astype({"age": object}).rename(columns={"outcome": "status"})
    table.loc[[0, 1], "status"] = None
    table.loc[5, "age"] = "old"
    table.loc[9:15, "sex"] = None
    found = evaluate(server, model, server.upload(table), target="status", by="sex")
    sizes = {group["level"]: group["performance"]["rows"] for group in found["groups"]}
    assert found["performance"]["rows"] == sum(sizes.values()) == 47
    assert sizes["(missing)"] == 7
    assert [warning["code"] for warning in found["warnings"]] == [
        "bad_rows",
        "rows_without_outcome",
    ]


def test_an_evaluation_by_the_patient_is_refused(server, model, dataset):
    problem = server.post(f"/models/{model}/evaluate", {"dataset_id": dataset, "by": "mrn"}, 422)
    assert problem["code"] == "identifies_patients"


def test_the_training_file_is_flagged(server, model, dataset):
    assert evaluate(server, model, dataset)["warnings"][0]["code"] == "training_data"


def test_other_labels_than_the_models_are_refused_at_once(server, model):
    dataset = server.upload(cohort(30).replace({"outcome": {"sick": "ill"}}))
    problem = server.post(f"/models/{model}/evaluate", {"dataset_id": dataset}, 422)
    assert problem["code"] == "unknown_label"


def codes(evaluation):
    return [warning["code"] for warning in evaluation["warnings"]]


def test_more_patients_of_the_same_kind_earn_no_warning(server, model):
    found = evaluate(server, model, server.upload(cohort(400, seed=7), "later.csv"))
    assert (found["warnings"], found["differences"], found["filename"]) == ([], [], "later.csv")


@pytest.mark.parametrize("which", ["model", "robust_model"])
def test_a_fallen_auc_is_told_with_the_columns_that_differ_most(server, which, request):
    table = cohort(400, seed=7)
    table["age"] = table["age"].to_numpy()[::-1]
    table["pressure"] *= 3
    table.loc[:120, "creatinine"] = None
    found = evaluate(server, request.getfixturevalue(which), server.upload(table))
    assert "AUC" in found["warnings"][codes(found).index("worse_than_card")]["message"]
    pressure, creatinine = found["differences"]
    assert (pressure["feature"], creatinine["feature"]) == ("pressure", "creatinine")
    assert "another unit" in pressure["message"]
    assert creatinine["distance"] == pytest.approx(0.3, abs=0.05)


def test_writing_each_patient_four_times_narrows_no_interval(server, model):
    table = cohort(100, seed=8)
    once = evaluate(server, model, server.upload(table))["performance"]
    repeated = server.upload(table.loc[table.index.repeat(4)])
    found = evaluate(server, model, repeated, group_column="mrn")["performance"]
    assert (found["rows"], found["patients"]) == (400, 100)
    for name in ("auc", "error", "brier"):
        assert found[name] == pytest.approx(once[name], abs=0.005)


def test_two_versions_are_compared_on_the_rows_that_both_take(server, dataset):
    name = server.train(dataset, "/robust-train", features=["age", "creatinine"])
    options = {"features": ["pressure"], "columns": {"pressure": {"required": True}}}
    server.train(dataset, "/robust-train", name=name, **options)
    server.train(dataset, "/robust-train", name=name, positive_label="well")
    table = cohort(200, seed=9)
    later = server.upload(table)
    found = evaluate(server, name, later, compare_with=2)
    compared, alone = found["comparison"], evaluate(server, name, later, version=2)["performance"]
    assert codes(found) == ["rows_not_compared"]
    assert compared["performance"]["rows"] == table["pressure"].count() < 200
    assert compared["other"] == alone
    gap = compared["performance"]["auc"]["estimate"] - alone["auc"]["estimate"]
    assert 0 < compared["difference"]["auc"]["low"] < gap < compared["difference"]["auc"]["high"]
    for other, status, code in [
        (1, 422, "same_version"),
        (3, 422, "other_outcome"),
        (4, 404, "unknown_version"),
    ]:
        order = {"dataset_id": later, "compare_with": other}
        assert server.post(f"/models/{name}/evaluate", order, status)["code"] == code


def test_a_kept_evaluation_outlives_its_dataset_but_not_its_version(server, dataset):
    name, later = server.train(dataset, "/robust-train"), server.upload(cohort(40, seed=3))
    route = f"/models/{name}/evaluate"
    plain, kept, dropped = (
        server.finish(server.post(route, {"dataset_id": later, "keep": keep}, 202))
        for keep in (False, True, True)
    )

    def listed(**params):
        return [entry["job_id"] for entry in server.get(f"{route[:-1]}ions", **params)["items"]]

    assert listed() == [dropped["id"], kept["id"], plain["id"]]
    assert listed(limit=1, cursor=dropped["id"]) == [kept["id"]]
    server.call("DELETE", dropped["result_url"], 204)
    server.call("DELETE", f"/datasets/{later}")
    assert listed() == [kept["id"]]
    assert server.get(kept["result_url"])["performance"]["rows"] == 40
    server.call("DELETE", f"/models/{name}", 204)
    for job in (plain, kept, dropped):
        assert server.get(job["result_url"], 404)["code"] == "result_deleted"
        assert not list(server.data_dir.glob(f"results/{job['id']}*"))
