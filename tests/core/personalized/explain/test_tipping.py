"""Tipping points in words, on cases worked by hand and against the model."""

import pytest

from refclass.core.data.columns import Column
from refclass.core.linear.halfspace import Halfspace, Term
from refclass.core.personalized.explain.tipping import tipping_points
from tests.cohort import as_patients

COLUMNS = {
    "age": Column(name="age", type="number", unit="years", low=20, high=90),
    "pulse": Column(name="pulse", type="number", low=40, high=180),
    "fever": Column(name="fever", type="number", low=0, high=1),
    "cells": Column(name="cells", type="number", label="Platelets", low=0, high=900_000),
    "ef": Column(name="ef", type="number", unit="%", low=10, high=80),
}
BOTH = {"age": (0.125, 71), "pulse": (-0.03125, 80)}  # a sum of 6.375


def texts(terms, threshold, whole=()):
    built = [Term(n, "number", None, w, 0, float(v), False, 0) for n, (w, v) in terms.items()]
    holds = sum(term.weight * term.value for term in built) >= threshold
    rule = Halfspace("", tuple(built), threshold)
    return [tip.text for tip in tipping_points(rule, holds, COLUMNS, whole)]


@pytest.mark.parametrize(
    ("terms", "threshold", "expected"),
    [
        (BOTH, 5.75, ["age below 66 years", "pulse above 100"]),
        (BOTH, 8.25, ["age above 86 years"]),
        (BOTH, 12, []),
        ({"age": (0.1, 71)}, 7.1004, ["age above 71.004 years"]),
        ({"cells": (1, 200_000)}, 151_234.4, ["Platelets below 151234"]),
        ({"ef": (-1, 55)}, -40.26, ["ef below 40.3%"]),
        ({"age": (0, 71)}, -1, []),
    ],
)
def test_a_tipping_point_is_given_if_training_saw_such_values(terms, threshold, expected):
    assert texts(terms, threshold) == expected


@pytest.mark.parametrize(
    ("terms", "threshold", "expected"),
    [
        (BOTH, 5.8, ["age 66 years or less", "pulse 99 or more"]),
        (BOTH, 5.75, ["age 65 years or less", "pulse 101 or more"]),
        (BOTH, 6.75, ["age 74 years or more", "pulse 68 or less"]),
        ({"age": (1, 70.5)}, 65.2, ["age below 65.2 years"]),
        ({"age": (1, 71)}, 20, []),
        ({"fever": (1, 1)}, 0.31, ["fever 0"]),
    ],
)
def test_a_whole_number_tips_at_a_whole_number(terms, threshold, expected):
    assert texts(terms, threshold, whole=COLUMNS) == expected


def test_the_models_prediction_changes_at_each_tipping_point(fitted, newcomers):
    crossed = 0
    for patient in as_patients(newcomers):
        answer = fitted.explain(patient)
        for tip in answer.tipping_points:
            move = tip.value - float(patient[tip.feature])
            short, past = ({tip.feature: tip.value + side * move} for side in (-0.01, 0.01))
            assert fitted.explain(patient | short).prediction == answer.prediction
            assert fitted.explain(patient | past).prediction != answer.prediction
            assert tip.text in str(answer).replace("\n  ", " ")
            crossed += 1
    assert crossed > 20
