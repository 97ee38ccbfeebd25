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


def test_a_blank_follows_the_known_values_that_go_with_it(model, table):
    """Given the other five labs at 1, the last is normal with mean 0.95 and deviation 0.55."""
    patient = dict.fromkeys(LABS[1:], 1.0) | {"age": -1.5, "culture": 0.0}
    ends = pd.DataFrame([patient | {"lab_0": 0.95 + 1.28 * side * 0.55} for side in (-1, 1)])
    low, high = model.predict_proba(ends[table[0].columns])[:, 1]
    answer = model.explain(patient)
    assert answer.risk_if_known.high == pytest.approx(high, abs=0.03)
    assert answer.risk_if_known.low == pytest.approx(min(low, answer.risk), abs=0.03)


def test_no_blank_is_worth_measuring_if_no_value_could_change_the_prediction(model):
    answer = model.explain(dict.fromkeys(LABS[1:], 2.5) | {"age": 2.0, "culture": 0.0})
    assert answer.worth_measuring is None


def test_the_blank_worth_measuring_is_the_one_that_the_known_values_leave_open():
    """`lactate` earns the most points, but its twin is known. Only `age` can surprise."""
    rng = np.random.default_rng(0)
    illness, age, slight = rng.normal(size=(3, 2000))
    inputs = pd.DataFrame({"lactate": illness, "twin": illness + 0.1 * slight, "age": age})
    model = PersonalizedClassifier().fit(inputs, rng.random(2000) < expit(4 * illness + age + 0.5))
    assert model.curves_[0].feature == "lactate"
    assert model.explain({"twin": 0.3}).worth_measuring == "age"


def test_the_risk_lies_in_its_range_if_known_and_a_batch_changes_nothing(model, table):
    holed = table[0][:40].mask(np.random.default_rng(1).random((40, 8)) < 0.3)
    holed = holed[holed.isna().any(axis=1)]
    for answer, (_, patient) in zip(model.explain_all(holed), holed.iterrows(), strict=True):
        alone = model.explain(patient)
        assert answer.risk_if_known.low <= answer.risk <= answer.risk_if_known.high
        assert answer.risk_if_known == alone.risk_if_known
        assert answer.worth_measuring == alone.worth_measuring
