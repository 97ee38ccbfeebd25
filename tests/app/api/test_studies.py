"""A study's options, and another hospital's table, through the service."""

import pytest

from tests.cohort import PATIENT, cohort

OURS = cohort(300, seed=3)
THEIRS = OURS.assign(
    sex=OURS["sex"].map({"female": "F", "male": "M"}),
    outcome=(OURS["outcome"] == "sick").astype(int),
).rename(columns={"creatinine": "Creatinine", "outcome": "event"})


def evaluated(server, model, table, **options):
    asked = {"dataset_id": server.upload(table), **options}
    job = server.finish(server.post(f"/models/{model}/evaluate", asked, 202))
    return server.get(job["result_url"])


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"existing_score": "ward"}, "existing_score"),
        ({"existing_score": "apache"}, "existing_score"),
        ({"outcome_rate": 15}, "outcome_rate"),
        ({"max_columns": 0}, "max_columns"),
        ({"chart_lines": 40}, "chart_lines"),
        ({"horizon": 5}, "time_column"),
    ],
)
def test_a_bad_option_is_refused_before_any_job(server, dataset, options, named):
    assert named in str(server.post("/train", server.order(dataset, **options), 422))


def test_a_model_of_few_columns_takes_a_whole_patient_and_keeps_its_rival(server, dataset):
    name = server.train(dataset, max_columns=1, existing_score="creatinine", chart_lines=2)
    model = server.get(f"/models/{name}")
    assert [column["name"] for column in model["columns"]] == ["age"]
    assert model["card"]["existing_score"]["column"] == "creatinine"
    assert len(server.get(f"/models/{name}/chart")["lines"]) == 2
    assert server.predict(name, PATIENT)["risk"] == server.predict(name, {"age": 71})["risk"]
    assert evaluated(server, name, OURS)["existing_score"]["auc"]["estimate"] > 0.6


def test_the_suggested_mapping_gives_the_figures_of_the_table_in_our_own_words(server, model):
    mapping = server.get(f"/models/{model}/mapping", dataset_id=server.upload(THEIRS))
    mapped = evaluated(server, model, THEIRS, **mapping, by=["sex", "ward"])
    assert mapped["performance"] == evaluated(server, model, OURS)["performance"]
    assert [group["level"] for group in mapped["groups"]][:3] == ["F", "M", "icu"]


def test_a_revision_stops_at_another_unit_until_it_is_converted(server, dataset):
    name = server.train(dataset)
    asked = {"dataset_id": server.upload(OURS.assign(creatinine=OURS["creatinine"] * 88.4))}
    error = server.finish(server.post(f"/models/{name}/revise", asked, 202), "failed")["error"]
    assert "'creatinine'" in error["message"]
    asked["columns"] = {"creatinine": {"factor": 1 / 88.4}}
    made = server.finish(server.post(f"/models/{name}/revise", asked, 202))["model"]
    card = server.get(f"/models/{name}", version=made["version"])["card"]
    assert card["performance"]["auc"]["estimate"] > 0.8


def test_part_of_the_training_table_in_another_order_is_no_other_data(server, model):
    found = evaluated(server, model, cohort().sample(150, random_state=0))
    assert found["warnings"][0]["code"] == "training_data"


def test_a_leak_stops_training_until_it_is_excluded_or_vouched_for(server):
    dataset = server.upload(OURS.assign(treated=OURS["outcome"].map({"sick": "y", "well": "n"})))
    error = server.finish(server.submit(dataset), "failed")["error"]
    assert error["code"] == "outcome_leak" and "'treated'" in error["message"]
    server.train(dataset, exclude=["treated"])
    server.train(dataset, columns={"treated": {"known_in_advance": True}})


def test_a_repeated_patient_id_groups_the_folds_by_itself(server):
    visits = OURS.assign(mrn=[f"P{row // 3:05}" for row in range(len(OURS))])
    model = server.get(f"/models/{server.train(server.upload(visits))}")
    assert model["options"]["group_column"] == "mrn"
    assert model["card"]["performance"]["patients"] == 100
