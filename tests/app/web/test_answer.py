"""The clinician's screen."""

import numpy as np
import pandas as pd
import pytest

from tests.cohort import PATIENT, cohort


def test_the_form_offers_levels_and_hints_at_ranges(tab, model):
    tab.open(f"predict/{model}", "This patient")
    ages = cohort()["age"]
    assert tab.notes("age") == f"{ages.min():g} to {ages.max():g}"
    choices = tab.control("ward").locator("option").all_inner_texts()
    assert choices == ["Not known", "icu", "medical", "surgical"]


def test_the_risk_is_the_patients_and_the_error_is_the_classs(tab, model):
    answer = tab.open(f"predict/{model}", "This patient").assess(PATIENT | {"creatinine": 0.9})
    group = answer["reference_class"]
    assert tab.text(".verdict h2") == f"Prediction for outcome {answer['prediction']}"
    assert tab.text(".risk") == f"This patient’s risk that outcome is “sick” {answer['risk']:.0%}"
    error = f"wrong for {group['expected_error']['estimate']:.0%} of new patients in this class"
    assert error in tab.text(".class-error")
    assert tab.text(".members strong").startswith(f"{group['size']} past patients")
    assert f"{group['same_side']['positives']} turned out “sick”" in tab.text(".same-side")


def test_warnings_stand_beside_their_fields_and_a_filled_in_value_is_marked(tab, server, dataset):
    name = server.train(dataset, features=["age", "creatinine"])
    answer = tab.open(f"predict/{name}", "This patient").assess({"creatinine": 190})
    assert "far outside the training range" in tab.notes("creatinine")
    assert "is missing" in tab.notes("age")
    assert [term["feature"] for term in answer["rule"]["terms"] if term["imputed"]] == ["age"]
    assert tab.text(".score tr:has(.assumed) th") == "age"
    tab.check_access()


def test_a_decimal_comma_is_read_and_a_doubtful_number_is_refused(tab, server, model):
    tab.open(f"predict/{model}", "This patient")
    assert tab.assess(PATIENT | {"creatinine": " 1,9 "}) == server.predict(model, PATIENT)
    assert tab.assess({"creatinine": "1.900"}) == server.predict(model, PATIENT)
    tab.enter({"creatinine": "1,900"})
    tab.press("Assess")
    tab.page.locator("[aria-invalid]:focus").wait_for()
    assert "Enter 1900 or 1.900" in tab.notes("creatinine")
    tab.enter({"creatinine": "1.9 mg"})
    tab.press("Assess")
    tab.page.locator("[aria-invalid]:focus").wait_for()
    tab.refused(422)
    assert "Enter one number" in tab.notes("creatinine")
    assert tab.page.locator(".sheet").count() == 0


def test_an_answer_says_when_the_form_has_moved_on(tab, model):
    tab.open(f"predict/{model}", "This patient").assess(PATIENT)
    tab.enter({"age": 30})
    assert "The values have changed" in tab.text(".result")
    tab.enter({"age": PATIENT["age"]})
    assert "The values have changed" not in tab.text(".result")
    tab.press("Clear")
    assert (tab.control("age").input_value(), tab.text(".sheet")) == ("", "")


def test_an_open_form_follows_a_promotion_and_keeps_its_values(tab, server, dataset):
    name = server.train(dataset, "/robust-train")
    tab.open(f"predict/{name}", "This patient").enter(PATIENT)
    server.train(dataset, "/robust-train", name=name, promote=True)
    tab.press("Assess")
    tab.page.get_by_text("Version 2 has just gone live").wait_for()
    assert tab.assess({}) == server.predict(name, PATIENT, version=2)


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
    assert tab.wait_for("Prediction for").text(":focus").startswith("Prediction for")


def test_a_robust_answer_leads_with_the_largest_effect(tab, robust_model):
    answer = tab.open(f"predict/{robust_model}", "This patient").assess(PATIENT)
    largest = max(answer["rule"]["terms"], key=lambda term: abs(term["contribution"]))
    first = tab.page.locator(".effects tbody tr").first.inner_text().split()
    assert (first[0], first[-1]) == (largest["feature"], f"{largest['contribution']:+.2f}")
    tab.check_access()


@pytest.mark.parametrize(("route", "options"), [("/train", {"sparsity": 3}), ("/robust-train", {})])
def test_a_wide_table_with_long_names_and_many_warnings_prints_on_one_sheet(
    tab, server, route, options
):
    rng = np.random.default_rng(0)
    names = [f"serum level of the marker {index} on admission to the ward" for index in range(50)]
    table = pd.DataFrame(rng.normal(size=(200, 50)).round(3), columns=names)
    table["outcome"] = np.where(table[names[:6]].sum(axis=1) > 0, "sick", "well")
    name = server.train(server.upload(table), route, **options)
    tab.open(f"predict/{name}", "This patient")
    values = [""] * 8 + ["0.1"] * 35 + ["99", "-99"] * 3 + ["0.2"]
    fill = "(inputs, values) => inputs.forEach((input, index) => (input.value = values[index]))"
    tab.page.locator(".fields input").evaluate_all(fill, values)
    assert len(tab.assess({})["warnings"]) > 10
    assert (tab.sheets("A4"), tab.sheets("Letter")) == (1, 1)
    tab.page.emulate_media(media="print")
    assert tab.page.get_by_role("heading", name="Values entered (36 of 42)").is_visible()
