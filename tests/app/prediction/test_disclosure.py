"""What a `predict` key sees of a model."""

import json
import re

import numpy as np
import pytest

from tests.cohort import PATIENT, as_patients, cohort, followed
from tests.harness import PREDICT_KEY

COUNTS = re.compile(r"rows.*|size|\w*(positives|patients)|events|censored|competing|at_risk|blank")


def small_counts(value, path=""):
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            if COUNTS.fullmatch(str(key)) and part in (1, 2, 3, 4):
                yield f"{path}.{key}"
            yield from small_counts(part, f"{path}.{key}")


def seen(keyed, name, key=PREDICT_KEY):
    with keyed.client(key) as client:
        parts = ("", "/curves", "/chart", "/view", "/chart/view")
        return [client.get(f"/models/{name}{part}").raise_for_status().json() for part in parts]


def test_no_count_level_or_curve_stands_for_under_five_patients(keyed):
    table = followed(300).assign(site=np.repeat(["north", "south", "outpost"], [150, 138, 12]))
    table.loc[:2, "ward"] = "burns unit"
    table.loc[3:5, "creatinine"] = None
    table.loc[288:, "status"] = ["relapse"] * 2 + ["alive"] * 10
    table.loc[288:, "months"] = [3] * 2 + [40] * 10
    options = {"target": "status", "positive_label": "relapse", "competing_labels": ["death"]}
    options |= {"time_column": "months", "horizon": 12, "validate_by": "site"}
    name = keyed.train(keyed.upload(table), **options)
    assert list(small_counts(seen(keyed, name, keyed.key)))
    model, *_ = shown = seen(keyed, name)
    assert not list(small_counts(shown))
    assert not re.search("burns unit", json.dumps(shown))
    assert [group["level"] for group in model["card"]["validation"]["groups"]] == ["north"]
    assert next(c for c in model["columns"] if c["name"] == "creatinine")["missing_share"] == 0
    curve = model["card"]["performance"]["decision_curve"]
    steps = -np.diff([point["true_positives"] + point["false_positives"] for point in curve])
    assert steps[steps > 0].min() >= 5


@pytest.mark.parametrize(
    ("route", "options", "earns"),
    [
        ("/train", {}, True),
        ("/train", {"method": "paper", "list_rows": 6}, False),
        ("/robust-train", {}, False),
    ],
    ids=["tuned", "paper", "robust"],
)
def test_a_rare_level_is_named_to_nobody_else_and_earns_points_where_it_can(
    keyed, route, options, earns
):
    table = cohort(200).drop(columns="mrn")
    others = as_patients(table.drop(columns="outcome")[4:44])
    table.loc[:3, ["ward", "outcome"]] = "burns unit", "sick"
    name = keyed.train(keyed.upload(table), route, **options)
    with keyed.client(PREDICT_KEY) as client:
        asked = [("batch", {"patients": others}), ("picture", {"patient": PATIENT})]
        replies = [
            client.post(f"/predict/{to}", json={"model": name, **body}) for to, body in asked
        ]
        replies += [client.get(f"/models/{name}{part}") for part in ("", "/curves", "/chart")]
    assert replies[0].is_success
    assert not any("burns unit" in reply.text for reply in replies)
    answer = keyed.predict(name, PATIENT | {"ward": "burns unit"})
    assert ("unseen_level" not in [one["code"] for one in answer["warnings"]]) == earns
    if earns:
        terms = {term["feature"]: term["points"] for term in answer["risk_terms"]["terms"]}
        assert terms["ward"] > 0


def test_a_charts_hidden_counts_cannot_be_worked_back(keyed):
    (*_, whole, _, _), (*_, shown, _, _) = (
        seen(keyed, "heart", k) for k in (keyed.key, PREDICT_KEY)
    )
    assert [one["risk"] for one in shown["totals"]] == [one["risk"] for one in whole["totals"]]
    assert any(one["positives"] is None for one in shown["totals"])
    for count in ("size", "positives"):
        left = sum(one[count] for one in whole["totals"])
        left -= sum(one[count] or 0 for one in shown["totals"])
        assert left not in (1, 2, 3, 4)


def test_a_card_of_three_cases_has_no_figures(keyed):
    table = cohort(60).assign(outcome=["sick"] * 3 + ["well"] * 57)
    model, *_ = shown = seen(keyed, keyed.train(keyed.upload(table), "/robust-train"))
    assert not list(small_counts(shown))
    assert model["card"]["performance"]["auc"] is None
    assert "figures_withheld" in [warning["code"] for warning in model["card"]["warnings"]]
