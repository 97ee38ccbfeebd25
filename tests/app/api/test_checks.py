from tests.cohort import cohort

CHOICE = {"target": "outcome", "positive_label": "sick"}


def warned_of(server, dataset, **fields):
    found = server.post(f"/datasets/{dataset}/check", CHOICE | fields)["warnings"]
    return [warning["feature"] for warning in found]


def test_a_leak_is_named_first_with_no_job_and_goes_when_it_is_excluded(server):
    table = cohort().assign(discharge=lambda t: t["outcome"].map({"sick": "icu", "well": "home"}))
    dataset, jobs = server.upload(table), server.get("/jobs", limit=1)
    assert warned_of(server, dataset)[0] == "discharge"
    assert "discharge" not in warned_of(server, dataset, exclude=["discharge"])
    assert server.get("/jobs", limit=1) == jobs


def test_a_check_is_refused_as_its_training_would_be(server, dataset):
    wrong = {"target": "outcom"}
    refusal = server.post(f"/datasets/{dataset}/check", CHOICE | wrong, 422)
    assert refusal == server.post("/train", server.order(dataset, **wrong), 422)
    assert server.post("/datasets/nothing/check", CHOICE, 404)["code"] == "unknown_dataset"
