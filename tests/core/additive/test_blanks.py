"""What both learners say of blank cells."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from refclass import PersonalizedClassifier, RobustHalfspaceClassifier
from tests.core.by_hand import assert_adds_up

LABS = [f"lab_{index}" for index in range(6)]


@pytest.fixture(scope="module")
def table():
    """Six labs follow one illness. Only the well sometimes go without `culture`."""
    rng = np.random.default_rng(0)
    illness, age = rng.normal(size=1200), rng.normal(size=1200)
    labs = pd.DataFrame(illness[:, None] + 0.5 * rng.normal(size=(1200, 6)), columns=LABS)
    sick = rng.random(1200) < expit(2 * illness + age)
    culture = np.where(~sick & (rng.random(1200) < 0.5), np.nan, rng.normal(size=1200))
    return labs.assign(age=age, culture=culture), sick


@pytest.fixture(scope="module", params=[PersonalizedClassifier, RobustHalfspaceClassifier])
def model(request, table):
    return request.param().fit(*table)


def codes(answer):
    return {notice.code for notice in answer.warnings}


def test_a_complete_patient_has_no_range_if_known(model, table):
    answer = model.explain(table[0].dropna().iloc[0])
    assert (answer.risk_if_known, answer.worth_measuring) == (None, None)


def test_blanks_that_move_together_are_tried_together(model, table):
    filled = table[0][LABS].assign(age=0.0, culture=0.0)
    low, high = np.quantile(model.predict_proba(filled)[:, 1], [0.1, 0.9])
    answer = model.explain({"age": 0.0, "culture": 0.0})
    assert answer.risk_if_known.low == pytest.approx(low, abs=0.06)
    assert answer.risk_if_known.high == pytest.approx(high, abs=0.06)
    assert answer.worth_measuring in LABS
    assert "missing_value_matters" in codes(answer)


def test_a_blank_that_cannot_tip_the_prediction_earns_no_such_warning(model):
    answer = model.explain(dict.fromkeys(LABS[1:], 2.5) | {"age": 2.0, "culture": 0.0})
    assert answer.risk_if_known.low > 0.5
    assert "missing_value_matters" not in codes(answer)


def test_being_unmeasured_is_a_term_of_its_own(model):
    answer = model.explain(dict.fromkeys([*LABS, "age"], 0.0))
    (term,) = (term for term in answer.risk_terms.terms if term.imputed)
    assert (term.text, term.value) == ("culture was not measured", None)
    assert term.points < -1
    assert not any("typical" in notice.message for notice in answer.warnings)
    assert_adds_up(answer)


def test_a_form_left_blank_is_no_sign_of_health_and_gets_no_confident_risk(model):
    answer = model.explain({"age": 1.0})
    assert "too_many_blanks" in codes(answer)
    assert all(term.points == 0 for term in answer.risk_terms.terms if term.imputed)
    assert answer.risk_interval.high - answer.risk_interval.low > 0.5
