"""`from refclass import ...`, as a notebook uses it."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import refclass
from refclass import PersonalizedClassifier, RobustHalfspaceClassifier
from tests.cohort import PATIENT, cohort

TABLE, NEW = cohort(), cohort(20, seed=1)
INPUTS = list(PATIENT)


@pytest.fixture(scope="module", params=[PersonalizedClassifier, RobustHalfspaceClassifier])
def pipeline(request):
    choose = make_column_transformer(("passthrough", INPUTS), verbose_feature_names_out=False)
    steps = choose.set_output(transform="pandas"), request.param(positive_label="sick")
    return make_pipeline(*steps).fit(TABLE, TABLE["outcome"])


def test_three_estimators_and_load_are_the_whole_interface_and_bring_no_service():
    estimators = ["PersonalizedClassifier", "PersonalizedSurvival", "RobustHalfspaceClassifier"]
    assert refclass.__all__ == [*estimators, "load"]
    listing = "from refclass import *; import sys; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", listing], text=True).split()
    assert not {"app", "fastapi", "sqlalchemy"} & set(imported)


def test_explain_agrees_with_the_pipeline_and_with_its_own_rule(pipeline):
    answers = [pipeline[-1].explain(row) for _, row in NEW[INPUTS].iterrows()]
    sick = list(pipeline.classes_).index("sick")
    assert [answer.prediction for answer in answers] == list(pipeline.predict(NEW))
    assert [a.risk for a in answers] == pytest.approx(pipeline.predict_proba(NEW)[:, sick])
    for answer in answers:
        total = sum(term.weight * term.value for term in answer.rule.terms)
        assert (total >= answer.rule.threshold) == (answer.prediction == "sick")


def test_a_patient_may_be_a_dict_or_a_row(pipeline):
    row = NEW[INPUTS].head(1)
    explain = pipeline[-1].explain
    assert explain(row) == explain(row.iloc[0]) == explain(row.iloc[0].to_dict())


@pytest.mark.filterwarnings("ignore:.*outside the training range")
def test_cross_validation_finds_the_planted_signal(pipeline):
    scores = cross_val_score(pipeline, TABLE, TABLE["outcome"], cv=3, scoring="roc_auc")
    assert scores.min() > 0.8


def test_a_fitted_pipeline_survives_pickling(pipeline):
    restored = pickle.loads(pickle.dumps(pipeline))
    np.testing.assert_array_equal(restored.predict_proba(NEW), pipeline.predict_proba(NEW))


def test_an_answer_prints_for_people_and_keeps_names_as_text_in_a_notebook(pipeline):
    table = TABLE[["age", "creatinine"]].rename(columns={"age": "<b>age"}).head(80)
    answer = clone(pipeline[-1]).fit(table, TABLE["outcome"].head(80)).explain(table.iloc[0])
    assert str(answer).startswith("Risk of sick: ")
    assert answer.rule.text in str(answer)
    assert "&lt;b&gt;age" in answer._repr_html_()
    assert "<b>" not in answer._repr_html_()


def test_fit_warns_of_a_leak(pipeline):
    table = TABLE[["age"]].assign(treated=TABLE["outcome"] == "sick")
    with pytest.warns(UserWarning, match="'treated'.*Leave it out with X.drop"):
        model = clone(pipeline[-1]).fit(table, TABLE["outcome"])
    assert model.warnings_[0].code == "outcome_leak"


def test_weights_move_the_mean_risk_to_the_weighted_rate(pipeline):
    sick = TABLE["outcome"] == "sick"
    weights = np.where(sick, 1.0, 4.0)
    model = clone(pipeline[-1]).fit(TABLE[["pressure"]], TABLE["outcome"], sample_weight=weights)
    risks = model.predict_proba(TABLE[["pressure"]])[:, 0]
    assert risks.mean() == pytest.approx(np.average(sick, weights=weights), abs=0.04)
