import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, logit

from refclass import PersonalizedClassifier, RobustHalfspaceClassifier
from refclass.core.additive.recalibration import Recalibration
from refclass.core.explain.recalibrated import recalibrated
from tests.cohort import PATIENT, as_patients, cohort
from tests.core.by_hand import assert_true_answer, holds

TABLE = cohort(200)
INPUTS, SICK = TABLE.drop(columns=["mrn", "outcome"]), TABLE["outcome"] == "sick"
LINE = Recalibration(-1.1, 0.6)
PATIENTS = [*as_patients(cohort(12, seed=5)[INPUTS.columns]), PATIENT | {"creatinine": None}]
LEARNERS = {
    "personalized": PersonalizedClassifier(positive_label="sick"),
    "paper": PersonalizedClassifier(positive_label="sick", method="paper", list_rows=6, steps=2),
    "robust": RobustHalfspaceClassifier(positive_label="sick"),
}


@pytest.fixture(scope="module", params=LEARNERS)
def learner(request):
    return LEARNERS[request.param].fit(INPUTS, TABLE["outcome"])


@pytest.fixture(scope="module")
def revised(learner):
    return recalibrated(learner._model, LINE).with_threshold(0.2)


def test_a_recalibrated_answer_adds_up(revised):
    for patient in PATIENTS:
        cells = revised.features.read_patient(patient)
        answer = revised.explain(cells)
        log_odds, terms, rule = logit(answer.risk), answer.risk_terms, answer.rule
        assert log_odds == pytest.approx(-1.1 + 0.6 * logit(revised.trained.explain(cells).risk))
        assert terms.baseline + sum(term.points for term in terms.terms) == pytest.approx(log_odds)
        margin = sum(term.weight * term.value for term in rule.terms) - rule.threshold
        assert answer.reference_class or margin == pytest.approx(log_odds - logit(0.2), abs=1e-6)
        assert (margin >= 0) == (answer.prediction == "sick") == (answer.risk >= 0.2)
        assert rule.text.startswith(("Alert if ", "No short rule "))
        assert answer.risk_interval.low < answer.risk < answer.risk_interval.high
        assert revised.risks(cells[None])[0] == pytest.approx(answer.risk)


@pytest.mark.parametrize("learner", ["personalized"], indirect=True)
def test_the_class_and_the_similar_patients_can_be_counted_by_hand(revised):
    risks = revised.risks(revised.trained.cells)
    for patient in PATIENTS:
        answer = revised.explain(revised.features.read_patient(patient))
        assert_true_answer(answer, patient, INPUTS, SICK)
        group = answer.reference_class
        alike = (risks >= group.similar.lowest_risk) & (risks <= group.similar.highest_risk)
        alike &= holds(group, INPUTS)
        assert (group.similar.size, group.similar.positives) == (alike.sum(), SICK[alike].sum())


@pytest.mark.parametrize("learner", ["personalized", "robust"], indirect=True)
def test_the_curves_give_the_answers_points(revised):
    answer = revised.explain(revised.features.read_patient(PATIENT))
    age = next(curve for curve in revised.curves() if curve.feature == "age")
    read = np.interp(71, *zip(*((at.value, at.points) for at in age.points), strict=True))
    assert read == pytest.approx(
        next(t.points for t in answer.risk_terms.terms if t.feature == "age")
    )


@pytest.mark.parametrize("learner", ["robust"], indirect=True)
def test_a_risk_that_had_rounded_to_one_is_still_recalibrated(learner):
    model = recalibrated(learner._model, Recalibration(0, 0.05))
    cells = model.features.read_patient(PATIENT | {"creatinine": 25})
    answer = model.explain(cells)
    assert model.trained.explain(cells).risk == 1
    total = answer.risk_terms.baseline + sum(term.points for term in answer.risk_terms.terms)
    assert answer.risk == pytest.approx(expit(total)) == model.risks(cells[None])[0] < 0.999


def test_an_uncertain_line_widens_the_interval(revised):
    cells = revised.features.read_patient(PATIENT)
    unsure = replace(revised, line=replace(LINE, centre_variance=0.2))
    narrow, wide = (model.explain(cells).risk_interval for model in (revised, unsure))
    assert wide.low < narrow.low < narrow.high < wide.high


def test_a_recalibrated_estimator_survives_pickling(learner):
    changed = learner.revise(INPUTS[:120], TABLE["outcome"][:120])
    assert pickle.loads(pickle.dumps(changed)).explain(PATIENT) == changed.explain(PATIENT)
