import numpy as np
import pandas as pd
import pytest

from refclass.core.data.declarations import Declaration
from refclass.core.data.features import learn_features
from refclass.core.personalized.explain.pairs import Sparse
from refclass.core.personalized.explain.sentence import condition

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
        ({A: 1, B: -1, MALE: 0.6}, 1.5, "ward is a and sex is m"),
        ({A: 1, B: -1, MALE: 0.6}, 0.5, "ward is a, or ward is not b and sex is m"),
    ],
)
def test_a_class_reads_as_a_sentence(weights, threshold, words):
    group = Sparse(list(weights), np.array(list(weights.values()), float), threshold)
    assert condition(FEATURES, group, FEATURES.fills) == words
