import json
import re

import numpy as np
import pytest

from tests.cohort import PATIENT, as_patients, cohort

JSON = {"Content-Type": "application/json"}


def holds(halfspace, table):
    """Return which rows a halfspace admits, from its printed terms alone."""
    total = np.zeros(len(table))
    for term in halfspace["terms"]:
        cells = table[term["feature"]]
        if term["kind"] == "missing":
            total += term["weight"] * cells.isna()
            continue
        values = cells
        if term["low"] is not None or term["high"] is not None:
            low = -np.inf if term["low"] is None else term["low"]
            high = np.inf if term["high"] is None else term["high"]
            values = (low <= cells) & (cells < high)
        elif term["kind"] == "level":
            values = cells.isin(term["levels"] or [term["level"]])
        total += term["weight"] * np.where(cells.isna(), term["fill"], values)
    return np.asarray(total >= halfspace["threshold"])


def test_an_answer_can_be_checked_by_hand_against_the_training_table(server, model):
    training, new = cohort(), cohort(25, seed=1)
    for index, patient in enumerate(as_patients(new)):
        answer = server.predict(model, patient)
        rule, members = answer["rule"], answer["reference_class"]
        sick = answer["prediction"] == "sick"
        assert answer["model"] == {"name": model, "version": 1}
        assert len(rule["terms"]) <= 2
        assert holds(rule, new)[index] == sick == (answer["risk"] >= answer["decision_threshold"])
        assert holds(members, new)[index]
        inside = training[holds(members, training)]
        said, truth = holds(rule, inside), (inside["outcome"] == "sick").to_numpy()
        assert members["size"] == len(inside)
        assert members["training_errors"] == (said != truth).sum()
        for side, rows in (("same_side", said == sick), ("other_side", said != sick)):
            record = members[side] or {"size": 0, "positives": 0}
            assert (record["size"], record["positives"]) == (rows.sum(), truth[rows].sum())


def test_a_robust_model_answers_with_its_halfspace_and_no_class(server, robust_model):
    new = cohort(10, seed=1)
    for index, patient in enumerate(as_patients(new)):
        answer = server.predict(robust_model, patient)
        assert answer["reference_class"] is None
        assert holds(answer["rule"], new)[index] == (answer["prediction"] == "sick")


@pytest.mark.parametrize("which", ["model", "robust_model"])
def test_a_patient_gets_one_answer_alone_in_a_batch_and_in_any_key_order(server, which, request):
    name, patients = request.getfixturevalue(which), as_patients(cohort(200, seed=2))
    batch = server.post("/predict/batch", {"model": name, "patients": patients})["predictions"]
    assert len(batch) == 200
    for index in (0, 1, 63, 64, 128, 199):
        assert server.predict(name, dict(reversed(patients[index].items()))) == batch[index]


def test_an_empty_batch_has_no_predictions(server, model):
    assert server.post("/predict/batch", {"model": model, "patients": []}) == {"predictions": []}


def test_values_are_read_as_training_read_them(server, model):
    typed = {"age": "71", "creatinine": " 1.90", "pressure": 128.0, "sex": "Female", "ward": "ICU "}
    assert server.predict(model, typed) == server.predict(model, PATIENT)


def test_null_absent_and_a_missing_mark_are_one(server, model):
    absent = server.predict(model, {k: v for k, v in PATIENT.items() if k != "age"})
    assert absent == server.predict(model, PATIENT | {"age": None})
    assert absent == server.predict(model, PATIENT | {"age": "N/A"})
    assert ("missing_value", "age") in [(w["code"], w["feature"]) for w in absent["warnings"]]


@pytest.mark.parametrize(
    ("change", "code"), [({"age": 112}, "out_of_range"), ({"ward": "roof"}, "unseen_level")]
)
def test_an_odd_value_is_answered_with_a_warning(server, model, change, code):
    warnings = server.predict(model, PATIENT | change)["warnings"]
    assert (code, *change) in [(warning["code"], warning["feature"]) for warning in warnings]


@pytest.mark.parametrize(
    "value", ['"sixty"', '"NaN"', "NaN", "1e999", "-Infinity", "[1]", "9" * 400]
)
def test_what_is_no_number_is_refused_by_its_field(server, model, value):
    body = f'{{"model": "{model}", "patient": {{"age": {value}}}}}'
    problem = server.call("POST", "/predict", 422, content=body, headers=JSON)
    assert [error["field"] for error in problem["errors"]] == ["patient.age"]
    assert value.strip('"') not in json.dumps(problem)


def test_an_unknown_column_is_refused_with_the_nearest_known_one(server, model):
    problem = server.predict(model, {"creatinin": 1.2}, 422)
    assert problem["code"] == "unknown_column"
    assert "'creatinine'" in problem["detail"]


@pytest.mark.parametrize("patient", [{}, {"age": None}, {"mrn": "P0"}])
def test_a_patient_with_no_values_is_refused(server, model, patient):
    assert server.predict(model, patient, 422)["code"] == "empty_patient"


def test_bad_patients_in_a_batch_are_named_by_their_indices(server, model):
    patients = [PATIENT, PATIENT | {"age": "old"}, PATIENT, {}]
    problem = server.post("/predict/batch", {"model": model, "patients": patients}, 422)
    assert [error["field"] for error in problem["errors"]] == ["patients.1.age", "patients.3"]
    assert "index 1" in problem["detail"]


def test_an_unknown_model_or_version_is_a_404_that_says_which(server, model):
    assert server.predict("nothing", PATIENT, 404)["code"] == "unknown_model"
    assert server.predict(model, PATIENT, 404, version=9)["code"] == "unknown_version"


def test_declarations_reach_the_rule_and_guard_the_input(server, dataset):
    columns = {
        "age": {"label": "Age", "unit": "years", "min": 0, "max": 120, "required": True},
        "creatinine": {"missing_values": [0]},
    }
    name = server.train(dataset, features=["age", "creatinine"], columns=columns)
    assert re.search(r"Age ≥ \d+ years", server.predict(name, PATIENT)["rule"]["text"])
    assert server.predict(name, PATIENT | {"age": 130}, 422)["code"] == "outside_limits"
    assert server.predict(name, PATIENT | {"age": None}, 422)["code"] == "required_value"
    unmeasured = server.predict(name, PATIENT | {"creatinine": 0})
    assert unmeasured == server.predict(name, PATIENT | {"creatinine": None})


def test_a_refusal_names_every_bad_field(server, model):
    problem = server.predict(model, PATIENT | {"age": "old", "creatinine": "high"}, 422)
    assert [error["field"] for error in problem["errors"]] == ["patient.age", "patient.creatinine"]


def test_a_bound_is_read_as_its_number_with_a_warning_alone_and_in_a_batch(server, model):
    patient = PATIENT | {"creatinine": ">1.9"}
    answer = server.predict(model, patient)
    assert answer["risk"] == server.predict(model, PATIENT)["risk"]
    assert answer["warnings"][-1]["code"] == "read_as_bound"
    batch = server.post("/predict/batch", {"model": model, "patients": [patient]})
    assert batch["predictions"] == [answer]
