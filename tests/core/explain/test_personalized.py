"""The invariants of an answer, for any patient and any options."""

from functools import cache

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refclass import PersonalizedClassifier
from tests.cohort import as_patients, cohort
from tests.core.by_hand import assert_true_answer, holds

TABLE = cohort(150, seed=2)
INPUTS, SICK = TABLE.drop(columns=["mrn", "outcome"]), TABLE["outcome"] == "sick"
OPTIONS = [
    {},
    {"sparsity": 1},
    {"sparsity": 3, "decision_threshold": 0.15},
    {"class_terms": 1, "min_sensitivity": 0.95},
    {"class_terms": 3, "steps": 0},
    {"max_noise_rate": 0.1},
    {"method": "paper", "list_rows": 5, "steps": 8},
    {"method": "paper", "list_rows": 5, "steps": 2, "sparsity": 1, "decision_threshold": 0.2},
    {"method": "paper", "list_rows": 4, "steps": 2, "sparsity": 3, "class_terms": 2},
]


@cache
def model(index):
    return PersonalizedClassifier(**OPTIONS[index], positive_label="sick").fit(
        INPUTS, TABLE["outcome"]
    )


def numbers(low, high):
    return st.none() | st.floats(low, high) | st.floats(-1e12, 1e12)


invented = st.fixed_dictionaries(
    {
        "age": st.integers(0, 110),
        "creatinine": numbers(0.2, 4),
        "pressure": numbers(60, 220),
        "sex": st.sampled_from(["female", "male", None]),
        "ward": st.sampled_from(["icu", "medical", "surgical", "never seen", None]),
    }
)
patients = invented | st.sampled_from(as_patients(INPUTS))


@pytest.mark.parametrize("index", range(len(OPTIONS)), ids=map(str, OPTIONS))
@settings(max_examples=40)
@given(patient=patients)
def test_every_answer_can_be_checked_by_hand(index, patient):
    answer, options = model(index).explain(patient), OPTIONS[index]
    assert_true_answer(answer, patient, INPUTS, SICK)
    assert 1 <= len(answer.rule.terms) <= options.get("sparsity", 2)
    assert len(answer.reference_class.terms) <= options.get("class_terms", 99)


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=25)
@given(batch=st.lists(patients, min_size=2, max_size=5), index=st.sampled_from([0, 3, 6]))
def test_a_patient_gets_the_same_bits_alone_or_in_a_batch(batch, index):
    alone = [model(index).explain(dict(reversed(patient.items()))) for patient in batch]
    table = pd.DataFrame(batch)
    assert model(index).predict_proba(table)[:, 0].tolist() == [answer.risk for answer in alone]
    assert model(index).predict(table).tolist() == [answer.prediction for answer in alone]
    assert [model(index).explain(patient) for patient in batch] == alone


def test_the_profile_gives_true_figures_in_original_units(fitted, inputs, newcomers):
    kinds = set()
    for patient in as_patients(newcomers):
        group = fitted.explain(patient).reference_class
        inside = holds(group, inputs)
        assert len({contrast.feature for contrast in group.profile}) == 3
        for contrast in group.profile:
            cells = inputs[contrast.feature]
            values = {"number": cells, "level": cells == contrast.level, "missing": cells.isna()}
            form = ".3g" if contrast.kind == "number" else ".2f"
            for figure, rows in (contrast.members, inside), (contrast.others, ~inside):
                mean = values[contrast.kind][rows].mean()
                # An exact half may be rounded either way.
                assert figure in {float(f"{mean + nudge:{form}}") for nudge in (-1e-9, 1e-9)}
            kinds.add(contrast.kind)
    assert kinds == {"number", "level", "missing"}


def test_the_profile_leads_with_the_variable_of_a_one_term_class(newcomers):
    for patient in as_patients(newcomers):
        group = model(3).explain(patient).reference_class
        assert group.profile[0].feature == group.terms[0].feature
