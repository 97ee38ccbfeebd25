"""The clinician's screen."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from refclass.core.present.answer import answer_blocks
from refclass.core.present.answer_rule import record_text
from refclass.core.present.layout import as_text, words
from refclass.core.present.naming import range_text
from tests.cohort import PATIENT, cohort
from tests.harness import ROOT, Server


def test_the_form_offers_levels_and_hints_at_ranges(tab, model):
    tab.open(f"predict/{model}", "This patient")
    ages = cohort()["age"]
    assert tab.notes("age") == f"{ages.min():g} to {ages.max():g}"
    choices = tab.control("ward").locator("option").all_inner_texts()
    assert choices == ["Not known", "icu", "medical", "surgical"]


def test_the_page_has_the_terminals_words_and_a_picture_with_their_counts(tab, model):
    answer = tab.open(f"predict/{model}", "This patient").assess(PATIENT | {"creatinine": 0.9})
    group = answer["reference_class"]
    assert tab.page.locator(".sheet .beside h2").all_text_contents() == [
        "Rule",
        f"Reference class: {group['size']} past patients",
        "How the risk adds up",
        "Similar patients",
    ]
    terminal = as_text(answer_blocks(answer))
    assert all(
        line in terminal for line in tab.page.locator(".beside section > p").all_inner_texts()
    )
    assert tab.text(".record") == words(record_text(answer))
    assert "{positives} of {size} had".format(**group["same_side"]) in tab.text(".sides .own")
    tab.check_access()


def test_each_bar_of_the_waterfall_starts_where_the_last_ended(tab, model):
    answer = tab.open(f"predict/{model}", "This patient").assess(PATIENT | {"age": 45})
    ends = "bars => bars.map((bar) => bar.getBoundingClientRect()).map((at) => [at.left, at.right])"
    points = np.array([term["points"] for term in answer["risk_terms"]["terms"]][:2])
    bars = tab.page.locator(".waterfall rect").evaluate_all(ends)[:2]
    starts, stops = np.array(
        [b[:: 1 if p > 0 else -1] for b, p in zip(bars, points, strict=True)]
    ).T
    assert starts[1] == pytest.approx(stops[0], abs=2.5)
    assert points.prod() < 0
    assert (stops - starts)[0] / (stops - starts)[1] == pytest.approx(points[0] / points[1], 0.05)


def test_the_printed_tipping_point_tips_the_answer(tab, model):
    tab.open(f"predict/{model}", "This patient").assess(PATIENT | {"creatinine": 1.4})
    cut = int(re.search(r"age (\d+) or less", tab.text(".tips"))[1])
    assert [tab.assess({"age": cut + by})["prediction"] for by in (1, 0)] == ["sick", "well"]


def test_a_reference_is_recorded_once_and_what_is_tried_next_is_not(tab, server, dataset):
    name = server.train(dataset, "/robust-train")
    server.call("PUT", f"/models/{name}/ledger", json={"keep_days": 1})
    tab.open(f"predict/{name}", "This patient").assess(PATIENT | {"Reference": "visit-7"})
    assert "In the ledger as visit-7" in tab.text(".sheet")
    tab.assess({"age": 40})
    assert "ledger" not in tab.text(".sheet")
    assert server.get(f"/models/{name}/monitor")["predictions"] == 1


def test_blanks_get_a_range_and_the_value_most_worth_measuring(tab, model):
    patient = {"creatinine": 1.3, "pressure": 250, "sex": "male", "ward": "icu"}
    answer = tab.open(f"predict/{model}", "This patient").assess(patient)
    low, high = answer["risk_if_known"].values()
    assert f"would likely be {range_text(low, high, 0.5)}" in tab.text(".blanks")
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
    assert tab.page.locator(".verdict h2 strong, .rule, .similar").count() == 0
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
    assert all("such as 12.5" in tab.notes(name) for name in ("age", "creatinine"))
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
    tab.page.route("**/predict/sheet", lambda route: held.append(route))
    with tab.page.expect_request("**/predict/sheet"):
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
    assert tab.wait_for("Risk of").text(".sheet") == before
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
    for value in ("", *PATIENT.values()):
        keyboard.type(str(value))
        keyboard.press("Tab")
    with tab.page.expect_response("**/predict/sheet") as reply:
        keyboard.press("Enter")
    assert reply.value.json()["answer"] == server.predict(model, PATIENT)
    assert tab.wait_for("Risk of").text(":focus").startswith("Risk of")


def test_an_answer_prints_on_one_sheet_in_type_of_nine_points(tab, model, tmp_path):
    tab.open(f"predict/{model}", "This patient").assess(PATIENT | {"age": "", "pressure": 250})
    for paper in ("A4", "Letter"):
        sheets, smallest, text = tab.printout(tmp_path, paper)
        assert (sheets, smallest) == (1, 9)
        assert "creatinine 1.9" in text.split("Values entered")[1]


def test_a_robust_printout_has_every_name_in_full_on_one_sheet(tab, server, tmp_path):
    names = [f"hydroxychloroquine_level_{index}_on_admission_to_the_ward" for index in range(14)]
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 14)).round(3), columns=names)
    table["outcome"] = np.where(table[names[:6]].sum(axis=1) > 0, "sick", "well")
    name = server.train(server.upload(table), "/robust-train")
    titles = [name.replace("_", " ") for name in names]
    tab.open(f"predict/{name}", "This patient").assess(dict.fromkeys(titles, 0.1))
    tab.check_layout()
    assert ".<wbr>" not in tab.page.locator(".sheet").inner_html()
    sheets, smallest, text = tab.printout(tmp_path)
    assert (sheets, smallest) == (1, 9)
    assert all(title in text.split("Values entered")[1] for title in titles)
    tab.page.get_by_text("The sum, to check by hand").click()
    tab.check_access()


def test_versions_of_the_first_release_show_their_answers(new_tab, tmp_path):
    shutil.copytree(ROOT / "tests/compatibility/folders/format-1/data", tmp_path / "data")
    with Server(tmp_path) as released:
        tab = new_tab(released).open("models/ward", "How well it predicts")
        answer = tab.open("predict/ward", "This patient").assess(PATIENT)
        same = answer["reference_class"]["same_side"]
        assert f"Of the {same['size']} who" in tab.text(".record")
        tab.check_layout()
        answer = tab.open("predict/screened", "This patient").assess(PATIENT)
        total = sum(term["weight"] * term["value"] for term in answer["rule"]["terms"])
        assert f"The sum, {total:.4g}, " in tab.text(".sheet")
