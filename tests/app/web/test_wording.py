"""Rules as sentences and sums, on cases worked by hand."""

import pytest

MODEL = {
    "positive_label": "sick",
    "negative_label": "well",
    "decision_threshold": 0.5,
    "columns": [
        {"name": "age", "unit": "years", "low": 20, "high": 90, "levels": []},
        {"name": "heart_rate", "low": 40, "high": 180, "levels": []},
        {"name": "sex", "levels": ["female", "male"]},
        {"name": "ward", "levels": ["icu", "medical", "surgical"]},
    ],
}
RENDER = """async ([file, name, model, answer]) => {
  const { h } = await import("./static/js/dom.js");
  const parts = (await import(`./static/js/answer/${file}.js`))[name](model, answer);
  document.querySelector("main").replaceChildren(h("div", parts));
}"""


def term(feature, weight, value, level=None, kind=None):
    kind = kind or ("level" if level else "number")
    return {"feature": feature, "kind": kind, "level": level, "weight": weight, "value": value}


def render(tab, file, name, terms, threshold, model=MODEL, **more):
    holds = sum(term["weight"] * term["value"] for term in terms) >= threshold
    answer = {
        "prediction": "sick" if holds else "well",
        "positive_label": "sick",
        "rule": {"terms": terms, "threshold": threshold},
        "reference_class": {"size": 100, "same_side": {"size": 50}},
        **more,
    }
    tab.page.evaluate(RENDER, [file, name, model, answer])
    return tab.text("main")


AGE, MALE, ICU = term("age", 0.1, 71), term("sex", 2, 1, "male"), term("ward", 1, 0, "icu")
SENTENCES = [
    ([AGE], 6.5, "“sick” when age is at least 65 years."),
    ([term("age", -0.1, 71)], -6.5, "“sick” when age is at most 65 years."),
    ([AGE], 7.1004, "“sick” when age is at least 71.004 years."),
    ([AGE], 1, "“sick” for everyone in this patient’s reference class."),
    ([AGE], 10, "“well” for everyone in this patient’s reference class."),
    ([term("age", 0.1, 110)], 10, "“sick” when age is at least 100 years."),
    ([term("sex", -2, 1, "male")], -1, "“sick” when sex is female."),
    ([term("ward", -2, 1, "icu")], -1, "“sick” when ward is not icu."),
    ([term("age", 1, 0, kind="missing")], 0.5, "“sick” when age is missing."),
    ([MALE, ICU], 0.5, "“sick” when sex is male, or when ward is icu."),
    ([MALE, ICU], 1.5, "“sick” when sex is male."),
    ([MALE, ICU], 2.5, "“sick” when sex is male and ward is icu."),
    ([AGE, MALE], 10, "“sick” when sex is male and age is at least 80 years."),
    (
        [AGE, MALE],
        7,
        "“sick” when age is at least 70 years, or when sex is male and age is at least 50 years.",
    ),
    (
        [AGE, term("heart_rate", -0.02, 80)],
        5,
        "“sick” when the score reaches its cut-off. "
        "The score rises when age is higher and when heart rate is lower.",
    ),
]


@pytest.fixture(scope="module")
def blank(loaded_tab):
    return loaded_tab.open("train", "Train a model")


def test_a_short_rule_reads_as_a_sentence(blank):
    for terms, threshold, sentence in SENTENCES:
        assert render(blank, "rule", "ruleInWords", terms, threshold) == f"Predict {sentence}"


def test_a_close_sum_gets_the_digits_that_decide_it(blank):
    text = render(blank, "score", "scoreTable", [term("age", 0.1236, 71)], 8.78)
    # With three digits, 71 × 0.124 would pass the cut-off.
    assert "71 × 0.1236 8.776" in text
    assert "The score of 8.776 is under the cut-off of 8.780" in text


def test_a_risk_is_never_shown_as_certain_or_on_the_wrong_side_of_the_threshold(blank):
    show = "async (pair) => (await import('./static/js/format.js')).risk(...pair)"
    cases = {(0.814, 0.5): "81%", (0.4996, 0.5): "49.96%", (1, 0.5): ">99%", (0, 0.5): "<1%"}
    cases |= {(0.5, 0.5): "50%", (0.004, 0.002): "0.4%"}
    assert {pair: blank.page.evaluate(show, list(pair)) for pair in cases} == cases


def test_tipping_points_are_given_under_the_forms_names(blank):
    terms = [AGE, term("heart_rate", -0.02, 80)]
    tips = [
        {"feature": "age", "text": "age below 66 years"},
        {"feature": "heart_rate", "text": "heart_rate above 105"},
    ]
    assert render(blank, "rule", "tippingPoints", terms, 5, tipping_points=tips) == (
        "With all else as it is, the answer would change at age below 66 years, "
        "or at heart rate above 105."
    )
    assert render(blank, "rule", "tippingPoints", terms, 9, tipping_points=[]) == (
        "No one of these values alone would change the answer."
    )
    assert render(blank, "rule", "tippingPoints", terms, 9, tipping_points=None) == ""


def test_a_whole_number_gets_a_whole_cut_off(blank):
    flag = {"name": "fever", "low": 0, "high": 1, "levels": []}
    more = {"model": MODEL | {"columns": [*MODEL["columns"], flag]}}
    more["whole_numbers"] = ["age", "heart_rate", "fever"]
    cases = [
        ([AGE], 6.52, "age is at least 66 years."),
        ([term("age", -0.1, 71)], -6.58, "age is at most 65 years."),
        ([term("age", 0.1, 65.5)], 6.52, "age is at least 65.2 years."),
        ([term("fever", -1, 1)], -0.31, "fever is 0."),
    ]
    for terms, threshold, ending in cases:
        assert render(blank, "rule", "ruleInWords", terms, threshold, **more).endswith(ending)


def test_a_risk_with_no_points_by_column_is_not_said_to_carry_them(blank):
    record = {"terms": [{"feature": None, "text": "The class's record", "points": 2}]}
    text = render(blank, "rule", "carriedPoints", [AGE], 5, risk_terms=record)
    assert text == "This rule is for this patient only."


def test_an_unsure_answer_does_not_warn_of_the_class_that_it_hides(blank):
    warnings = [{"code": code, "message": code} for code in ("too_many_blanks", "small_class")]
    text = render(blank, "cautions", "cautions", [AGE], 5, warnings=warnings)
    assert "too_many_blanks" in text
    assert "small_class" not in text


def test_the_monitors_advice_to_revise_is_a_link(blank):
    alert = {"message": "Recalibrate it with POST /models/a.b/revise.", "effect": None}
    show = RENDER.replace("answer/", "monitor/").replace("model, answer)", "answer)")
    blank.page.evaluate(show, ["alerts", "alerts", None, {"notes": [], "alerts": [alert]}])
    assert blank.text("main li") == "Recalibrate it: revise the model."
    assert blank.page.locator("main li a").get_attribute("href") == "#/revise/a.b"


def test_a_rule_with_a_low_threshold_alerts_and_predicts_nothing(blank):
    low = MODEL | {"decision_threshold": 0.1}
    text = render(blank, "rule", "ruleInWords", [AGE], 6.5, low)
    assert text == "Alert when age is at least 65 years."
    assert render(blank, "score", "scoreTable", [AGE], 8, low).endswith("so there is no alert.")


def test_messages_name_the_pages_controls_and_leave_users_names_alone(blank):
    cases = {
        "Upload it with header_row=0 if so.": (
            "Upload it with “Line with the column names” set to 0 if so."
        ),
        "Lower max_noise_rate to 0.012 now.": "Lower “Rows that may be wrong” to 1.2% now.",
        "'id_column' is the id_column. Exclude it.": (
            "'id_column' is “Column that names each row”. Untick it."
        ),
        "List it in the column's missing_values, or declare the column a category.": (
            "List it in “Values that mean not measured”, or set its type to category."
        ),
    }
    plain = "async (text) => (await import('./static/js/plain.js')).plain(text)"
    assert {text: blank.page.evaluate(plain, text) for text in cases} == cases


def test_a_subgroup_is_shown_if_clearly_better_than_the_rest_and_no_repeat(blank):
    def group(name, terms, inside, outside):
        errors = [{"estimate": at, "low": at - 0.04, "high": at + 0.04} for at in (inside, outside)]
        rule = {"terms": [one | {"fill": one["value"]} for one in terms], "threshold": 7}
        return {"name": name, "rule": rule, "error": errors[0], "error_outside": errors[1]}

    groups = [
        group("best", [AGE, ICU], 0.05, 0.3),
        group("repeat", [ICU, AGE], 0.06, 0.3),
        group("no better", [AGE, MALE], 0.1, 0.14),
        group("never", [MALE, ICU], 0.2, 0.3),
        group("never again", [MALE], 0.2, 0.3),
    ]
    pick = "async (all) => (await import('./static/js/card/subgroups.js')).worthShowing(...all)"
    assert [one["name"] for one in blank.page.evaluate(pick, [MODEL, groups])] == ["best", "never"]
