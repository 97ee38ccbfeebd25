import numpy as np
import pandas as pd

from refclass import PersonalizedClassifier
from tests.cohort import PATIENT


def warned(model, patient):
    return {(notice.code, notice.feature) for notice in model.explain(patient).warnings}


def test_a_clear_and_complete_patient_earns_no_warning(fitted):
    assert warned(fitted, PATIENT) == set()


def test_a_small_table_gives_a_warning_of_a_small_class(inputs, sick):
    model = PersonalizedClassifier().fit(inputs[:28], sick[:28])
    assert ("small_class", None) in warned(model, PATIENT)


def test_a_class_with_few_outcomes_earns_a_warning(inputs):
    oldest = inputs["age"].rank(method="first") > len(inputs) - 4
    assert ("few_outcomes", None) in warned(PersonalizedClassifier().fit(inputs, oldest), PATIENT)


def test_equally_good_rules_that_disagree_earn_a_warning():
    rng = np.random.default_rng(0)
    severity = rng.normal(size=300)
    table = pd.DataFrame({name: severity + 0.01 * rng.normal(size=300) for name in "ab"})
    model = PersonalizedClassifier(sparsity=1).fit(table, severity + rng.normal(size=300) > 0)
    assert ("rules_disagree", None) in warned(model, {"a": 1.5, "b": -1.5})
    assert ("rules_disagree", None) not in warned(model, {"a": 1.5, "b": 1.5})


def test_a_missing_cell_is_flagged_only_where_a_plausible_value_tips_the_prediction(fitted):
    def predictions(patient):
        return {fitted.explain(patient | {"creatinine": c}).prediction for c in (0.7, 1.7)}

    flag = "missing_value_matters", "creatinine"
    borderline, very_old = (PATIENT | {"age": age, "creatinine": None} for age in (63, 97))
    assert len(predictions(borderline)) == 2
    assert flag in warned(fitted, borderline)
    assert len(predictions(very_old)) == 1
    assert flag not in warned(fitted, very_old)
