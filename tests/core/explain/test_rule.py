"""The rule is on the patient's own drivers, and its cut-off is the model's."""

import numpy as np
import pytest

from refclass import PersonalizedClassifier
from tests.cohort import as_patients
from tests.planted import planted


def tipping_points(model, table):
    """Yield each patient just short of, and just past, each cut-off inside the table's range."""
    for patient in as_patients(table):
        answer = model.explain(patient)
        excess = sum(t.weight * t.value for t in answer.rule.terms) - answer.rule.threshold
        for term in answer.rule.terms:
            if term.kind == "number":
                cells, move = table[term.feature], -excess / term.weight
                if cells.min() < term.value + move < cells.max():
                    changed = ({term.feature: term.value + s * move} for s in (0.98, 1.02))
                    yield answer.prediction, *(model.explain(patient | one) for one in changed)


@pytest.mark.parametrize("threshold", [0.5, 0.1])
def test_crossing_a_printed_cut_off_flips_the_prediction(threshold, inputs, sick, newcomers):
    model = PersonalizedClassifier(decision_threshold=threshold).fit(inputs, sick)
    found = list(tipping_points(model, newcomers))
    assert len(found) > 20
    assert all(short.prediction == was != past.prediction for was, short, past in found)


def test_a_cut_off_is_true_well_inside_a_sub_population():
    table = planted("mix", rows=900)
    model = PersonalizedClassifier().fit(table.inputs, table.outcome)
    standard = table.inputs / 3.0 ** (np.arange(6) % 5) - 6
    deep = np.abs(standard @ np.cos(2.0 + 2 * np.arange(6))) > 2.5
    found = list(tipping_points(model, table.inputs[deep][:30]))
    assert len(found) > 20
    assert np.mean([short.prediction == was != past.prediction for was, short, past in found]) > 0.8


def test_the_rule_holds_the_given_column_with_the_most_points(fitted, newcomers):
    for table in newcomers, newcomers.assign(age=np.nan):
        for answer in fitted.explain_all(table):
            given = [term.feature for term in answer.risk_terms.terms if not term.imputed]
            assert given[0] in {term.feature for term in answer.rule.terms} <= set(given[:4])
