import pytest
from hypothesis import given
from hypothesis import strategies as st

from refclass.core.present.naming import outcome_name, risk_text, threshold_text


@pytest.mark.parametrize(
    ("given", "name"),
    [
        (("diagnosis", "malignant"), "malignancy"),
        (("diagnosis", "sepsis"), "sepsis"),
        (("Died", "1"), "death"),
        (("relapse", "1"), "relapse"),
        (("relapse", "Yes", 5, "years"), "relapse within 5 years"),
        (("survived", "0"), "survived = 0"),
        (("survived", "no"), "survived = no"),
        (("outcome", "yes"), "the outcome"),
        (("status", "2", 1, "years"), "the event within 1 year"),
        (("status", "dead", 365), "death by time 365"),
    ],
)
def test_a_label_that_means_nothing_alone_is_named_by_its_column(given, name):
    assert outcome_name(*given) == name


@pytest.mark.parametrize(
    ("risk", "threshold", "text"),
    [
        (0.097, 0.1, "9.7%"),
        (0.0996, 0.1, "9.96%"),
        (0.102, 0.1, "10.2%"),
        (0.1, 0.1, "10%"),
        (0.0999999, 0.1, "just under 10%"),
        (0.426, 0.1, "43%"),
        (0.998, 0.5, ">99%"),
        (0.0002, 0.5, "<0.1%"),
        (0.0002, 0.0005, "0.02%"),
    ],
)
def test_a_risk_has_the_decimals_that_show_its_side(risk, threshold, text):
    assert risk_text(risk, threshold) == text


@given(st.floats(0.001, 0.99), st.floats(-0.001, 0.001))
def test_a_risk_never_reads_as_on_the_other_side_of_its_threshold(threshold, gap):
    risk = threshold + gap
    text, limit = risk_text(risk, threshold), float(threshold_text(threshold)[:-1])
    if text.startswith("just"):
        assert ("under" in text) == (risk < threshold)
    else:
        assert (float(text.strip("<>%")) < limit) == (risk < threshold)
