"""The invariants of an answer, for any patient and any options."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_breast_cancer

from refclass import PersonalizedClassifier
from tests.cohort import PATIENT, as_patients, cohort
from tests.core.by_hand import assert_true_answer, holds

TABLE = cohort(150, seed=2)
INPUTS, SICK = TABLE.drop(columns=["mrn", "outcome"]), TABLE["outcome"] == "sick"
OPTIONS = [
    {},
    {"sparsity": 1, "steps": 3, "step_size": 1e9},
    {"sparsity": 3, "decision_threshold": 0.15},
    {"class_terms": 1, "min_sensitivity": 0.95},
    {"class_terms": 2, "steps": 0, "max_noise_rate": 0.1},
    {"method": "paper", "list_rows": 5, "steps": 2, "sparsity": 1, "decision_threshold": 0.2},
    {"method": "paper", "list_rows": 4, "steps": 4, "sparsity": 3, "class_terms": 2},
]


@cache
def model(index):
    learner = PersonalizedClassifier(**OPTIONS[index], positive_label="sick")
    return learner.fit(INPUTS, TABLE["outcome"])


invented = st.fixed_dictionaries(
    {
        "age": st.integers(20, 100),
        "creatinine": st.none() | st.floats(0.3, 4),
        "pressure": st.none() | st.floats(70, 200),
        "sex": st.sampled_from(["female", "male", None]),
        "ward": st.sampled_from(["icu", "medical", "surgical", "never seen", None]),
    }
)
patients = invented | st.sampled_from(as_patients(INPUTS))


@pytest.mark.parametrize("index", range(len(OPTIONS)), ids=map(str, OPTIONS))
@settings(max_examples=25)
@given(patient=patients)
def test_every_answer_can_be_checked_by_hand(index, patient):
    answer, options = model(index).explain(patient), OPTIONS[index]
    assert_true_answer(answer, patient, INPUTS, SICK)
    assert 1 <= len(answer.rule.terms) <= options.get("sparsity", 2)
    assert len(answer.reference_class.terms) <= options.get("class_terms", 99)


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=20)
@given(batch=st.lists(patients, min_size=2, max_size=20), index=st.integers(0, 3))
def test_a_patient_gets_the_same_answer_alone_or_in_a_batch(batch, index):
    alone = [model(index).explain(dict(reversed(patient.items()))) for patient in batch]
    table = pd.DataFrame(batch)
    assert model(index).explain_all(table) == alone
    assert model(index).predict_proba(table)[:, 0].tolist() == [answer.risk for answer in alone]


def test_a_block_of_real_measurements_gets_the_answers_of_its_patients():
    table, benign = load_breast_cancer(return_X_y=True, as_frame=True)
    fitted = PersonalizedClassifier().fit(table[100:], benign[100:])
    assert fitted.explain_all(table[:60]) == list(map(fitted.explain, as_patients(table[:60])))


def test_the_profile_gives_true_figures_in_original_units(fitted, inputs, newcomers):
    kinds = set()
    for answer in fitted.explain_all(newcomers):
        group = answer.reference_class
        inside = holds(group, inputs)
        assert len({contrast.feature for contrast in group.profile}) == 3 * bool(group.terms)
        for contrast in group.profile:
            cells = inputs[contrast.feature]
            values = {"number": cells, "level": cells == contrast.level, "missing": cells.isna()}
            form = ".3g" if contrast.kind == "number" else ".2f"
            for figure, rows in (contrast.members, inside), (contrast.others, ~inside):
                mean = values[contrast.kind][rows].mean()
                # An exact half may be rounded either way.
                assert figure in {float(f"{mean + nudge:{form}}") for nudge in (-1e-9, 1e-9)}
            kinds.add(contrast.kind)
    assert kinds >= {"number", "level"}


@pytest.mark.parametrize(("index", "opening"), [(0, "Predict sick if "), (2, "Alert if ")])
def test_only_at_one_half_does_a_rule_foretell_the_outcome(index, opening):
    assert model(index).explain(PATIENT).rule.text.startswith(opening)


@pytest.mark.filterwarnings("ignore:.*gives the outcome away")
def test_no_record_is_of_under_five_patients_however_many_rows_they_have():
    people = cohort(24, seed=3)
    table = people.loc[people.index.repeat(8)]
    inputs, codes = table[INPUTS.columns], table.index.to_numpy()
    fitted = PersonalizedClassifier().fit(inputs, table["outcome"] == "sick", groups=codes)
    risks, sizes = fitted.predict_proba(inputs)[:, 1], []
    for answer in fitted.explain_all(people[INPUTS.columns]):
        group, says = answer.reference_class, holds(answer.rule, inputs)
        inside, similar = holds(group, inputs), group.similar
        shown = [inside & says, inside & ~says] if group.other_side else []
        if similar:
            shown.append(inside & (similar.lowest_risk <= risks) & (risks <= similar.highest_risk))
        sizes += [len(np.unique(codes[rows])) for rows in shown if rows.any()]
    assert min(sizes) >= 5
