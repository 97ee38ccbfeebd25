"""Training on a time and a status."""

import numpy as np
import pandas as pd
import pytest
from sksurv.nonparametric import cumulative_incidence_competing_risks

from tests.cohort import PATIENT, as_patients, followed

TABLE = followed()
RELAPSE = {
    "target": "status",
    "positive_label": "relapse",
    "competing_labels": ["death"],
    "time_column": "months",
    "horizon": 24,
}


@pytest.fixture(scope="module")
def cohort_id(server):
    return server.upload(TABLE)


@pytest.fixture(scope="module")
def relapse(server, cohort_id):
    return server.train(cohort_id, **RELAPSE, validate_by="sex")


def aalen_johansen(table, time):
    ends = table["status"].map({"alive": 0, "relapse": 1, "death": 2}).to_numpy()
    times, risks = cumulative_incidence_competing_risks(ends, table["months"].to_numpy())
    return risks[1][times <= time][-1]


def refusal(server, table, route="/train", **changes):
    """Return the refusal, whether it comes at once or ends the job."""
    order = server.order(server.upload(table), **RELAPSE | changes)
    reply = server.http.post(route, json=order)
    if reply.status_code == 422:
        return reply.json()["code"], reply.json()["detail"]
    error = server.finish(reply.json(), "failed")["error"]
    return error["code"], error["message"]


def dated(table):
    start = pd.Timestamp("2015-01-01") + pd.to_timedelta(np.arange(len(table)), "D")
    end = start + pd.to_timedelta((table["months"] * 365.25 / 12).round(), "D")
    return table.drop(columns="months").assign(entered=start, last_seen=end)


def changed(table, column, value):
    """Return the table with another value on line 9 of its file."""
    table = table.copy()
    table.loc[7, column] = value
    return table


def test_the_card_is_for_the_horizon_and_the_time_is_not_learnt_from(server, relapse):
    model = server.get(f"/models/{relapse}")
    figures = model["card"]["performance"]
    assert (model["horizon"], model["time_unit"]) == (24, "months")
    assert "months" not in {column["name"] for column in model["columns"]}
    assert figures["rate"]["estimate"] == pytest.approx(aalen_johansen(TABLE, 24))
    assert figures["follow_up"]["events"] == (TABLE["status"] == "relapse").sum()
    women = model["card"]["validation"]["groups"][0]["performance"]["rate"]["estimate"]
    assert women == pytest.approx(aalen_johansen(TABLE[TABLE["sex"] == "female"], 24))


def test_an_answer_says_by_when(server, relapse):
    answer = server.predict(relapse, PATIENT)
    curve = {point["time"]: point["risk"] for point in answer["risk_over_time"]}
    assert answer["outcome"] == "relapse within 24 months"
    assert curve[24] == pytest.approx(answer["risk"])


def test_two_dates_give_the_risks_that_their_difference_does(server, relapse):
    times = {"time_column": "last_seen", "start_column": "entered", "time_unit": "months"}
    name = server.train(server.upload(dated(TABLE)), **RELAPSE | times, exclude=["sex"])
    for patient in as_patients(TABLE[list(PATIENT)].head(5)):
        by_dates, by_months = (server.predict(one, patient)["risk"] for one in (name, relapse))
        assert by_dates == pytest.approx(by_months, abs=0.02)


def test_a_time_of_zero_counts_and_blanks_are_left_out_and_counted(server):
    table = TABLE.copy()
    table.loc[:2, "months"], table.loc[3:4, "months"], table.loc[5, "status"] = 0, None, None
    card = server.get(f"/models/{server.train(server.upload(table), **RELAPSE)}")["card"]
    said = {warning["code"]: warning["message"] for warning in card["warnings"]}
    assert card["performance"]["rows"] == len(table) - 3
    assert said["rows_without_outcome"].startswith("3 rows have no time or no status")


DATES = {"time_column": "last_seen", "start_column": "entered", "horizon": 700}


@pytest.mark.parametrize(
    ("table", "changes", "code", "words"),
    [
        (changed(TABLE, "months", -2), {}, "negative_time", "line 9"),
        (changed(dated(TABLE), "last_seen", "2014-01-01"), DATES, "end_before_start", "line 9"),
        (changed(TABLE, "status", "relaspe"), {}, "unknown_label", "line 9"),
        (dated(TABLE), DATES | {"start_column": None}, "start_needed", "start_column"),
        (TABLE, {"horizon": 90}, "horizon_too_long", "longest horizon"),
        (TABLE, {"horizon": 0.01}, "too_few_events", "at least 10"),
        (TABLE, {"method": "paper"}, "follow_up_not_supported", "default method"),
        (TABLE, {"route": "/robust-train"}, "follow_up_not_supported", "/train"),
    ],
)
def test_bad_follow_up_is_refused_with_its_cause(server, table, changes, code, words):
    found, message = refusal(server, table, **changes)
    assert found == code and words in message


def test_a_status_trained_as_yes_or_no_is_stopped_and_offered_its_time(server):
    table = TABLE[TABLE["status"] != "death"]
    plain = {"competing_labels": [], "time_column": None, "horizon": None}
    code, message = refusal(server, table, **plain)
    assert code == "outcome_leak" and "'months'" in message and "time_column" in message


def test_a_revision_gives_another_horizon_and_an_evaluation_judges_at_it(server, relapse):
    made = server.finish(server.post(f"/models/{relapse}/revise", {"horizon": 12}, 202))["model"]
    curve = {one["time"]: one["risk"] for one in server.predict(relapse, PATIENT)["risk_over_time"]}
    answer = server.predict(relapse, PATIENT, version=made["version"])
    assert answer["outcome"] == "relapse within 12 months"
    assert curve[10] < answer["risk"] < curve[15]
    other = followed(seed=1)
    asked = {"dataset_id": server.upload(other), "version": made["version"]}
    job = server.finish(server.post(f"/models/{relapse}/evaluate", asked, 202))
    rate = server.get(job["result_url"])["performance"]["rate"]["estimate"]
    assert rate == pytest.approx(aalen_johansen(other, 12))


def test_a_yes_or_no_model_has_no_other_horizon(server, model):
    assert server.post(f"/models/{model}/revise", {"horizon": 12}, 422)["code"] == "no_horizon"
