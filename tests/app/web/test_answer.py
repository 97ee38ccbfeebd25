"""The clinician's screen."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.cohort import PATIENT, cohort


def signed(points):
    return f"{points:+.2f}".replace("-", "−")


def test_the_form_offers_levels_and_hints_at_ranges(tab, model):
    tab.open(f"predict/{model}", "This patient")
    ages = cohort()["age"]
    assert tab.notes("age") == f"{ages.min():g} to {ages.max():g}"
    choices = tab.control("ward").locator("option").all_inner_texts()
    assert choices == ["Not known", "icu", "medical", "surgical"]


def test_the_answer_gives_risk_rule_points_similar_patients_and_class_in_that_order(tab, model):
    answer = tab.open(f"predict/{model}", "This patient").assess(PATIENT | {"creatinine": 0.9})
    group, interval = answer["reference_class"], answer["risk_interval"]
    assert tab.page.locator(".sheet :is(h2, h3):visible").all_text_contents() == [
        f"Risk that outcome is “sick” {answer['risk']:.0%} "
        f"95% interval {interval['low']:.0%} to {interval['high']:.0%}",
        "The rule for this patient",
        "How the risk adds up",
        "Similar patients",
        f"Reference class: {group['size']} past patients",
        "This patient in the class",
    ]
    terms, named = answer["risk_terms"]["terms"], [t["feature"] for t in answer["rule"]["terms"]]
    others = sum(term["points"] for term in terms if term["feature"] not in named)
    assert f"carries the other columns’ points, {signed(others)} in all" in tab.text(".carried")
    age = next(term for term in terms if term["feature"] == "age")
    assert f"age: 71 {signed(age['points'])}" in tab.text(".waterfall")
    assert tab.text(".waterfall tbody tr:last-child").endswith(f" {answer['risk']:.0%}")
    icons = [tab.page.locator(f".icons {kind}").count() for kind in (".person", ".positive")]
    assert icons == [group["similar"]["size"], group["similar"]["positives"]]
    error = f"wrong for {group['expected_error']['estimate']:.0%} of new members"
    assert error in tab.text(".class-error")


def test_each_bar_of_the_waterfall_starts_where_the_last_ended(tab, model):
    answer = tab.open(f"predict/{model}", "This patient").assess(PATIENT | {"age": 45})
    ends = """bars => bars.map((bar) => {
      const { left, right } = bar.getBoundingClientRect();
      return bar.matches(".raises") ? [left, right] : [right, left];
    })"""
    starts, stops = np.array(tab.page.locator(".step").evaluate_all(ends)).T
    assert starts[1:] == pytest.approx(stops[:-1], abs=2.5)
    points = np.array([term["points"] for term in answer["risk_terms"]["terms"]][:2])
    assert points.prod() < 0
    assert (stops - starts)[0] / (stops - starts)[1] == pytest.approx(points[0] / points[1], 0.05)


def test_the_printed_tipping_point_tips_the_answer(tab, model):
    patient = PATIENT | {"creatinine": 1.4, "age": PATIENT["age"] + 0.5}  # so the cut-off is exact
    tab.open(f"predict/{model}", "This patient").assess(patient)
    cut = float(re.search(r"age (?:below|is at least) ([\d.]+)", tab.text(".rule, .tips"))[1])
    assert [tab.assess({"age": cut + by})["prediction"] for by in (0.2, -0.2)] == ["sick", "well"]


def test_blanks_get_a_range_and_the_value_most_worth_measuring(tab, model):
    patient = {"creatinine": 1.3, "pressure": 900, "sex": "male", "ward": "icu"}
    answer = tab.open(f"predict/{model}", "This patient").assess(patient)
    low, high = answer["risk_if_known"].values()
    assert f"would likely be {low:.0%} to {high:.0%}" in tab.text(".blanks")
    assert "Most worth measuring: age" in tab.text(".blanks")
    assert "outside the training range" in tab.notes("pressure")
    assert "could change the prediction" in tab.notes("age")
    assert "typical" not in tab.text("main")
    tab.check_access()
    tab.press("Enter it")
    expect(tab.control("age")).to_be_focused()


def test_too_many_blanks_get_no_risk_and_no_prediction(tab, model):
    answer = tab.open(f"predict/{model}", "This patient").assess({"ward": "icu"})
    assert "too_many_blanks" in [warning["code"] for warning in answer["warnings"]]
    assert tab.text(".verdict h2").startswith("Too many values are blank")
    assert tab.page.locator(".big, .rule, .similar").count() == 0
    assert "Predict" not in tab.text(".sheet")


def test_a_decimal_comma_is_read_and_a_doubtful_number_is_refused(tab, server, model):
    tab.open(f"predict/{model}", "This patient")
    assert tab.assess(PATIENT | {"creatinine": " 1,9 "}) == server.predict(model, PATIENT)
    assert tab.assess({"creatinine": "1.900"}) == server.predict(model, PATIENT)
    tab.enter({"creatinine": "1,900"})
    tab.press("Assess")
    tab.page.locator("[aria-invalid]:focus").wait_for()
    assert "Enter 1900 or 1.900" in tab.notes("creatinine")
    tab.enter({"creatinine": "high", "age": "old"})
    tab.press("Assess")
    tab.page.locator("[aria-invalid]:focus").wait_for()
    tab.refused(422)
    assert all("Enter one number" in tab.notes(name) for name in ("age", "creatinine"))
    assert tab.page.locator(".sheet").count() == 0


def test_an_answer_goes_when_a_value_changes(tab, model):
    tab.open(f"predict/{model}", "This patient").assess(PATIENT)
    tab.enter({"age": 30})
    assert tab.text(".result") == "The values have changed. Assess again."


@pytest.mark.parametrize(
    "change", [lambda tab: tab.press("Clear"), lambda tab: tab.enter({"age": 3})]
)
def test_an_answer_that_was_on_its_way_when_the_form_changed_is_dropped(tab, model, change):
    held = []
    tab.open(f"predict/{model}", "This patient").enter(PATIENT)
    tab.page.route("**/predict", lambda route: held.append(route))
    with tab.page.expect_request("**/predict"):
        tab.press("Assess")
    change(tab)
    held[0].continue_()
    tab.page.get_by_role("button", name="Assess", exact=True).wait_for()
    assert tab.page.locator(".sheet").count() == 0


def test_back_brings_the_patient_back_and_a_new_visit_starts_empty(tab, model):
    tab.open(f"predict/{model}", "This patient").assess(PATIENT)
    before = tab.text(".sheet")
    tab.follow(f"{model}, version 1")
    tab.wait_for("How well it predicts").follow("Assess a patient")
    assert tab.wait_for("This patient").control("age").input_value() == ""
    tab.page.go_back()
    tab.wait_for("How well it predicts").page.go_back()
    assert tab.wait_for("Risk that").text(".sheet") == before
    assert tab.control("age").input_value() == "71"
    assert "female" not in tab.page.evaluate("JSON.stringify(history.state)")


def test_an_open_form_follows_a_promotion_and_a_low_threshold_reads_as_an_alert(
    tab, server, dataset
):
    name = server.train(dataset, "/robust-train")
    patient = PATIENT | {"age": 55, "creatinine": 1.1}
    tab.open(f"predict/{name}", "This patient").enter(patient)
    server.train(dataset, "/robust-train", name=name, promote=True, decision_threshold=0.1)
    tab.press("Assess")
    tab.page.get_by_text("Version 2 has just gone live").wait_for()
    answer = tab.assess({})
    assert answer == server.predict(name, patient, version=2)
    assert 0.1 < answer["risk"] < 0.5
    assert tab.text(".side") == "That is above the 10% alert threshold."
    assert "predict" not in tab.text(".sheet").lower()


def test_the_keyboard_alone_reaches_the_answer(tab, server, model):
    keyboard = tab.open(f"predict/{model}", "This patient").page.keyboard
    while not tab.page.evaluate("document.activeElement.matches('input')"):
        keyboard.press("Tab")
    for value in PATIENT.values():
        keyboard.type(str(value))
        keyboard.press("Tab")
    with tab.page.expect_response("**/predict") as reply:
        keyboard.press("Enter")
    assert reply.value.json() == server.predict(model, PATIENT)
    assert tab.wait_for("Risk that").text(":focus").startswith("Risk that")


def test_an_answer_prints_on_one_sheet_in_type_of_nine_points(tab, model, tmp_path):
    tab.open(f"predict/{model}", "This patient").assess(PATIENT | {"age": "", "pressure": 900})
    for paper in ("A4", "Letter"):
        sheets, smallest, text = tab.printout(tmp_path, paper)
        assert (sheets, smallest) == (1, 9)
        assert "creatinine 1.9" in text.split("Values entered")[1]


def test_a_robust_printout_has_the_whole_rule_and_every_name_in_full(tab, server, tmp_path):
    names = [f"hydroxychloroquine_level_{index}_on_admission_to_the_ward" for index in range(14)]
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 14)).round(3), columns=names)
    table["outcome"] = np.where(table[names[:6]].sum(axis=1) > 0, "sick", "well")
    name = server.train(server.upload(table), "/robust-train")
    titles = [name.replace("_", " ") for name in names]
    answer = tab.open(f"predict/{name}", "This patient").assess(dict.fromkeys(titles, 0.1))
    tab.check_layout()
    _, smallest, text = tab.printout(tmp_path)
    assert smallest == 9
    assert text.count("×") == len(answer["rule"]["terms"])
    assert all(title in text.split("Values entered")[1] for title in titles)
    tab.press("Show its 14 terms, to check by hand")
    tab.check_access()
