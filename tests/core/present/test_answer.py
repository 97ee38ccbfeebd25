import re
from dataclasses import asdict

import pytest

from refclass import PersonalizedClassifier
from refclass.core.present.answer import answer_blocks, membership
from refclass.core.present.blocks import as_text
from tests.cohort import PATIENT, cohort


@pytest.fixture(scope="module")
def fitted():
    table = cohort(150)
    model = PersonalizedClassifier(positive_label="sick", decision_threshold=0.1)
    return model.fit(table[list(PATIENT)], table["outcome"])


def test_a_low_threshold_reads_as_an_alert_and_not_as_the_outcome(fitted):
    shown = as_text(answer_blocks(asdict(fitted.explain(PATIENT)) | {"risk": 0.11}))
    assert "Risk of sick: 11.0% (95% interval" in shown
    assert "above the 10% alert threshold" in shown
    assert "Prediction" not in shown
    assert "Alert if " in shown
    assert "sick if" not in shown


def test_a_patient_with_too_many_blanks_gets_no_risk(fitted):
    shown = str(fitted.explain({"sex": "male"}))
    assert shown.startswith("Too many values are blank")
    assert "a risk of" not in shown.partition("\n")[2]
    assert "Most worth measuring: age" in shown
    assert [line for line in shown.splitlines()[1:] if line[:1].strip()] == ["Points", "Blanks"]
    assert re.search(r"\d blanks +\+0.00", shown)
    assert not re.search("rule|class|likely", shown, re.IGNORECASE)


def test_a_risk_with_no_points_by_column_is_not_said_to_carry_them(fitted):
    terms = [{"feature": None, "text": "The class's record", "points": 2.0}]
    answer = asdict(fitted.explain(PATIENT)) | {"risk_terms": {"baseline": 0.5, "terms": terms}}
    assert "This rule is for this patient only.\n" in as_text(answer_blocks(answer))


def test_a_rule_with_no_weight_is_said_to_have_no_variable(fitted):
    answer = asdict(fitted.explain(PATIENT))
    answer["rule"]["terms"] = [answer["rule"]["terms"][0] | {"weight": 0.0}]
    assert "\nRule\n  None of the values given moves" in as_text(answer_blocks(answer))


def test_the_shown_points_add_up_and_a_long_term_stands_under_the_table(fitted):
    long = "among patients for whom " + "age is high and " * 5 + "sex is male"
    terms = [{"feature": None, "text": long, "points": 2.0}]
    terms += [{"feature": "x", "text": f"x{at}", "points": (12 - at) / -10} for at in range(13)]
    answer = asdict(fitted.explain(PATIENT)) | {"risk_terms": {"baseline": 0.5, "terms": terms}}
    table, _, note = as_text(answer_blocks(answer)).partition("\nPoints\n")[2].partition("Note 1: ")
    *points, total = map(float, re.findall(r" ([-+]\d\.\d\d)\b", table))
    assert [sum(points), total] == pytest.approx([-5.3, -5.3])
    assert "4 other terms" in table
    assert note.startswith(long)


@pytest.mark.parametrize("text", ["2 × age ≥ 3", "Patients for whom 2 × age ≥ 3"])
def test_a_class_of_either_format_reads_as_one_phrase(text):
    assert membership({"text": text, "terms": [{}]}) == "Patients for whom 2 × age ≥ 3."
