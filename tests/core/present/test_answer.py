"""Answers that are written by hand, in the API's shape."""

import re

import pytest

from refclass.core.present.answer import answer_blocks
from refclass.core.present.answer_pictures import PERSON
from refclass.core.present.answer_rule import membership
from refclass.core.present.blocks import Picture, walk
from refclass.core.present.layout import as_html, as_text


def condition(feature, value, **bounds):
    return {"feature": feature, "kind": "level", "level": "", "weight": 1, "value": value} | bounds


def earned(feature, text, points, imputed=False):
    return {"feature": feature, "text": text, "points": points, "imputed": imputed}


def summand(feature, weight, value, **more):
    plain = {"kind": "number", "level": None, "imputed": False, "fill": 1}
    return plain | {"feature": feature, "weight": weight, "value": value} | more


def record(size, positives, **more):
    return {"size": size, "positives": positives, "censored": None, "rate": positives / size} | more


def warning(code, feature=None):
    return {"code": code, "feature": feature, "message": f"{feature} earns {code}."}


CLASS = {
    "text": "Patients with age < 10",
    "terms": [condition("age", 1, high=10)],
    "size": 3323,
    "same_side": record(1401, 348),
    "other_side": record(1922, 201),
    "similar": record(40, 9, lowest_risk=0.2, highest_risk=0.26),
    "expected_error": {"estimate": 0.38, "low": 0.36, "high": 0.4},
    "profile": [],
}
ANSWER = {
    "prediction": "yes",
    "positive_label": "yes",
    "outcome": "relapse",
    "risk": 0.2315,
    "decision_threshold": 0.15,
    "risk_interval": {"low": 0.19, "high": 0.28},
    "rule": {
        "text": "Alert if histology is unfavourable or stage ≥ 3",
        "terms": [condition("histology", 0, levels=["unfavourable"]), condition("stage", 1, low=3)],
        "threshold": 0.5,
    },
    "risk_terms": {
        "baseline": -1.9,
        "terms": [earned("stage", "stage 4", 0.9), earned("histology", "histology is fair", -0.2)],
    },
    "reference_class": CLASS,
    "rule_reaches_threshold": True,
    "horizon": None,
    "warnings": [],
}
FIRST_FORMAT = {
    "risk_terms": None,
    "risk_interval": None,
    "rule": {
        "text": "Alert if 2 × age ≥ 120",
        "terms": [summand("age", 2, 60.00004)],
        "threshold": 120,
    },
}


def text(**changed):
    return as_text(answer_blocks(ANSWER | changed))


def drawn(**changed):
    """Return each icon array's filled and hollow figures, by its title."""
    pictures = (one for one in walk(answer_blocks(ANSWER | changed)) if isinstance(one, Picture))
    return {
        one.title: [shape.attributes["d"].count(PERSON) for shape in one.svg.children]
        for one in pictures
        if one.kind.startswith("icons")
    }


def test_an_answer_gives_the_risk_the_rule_and_its_two_by_two_table():
    assert text().splitlines()[:10] == [
        "Risk of relapse: 23% (95% interval 19% to 28%)",
        "  That is above the 15% alert threshold.",
        "",
        "Rule",
        "  Alert if histology is unfavourable or stage ≥ 3.",
        "  This patient meets the rule: stage 4.",
        "",
        "Reference class: 3,323 past patients",
        "  Patients with age < 10.",
        "  Of the 1,401 who meet the rule, 348 had the outcome (25%). "
        "Of the other 1,922, 201 did (10%).",
    ]


def test_a_rule_that_fails_is_explained_by_the_condition_that_fails():
    both = ANSWER["rule"] | {"threshold": 1.5}
    assert "does not meet the rule: histology is fair.\n" in text(rule=both, prediction="no")


def test_conditions_that_do_not_reach_the_threshold_are_not_called_a_rule():
    rule = ANSWER["rule"] | {"text": "The risk is highest if stage ≥ 3"}
    shown = text(rule=rule, rule_reaches_threshold=False)
    assert "Of the 1,401 who meet that condition, 348" in shown
    assert "the rule" not in shown


def test_with_no_rule_the_class_has_one_record_and_no_sides():
    changed = {
        "rule": {"text": "No short rule gives this", "terms": [summand("age", 0, 60)]},
        "rule_reaches_threshold": False,
        "reference_class": CLASS | {"other_side": record(1, 0) | {"size": 0}, "similar": None},
    }
    assert "  No short rule gives this.\n" in text(**changed)
    assert "  Of the 1,401, 348 had the outcome (25%).\n" in text(**changed)
    assert drawn(**changed) == {}


def test_the_pictures_have_the_texts_counts_and_mark_the_patients_side():
    assert drawn() == {
        "Meet the rule, as this patient": [25, 75],
        "Do not meet it": [10, 90],
        "Similar patients": [9, 31],
    }
    assert drawn(prediction="no")["Do not meet it, as this patient"] == [25, 75]
    rare = CLASS | {"same_side": record(1401, 1)}
    assert drawn(reference_class=rare)["Meet the rule, as this patient"] == [1, 99]


def test_with_follow_up_each_text_says_by_when_and_gives_the_censored_rate():
    curve = [{"time": t, "risk": t / 20, "low": t / 25, "high": t / 15} for t in (1, 2, 5, 10)]
    members = CLASS | {
        "same_side": {"size": 100, "positives": 20, "censored": 50, "rate": 0.31},
        "other_side": {"size": 30, "positives": 2, "censored": 28, "rate": None},
        "similar": None,
        "risk_over_time": curve,
    }
    timed = {"outcome": "relapse within 5 years", "horizon": 5, "time_unit": "years"}
    timed |= {"reference_class": members, "risk_over_time": curve}
    shown = text(**timed)
    assert shown.startswith("Risk of relapse within 5 years: ")
    assert "20 had the event within 5 years and 50 left follow-up sooner: a risk of 31%." in shown
    assert "too few to give a risk" in shown
    assert "25% within 5 years (class 25%), 50% within 10 years (class 50%)." in shown
    assert drawn(**timed) == {"Meet the rule, as this patient": [20, 50, 30]}
    many = members | {"same_side": record(1000, 200, censored=500, rate=0.31)}
    assert list(drawn(**timed | {"reference_class": many}).values()) == [[31, 69]]
    assert "The class, as observed" in as_html(answer_blocks(ANSWER | timed))


def test_a_weighted_record_gives_its_weighted_rate():
    members = CLASS | {"same_side": record(100, 50, rate=0.04)}
    assert "who meet the rule, 50 had the outcome (4% once weighted)" in text(
        reference_class=members
    )


def test_too_many_blanks_get_a_range_and_no_risk_rule_or_class():
    shown = text(warnings=[warning("too_many_blanks"), warning("small_class")])
    assert shown.startswith("Too many values are blank to give a risk of relapse")
    assert re.findall(r"[\d.]+%", shown) == ["19%", "28%"]
    assert not re.search("rule|class", shown, re.IGNORECASE)


def test_the_text_says_how_much_of_the_risk_comes_from_not_measuring():
    terms = [*ANSWER["risk_terms"]["terms"], earned("alb", "Albumin was not measured", 1, True)]
    shown = text(
        risk_terms={"baseline": -2.9, "terms": terms},
        risk_if_known={"low": 0.08, "high": 0.24},
        worth_measuring="alb",
        labels={"alb": "Albumin"},
    )
    assert "Not measuring Albumin raises the risk from 10% to 23%" in shown
    assert "Most worth measuring: Albumin." in shown


def test_one_warning_about_several_columns_is_given_once():
    found = [*(warning("unseen_level", name) for name in "abcdefg"), warning("out_of_range", "h")]
    assert re.findall("WARNING: (.*)", text(warnings=found)) == [
        "Never seen in training: a, b, c, d, e and 2 more.",
        "h earns out_of_range.",
    ]


def test_the_shown_points_add_up_and_a_long_term_stands_under_the_table():
    long = "among patients for whom " + "age is high and " * 5 + "sex is male"
    terms = [earned(None, long, 2.0), *(earned("x", f"x{at}", (12 - at) / -10) for at in range(13))]
    terms += [earned("stage", "stage 4", 0), earned("histology", "histology is fair", 0)]
    table, _, note = text(risk_terms={"baseline": 0.5, "terms": terms}).partition("Note 1: ")
    *points, total = map(float, re.findall(r" ([-+]\d\.\d\d)\b", table))
    assert [sum(points), total] == pytest.approx([-5.3, -5.3])
    assert "7 smaller terms" in table
    assert note.startswith(long)


def test_a_rule_that_is_a_sum_has_the_digits_that_decide_it():
    shown = text(**FIRST_FORMAT, reference_class=CLASS | {"similar": None})
    assert "Alert if 2 × age ≥ 120." in shown
    assert "The sum, 120.0001, reaches 120, so this patient meets the rule." in shown


def test_a_long_rule_with_no_points_shows_its_sum_with_the_largest_effect_first():
    terms = [summand(f"x{at}", at, 2, contribution=at) for at in range(1, 7)]
    rule = {"text": "yes if …", "terms": terms, "threshold": 40}
    shown = text(**FIRST_FORMAT | {"rule": rule}, reference_class=None)
    assert "One rule holds for everyone: a sum of 6 terms." in shown
    assert "The sum, 42, reaches 40" in shown
    assert re.search(r"= Term\n +x6 +2 +6 +12\n", shown)


@pytest.mark.parametrize("words", ["2 × age ≥ 3", "Patients for whom 2 × age ≥ 3"])
def test_a_class_of_either_format_reads_as_one_phrase(words):
    assert membership({"text": words, "terms": [{}]}) == "Patients for whom 2 × age ≥ 3."
