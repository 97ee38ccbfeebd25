import numpy as np

from refclass import PersonalizedClassifier
from tests.cohort import PATIENT


def warned(model, patient):
    return {(notice.code, notice.feature) for notice in model.explain(patient).warnings}


def test_a_clear_and_complete_patient_earns_no_warning(fitted):
    assert warned(fitted, PATIENT) == set()


def test_a_small_table_gives_a_warning_of_a_small_class(inputs, sick):
    model = PersonalizedClassifier().fit(inputs[:28], sick[:28])
    assert ("small_class", None) in warned(model, PATIENT)


def test_a_class_with_few_of_the_predicted_outcome_earns_a_warning(inputs):
    oldest = inputs["age"].rank(method="first") > len(inputs) - 4
    model = PersonalizedClassifier(decision_threshold=0.05).fit(inputs, oldest)
    assert ("few_outcomes", None) in warned(model, PATIENT | {"age": 95})
    assert ("few_outcomes", None) not in warned(model, PATIENT)


def test_a_risk_that_could_well_lie_across_the_threshold_earns_a_warning(fitted):
    ages = np.arange(30, 95)
    answers = [fitted.explain(PATIENT | {"creatinine": 1.1, "age": age}) for age in ages.tolist()]
    close = [a for a in answers if "rules_disagree" in {notice.code for notice in a.warnings}]
    assert 0 < len(close) < 6
    assert all(answer.risk_interval.low < 0.5 < answer.risk_interval.high for answer in close)
