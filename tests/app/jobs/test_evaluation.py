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
    table.loc[9, "mrn"] = None
    found = evaluate(server, model, server.upload(table), target="status", by="mrn")
    assert found["performance"]["rows"] == len(found["groups"]) == 47
    assert found["groups"][-1]["level"] == "(missing)"
    assert [warning["code"] for warning in found["warnings"]] == [
        "bad_rows",
        "rows_without_outcome",
    ]


def test_the_training_file_is_flagged(server, model, dataset):
    assert evaluate(server, model, dataset)["warnings"][0]["code"] == "training_data"


def test_other_labels_than_the_models_are_refused_at_once(server, model):
    dataset = server.upload(cohort(30).replace({"outcome": {"sick": "ill"}}))
    problem = server.post(f"/models/{model}/evaluate", {"dataset_id": dataset}, 422)
    assert problem["code"] == "unknown_label"
