import numpy as np
import pandas as pd
import pytest

from refclass.core.data.declarations import Declaration
from refclass.core.data.features import learn_features
from refclass.core.explain.pairs import Sparse
from refclass.core.explain.sentence import condition, in_units_of_lead

TABLE = pd.DataFrame(
    {
        "age": [50.0, 60, 70, 80, 90],
        "pulse": [60.0, 70, 80, 90, 100],
        "sex": list("fmfmf"),
        "ward": list("abcde"),
    }
)
FEATURES, _ = learn_features(TABLE, {"age": Declaration(label="Age", unit="years")})
AGE, PULSE, MALE, A, B = range(5)


@pytest.mark.parametrize(
    ("weights", "threshold", "words"),
    [
        ({AGE: 1}, 62.5, "Age is at least 62.5 years"),
        ({AGE: -1}, -82.5, "Age is at most 82.5 years"),
        (
            {AGE: 1, PULSE: -0.5, MALE: 12},
            10,
            "Age (years), minus 0.5 × pulse, plus 12 if sex is m, comes to at least 10",
        ),
        ({MALE: -1}, -0.5, "sex is f"),
        ({A: 1, B: 0.8}, 0.5, "ward is either a or b"),
        ({A: -1, B: -0.8}, -0.5, "ward is neither a nor b"),
    ],
)
def test_a_class_reads_as_a_sentence(weights, threshold, words):
    group = Sparse(list(weights), np.array(list(weights.values()), float), threshold)
    assert condition(FEATURES, group, FEATURES.fills) == words


COUNTS, _ = learn_features(
    pd.DataFrame({"fever": [0, 1, 1], "sex": list("fmf"), "vessels": [0, 1, 3]}), {}
)
FEVER, SEX, VESSELS = range(3)


@pytest.mark.parametrize(
    ("weights", "threshold", "vessels", "words"),
    [
        ({VESSELS: 1}, 0.69, 2, "vessels is at least 1"),
        ({VESSELS: 1}, 2, 2, "vessels is at least 2"),
        ({VESSELS: -1}, -0.69, 0, "vessels is at most 0"),
        ({VESSELS: 1}, 1234.5, 9000, "vessels is at least 1235"),
        ({VESSELS: 1}, 0.69, 0.8, "vessels is at least 0.69"),
        ({FEVER: 1}, 0.3, 0, "fever is 1"),
        ({VESSELS: 1, FEVER: 2}, 2.5, 1, "vessels, plus 2 if fever is 1, comes to at least 2.5"),
    ],
)
def test_a_whole_number_gets_a_whole_cut_off(weights, threshold, vessels, words):
    group = Sparse(list(weights), np.array(list(weights.values()), float), threshold)
    assert condition(COUNTS, group, np.array([1.0, 1, vessels]), [FEVER, VESSELS]) == words


def test_a_flag_does_not_lead_a_class_that_has_another_number():
    group = Sparse([FEVER, VESSELS], np.array([4.0, 2.0]), 5)
    led = in_units_of_lead(COUNTS, np.array([0.9, 0, 0.4]), group)
    assert (led.used, led.weights.tolist(), led.threshold) == ([VESSELS, FEVER], [1, 2], 2.5)
