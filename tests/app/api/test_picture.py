from tests.cohort import PATIENT


def test_the_picture_is_of_the_answer_that_predict_gives(server, model):
    picture = server.post("/predict/picture", {"model": model, "patient": PATIENT})
    answer = server.predict(model, PATIENT)
    assert (picture["model"], picture["rule"]) == (answer["model"], answer["rule"])
    assert len(picture["points"]) == answer["reference_class"]["size"]
    assert picture["bins"] is None


def test_values_that_are_tried_on_the_page_count_only_with_a_reference(server, dataset):
    name = server.train(dataset, "/robust-train")
    server.call("PUT", f"/models/{name}/ledger", json={"keep_days": 1})
    question = {"model": name, "patient": PATIENT}
    replies = [server.post("/predict/sheet", question | {"reference": one}) for one in (None, "v1")]
    assert [reply["in_ledger"] for reply in replies] == [False, True]
    assert server.get(f"/models/{name}/monitor")["predictions"] == 1
    assert replies[0]["answer"] == server.predict(name, PATIENT)


def test_a_robust_model_says_why_it_has_no_picture(server, robust_model):
    problem = server.post("/predict/picture", {"model": robust_model, "patient": PATIENT}, 404)
    assert problem["code"] == "no_reference_class"


def test_a_bad_patient_is_refused_by_field_and_not_quoted(server, model):
    question = {"model": model, "patient": PATIENT | {"age": "seventy"}}
    problem = server.post("/predict/picture", question, 422)
    assert [error["field"] for error in problem["errors"]] == ["patient.age"]
    assert "seventy" not in str(problem)
