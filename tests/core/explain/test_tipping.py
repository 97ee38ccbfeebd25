"""Tipping points: their words on cases worked by hand, and their truth by the model."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from refclass import PersonalizedClassifier
from refclass.core.data.columns import Column
from refclass.core.explain.tipping import tipping_point
from tests.cohort import as_patients
from tests.planted import planted

AGE = Column(name="age", type="number", unit="years", low=20, high=90)
FEVER = Column(name="fever", type="number", low=0, high=1)
SEX = Column(name="sex", type="number", low=1, high=2)
NODES = Column(name="nodes", type="number", low=0, high=30)
SHARE = Column(name="ef", type="number", label="Ejection", unit="%", low=10, high=80)


@pytest.mark.parametrize(
    ("column", "low", "high", "whole", "text"),
    [
        (AGE, None, 66.0, False, "age below 66 years"),
        (AGE, 1.1946, None, False, "age above 1.2 years"),
        (AGE, None, -1.1946, False, "age below -1.2 years"),
        (AGE, 0.0, None, False, "age above 0 years"),
        (AGE, None, 151_234.6, False, "age below 151234 years"),
        (AGE, 40.21, 48.79, False, "age between 40.3 and 48.7 years"),
        (AGE, 40.211, 40.249, False, "age between 40.22 and 40.24 years"),
        (SHARE, None, 40.26, False, "Ejection below 40.2%"),
        (AGE, None, 66.4, True, "age 66 years or less"),
        (AGE, 73.1, None, True, "age 74 years or more"),
        (AGE, 40.2, 48.8, True, "age 41 to 48 years"),
        (AGE, 40.2, 41.8, True, "age 41 years"),
        (AGE, 40.2, 40.8, True, None),
        (FEVER, None, 0.31, True, "fever 0"),
        (FEVER, 0.31, None, True, "fever 1"),
        (SEX, None, 1.4, True, "sex 1"),
        (SEX, 1.4, None, True, "sex 2"),
        (NODES, None, 0.6, True, "nodes 0"),
        (NODES, None, 1.6, True, "nodes 1 or less"),
    ],
)
def test_the_words_name_no_value_outside_the_range(column, low, high, whole, text):
    found = tipping_point(column, low, high, whole)
    assert (found and found.text) == text


def assert_true_of_every_value(model, table, patients):
    """Return the tipping points, once a grid of each number has flipped inside them and only so."""
    found = []
    for patient in as_patients(patients):
        answer = model.explain(patient)
        tipped = {tip.feature for tip in answer.tipping_points}
        for name in table if len(table.columns) <= 3 else tipped:  # three drivers are swept
            values = np.linspace(*table[name].quantile([0, 1]), 101)
            risks = model.predict_proba(pd.DataFrame(patient | {name: values}))[:, 1]
            named = np.zeros(len(values), bool)
            for tip in (tip for tip in answer.tipping_points if tip.feature == name):
                named |= (values > (tip.low or -np.inf)) & (values < (tip.high or np.inf))
                assert tip.text in " ".join(str(answer).split())
                found.append(tip)
            assert named.tolist() == ((risks >= 0.5) != (answer.risk >= 0.5)).tolist()
    return found


def test_a_curve_that_bends_back_tips_on_both_sides_or_within_a_window():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(80, 15, (900, 2)), columns=["pulse", "sugar"])
    log_odds = ((table["pulse"] - 80) / 12) ** 2 + (table["sugar"] - 110) / 20
    model = PersonalizedClassifier().fit(table, random.random(900) < expit(log_odds))
    tips = assert_true_of_every_value(model, table, table[:30])
    ends = {(tip.low is None, tip.high is None) for tip in tips if tip.feature == "pulse"}
    assert ends == {(True, False), (False, True), (False, False)}


@pytest.mark.filterwarnings("ignore:.*training range")
def test_they_are_true_at_the_edge_of_a_sub_population_too():
    table = planted("mix", rows=900)
    model = PersonalizedClassifier().fit(table.inputs, table.outcome)
    assert len(assert_true_of_every_value(model, table.inputs, table.inputs[:40])) > 40
    assert assert_true_of_every_value(model, table.inputs, table.inputs[:10].assign(lab_1=5.0))


def test_the_published_method_promises_none(inputs, sick):
    model = PersonalizedClassifier(method="paper", list_rows=4).fit(inputs, sick)
    assert model.explain(inputs.iloc[0]).tipping_points is None
