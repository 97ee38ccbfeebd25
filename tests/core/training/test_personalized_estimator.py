import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_estimator,
    check_sample_weight_equivalence_on_dense_data,
)

from refclass import PersonalizedClassifier
from refclass.app.store.folders import Folder
from refclass.app.store.model_files import load_model, save_model
from tests.cohort import as_patients
from tests.core.by_hand import assert_true_answer, holds
from tests.planted import planted


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.filterwarnings("ignore:.*(the outcome away|outside the training range)")
@pytest.mark.slow
def test_the_estimator_passes_scikit_learns_checks():
    expected = {"check_sample_weight_equivalence_on_dense_data": "a repeated row is an accident"}
    results = check_estimator(PersonalizedClassifier(steps=1), expected_failed_checks=expected)
    check_sample_weight_equivalence_on_dense_data("", PersonalizedClassifier(steps=1, remedy=False))
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.filterwarnings("ignore:.*outside the training range")
def test_it_works_in_a_pipeline_under_cross_validation(inputs, sick):
    pipeline = make_pipeline(StandardScaler(), PersonalizedClassifier())
    scores = cross_val_score(pipeline, inputs[["age", "creatinine"]], sick, cv=2, scoring="roc_auc")
    assert scores.min() > 0.85


@pytest.mark.parametrize("kind", ["mix", "xor"])
def test_a_planted_rule_and_its_class_are_recovered(kind):
    train, test = planted(kind), planted(kind, rows=150, seed=1)
    model = PersonalizedClassifier().fit(train.inputs, train.outcome)
    answers = [model.explain(patient) for patient in as_patients(test.inputs)]

    assert np.mean([a.prediction == "True" for a in answers] != test.outcome) < 0.09
    first = [answer for answer, own in zip(answers, test.in_first_half, strict=True) if own]
    right = [a for a in first if {term.feature for term in a.rule.terms} == {"lab_0", "lab_1"}]
    assert len(right) > 0.8 * len(first)
    # lab_1's unit is a third of lab_0's.
    weights = [{term.feature: term.weight for term in answer.rule.terms} for answer in right]
    ratios = [found["lab_0"] / found["lab_1"] for found in weights]
    assert np.median(ratios) == pytest.approx(-3, rel=0.15)
    shared = [train.in_first_half[holds(a.reference_class, train.inputs)].mean() for a in right]
    assert np.median(shared) > 0.9


def test_changing_units_changes_no_risk(fitted, inputs, sick, newcomers):
    def converted(table):
        return table.assign(creatinine=table["creatinine"] * 88.4, age=2030 + table["age"] * 12)

    other = PersonalizedClassifier().fit(converted(inputs), sick)
    for old, new in zip(as_patients(newcomers), as_patients(converted(newcomers)), strict=True):
        before, after = fitted.explain(old), other.explain(new)
        assert after.prediction == before.prediction
        assert after.risk == pytest.approx(before.risk, abs=1e-6)


def test_column_order_changes_no_answer(fitted, inputs, sick, newcomers):
    other = PersonalizedClassifier().fit(inputs.iloc[:, ::-1], sick)
    for patient in as_patients(newcomers):
        before, after = fitted.explain(patient), other.explain(patient)
        assert (after.risk, after.rule) == (before.risk, before.rule)
        assert after.reference_class == before.reference_class
        assert set(after.warnings) == set(before.warnings)


@pytest.mark.parametrize("options", [{}, {"class_terms": 2}, {"method": "paper", "list_rows": 4}])
def test_saving_and_loading_changes_no_answer(options, inputs, sick, newcomers, tmp_path):
    model = PersonalizedClassifier(**options).fit(inputs[:90], sick[:90])._model
    folder = Folder(tmp_path, "the model")
    save_model(folder, model)
    folder.seal()
    loaded = load_model(folder)
    for cells in model.features.read_table(newcomers):
        assert loaded.explain(cells) == model.explain(cells)


@pytest.mark.parametrize("backend", ["threading", "loky"])
@pytest.mark.slow
def test_the_joblib_backend_changes_no_answer(backend, fitted, inputs, sick, newcomers):
    with parallel_config(backend, n_jobs=2):
        other = PersonalizedClassifier().fit(inputs, sick)
    assert (other.card_, other.subgroups_) == (fitted.card_, fitted.subgroups_)
    assert all(other.explain(p) == fitted.explain(p) for p in as_patients(newcomers))


def test_progress_rises_to_one(inputs, sick):
    shares = []
    PersonalizedClassifier().fit(inputs[:60], sick[:60], progress=shares.append)
    assert shares == sorted(shares)
    assert 0 < shares[0] < shares[-1] == 1


def awkward_tables():
    rng = np.random.default_rng(0)
    age, other = rng.normal(60, 10, 90).round(), rng.normal(size=90)
    both, old = pd.DataFrame({"age": age, "other": other}), age > 62
    yield pytest.param(both.assign(site=4.0, ward="icu"), old, id="constant columns")
    yield pytest.param(both.assign(note=np.nan), old, id="an empty column")
    yield pytest.param(both.assign(copy=age), old, id="a repeated column")
    yield pytest.param(pd.concat([both[:15]] * 6), np.tile(old[:15], 6), id="repeated rows")
    yield pytest.param(both[["age"]], old, id="one feature")
    yield pytest.param(pd.DataFrame({"old": np.where(old, "y", "n")}), old, id="one category")
    yield pytest.param(both, age >= np.sort(age)[-3], id="a rare outcome")
    yield pytest.param(both.assign(other=np.r_[other[1:], 1e300]), old, id="a wild cell")


@pytest.mark.parametrize("options", [{}, {"method": "paper", "list_rows": 8, "steps": 4}])
@pytest.mark.parametrize(("table", "outcome"), list(awkward_tables()))
@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")
def test_an_awkward_table_is_learned_and_truly_explained(table, outcome, options):
    model = PersonalizedClassifier(**options, remedy=False).fit(table, outcome)
    assert model.score(table, outcome) >= 0.9
    for patient in as_patients(table[:6]):
        assert_true_answer(model.explain(patient), patient, table, outcome)


@pytest.mark.parametrize("method", ["tuned", "paper"])
@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")
def test_a_table_with_nothing_to_learn_gives_the_outcomes_rate(method):
    table, outcome = pd.DataFrame({"site": [1.0] * 60}), np.arange(60) < 15
    model = PersonalizedClassifier(method=method).fit(table, outcome)
    answer = model.explain({"site": 1})
    assert answer.risk == pytest.approx(0.25, abs=0.03)
    assert_true_answer(answer, {"site": 1}, table, outcome)
    assert "no_better_than_chance" in {warning.code for warning in model.warnings_}


@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")
def test_a_patient_at_the_mean_gets_a_class():
    half = np.random.default_rng(0).integers(-9, 10, (40, 2)).astype(float)
    table = pd.DataFrame(np.vstack([half, -half]), columns=["a", "b"])
    outcome, patient = table["a"] > 2, {"a": 0.0, "b": 0.0}
    answer = PersonalizedClassifier().fit(table, outcome).explain(patient)
    assert answer.prediction == "False"
    assert_true_answer(answer, patient, table, outcome)
