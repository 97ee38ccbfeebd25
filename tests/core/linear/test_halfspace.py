import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from refclass.core.data.declarations import Declaration
from refclass.core.data.features import learn_features
from refclass.core.linear.halfspace import describe, margin_of
from tests.core.by_hand import text_holds

TABLE = pd.DataFrame({"age": [40, 56, 70], "pain": ["none", "typical", "none"]})
FEATURES, _ = learn_features(TABLE, {"age": Declaration(label="Age", unit="years")})


def test_a_rule_reads_as_a_clinician_would_write_it():
    cells = FEATURES.read_patient({"pain": "typical"})
    rule = describe(FEATURES, np.array([0.041234, -1.3]), 2.90001, cells, "sick if ")
    assert rule.text == "sick if 0.0412 × Age (years) - 1.3 × [pain is typical] ≥ 2.9"
    assert [(term.value, term.imputed) for term in rule.terms] == [(56, True), (1, False)]
    assert rule.terms[1].contribution == -1.3 * (1 - 1 / 3)


@given(st.floats(1e-6, 1e6), st.floats(-1e6, -1e-6), st.integers(1, 99), st.floats(-1e-3, 1e-3))
def test_rounded_text_gives_the_same_answer_however_near_the_line(first, second, age, nudge):
    threshold = first * age + second + nudge
    cells = np.array([age, FEATURES.columns[1].levels.index("typical")], float)
    rule = describe(FEATURES, np.array([first, second]), threshold, cells)
    exact = margin_of(np.array([first, second]), threshold, np.array([age, 1]))
    assert text_holds(rule) == (exact >= 0) or abs(exact) < 1e-15 * (first * age - second)


def test_huge_values_give_a_finite_sum_of_the_right_sign():
    assert 0 < margin_of(np.array([1e10, -2.0]), 5.0, np.array([1e308, 3.0])) < np.inf
