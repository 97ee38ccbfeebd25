"""The manners that both estimators share."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from refclass import PersonalizedClassifier, RobustHalfspaceClassifier
from refclass.core.notices import InputError
from tests.cohort import cohort

TABLE = cohort(60)
INPUTS, LABELS = TABLE[["age", "creatinine", "ward"]], TABLE["outcome"]


@pytest.mark.parametrize("positive", ["sick", "well", None])
def test_probabilities_follow_classes_whichever_label_is_positive(positive):
    model = PersonalizedClassifier(positive_label=positive).fit(INPUTS, LABELS)
    assert model.classes_.tolist() == ["sick", "well"]
    assert roc_auc_score(LABELS, model.predict_proba(INPUTS)[:, 1]) > 0.85
    assert model.explain(INPUTS.iloc[0]).positive_label == (positive or "well")


def test_a_patient_may_be_a_mapping_a_series_a_frame_or_an_array():
    model, row = PersonalizedClassifier().fit(INPUTS, LABELS), INPUTS.iloc[3]
    forms = [row, INPUTS.iloc[[3]], row.to_numpy()]
    assert [model.explain(form) for form in forms] == [model.explain(row.to_dict())] * 3
    with pytest.raises(InputError, match="one patient"):
        model.explain(INPUTS)


def test_one_and_its_other_spellings_are_one_label():
    labels = np.where(LABELS == "sick", np.array([1, 1.0, "1"] * 20, dtype=object), 0)
    model = PersonalizedClassifier(positive_label="1.0").fit(INPUTS, labels)
    assert model.card_.performance.positives == (LABELS == "sick").sum()


@pytest.mark.parametrize(
    ("labels", "positive", "message"),
    [
        (["sick"] * 60, None, "one class"),
        (["a", "b", "c"] * 20, None, "3 classes"),
        (["sick", "well", None] * 20, None, "Leave those rows out"),
        (LABELS, "ill", "'sick' or 'well'"),
    ],
)
def test_a_bad_outcome_is_refused_with_its_cause(labels, positive, message):
    with pytest.raises(InputError, match=message):
        PersonalizedClassifier(positive_label=positive).fit(INPUTS, labels)


@pytest.mark.parametrize(
    "cells",
    [
        TABLE["mrn"],
        pd.date_range("2020-01-01", periods=60),
        pd.to_timedelta(range(60), unit="D"),
    ],
    ids=["identifiers", "dates", "durations"],
)
def test_a_column_that_would_be_a_level_a_row_is_refused_by_name(cells):
    with pytest.raises(InputError, match=r"'extra' .* Drop"):
        PersonalizedClassifier().fit(INPUTS.assign(extra=cells), LABELS)


def test_predict_warns_of_a_level_that_training_never_saw():
    model = RobustHalfspaceClassifier().fit(INPUTS, LABELS)
    with pytest.warns(UserWarning, match="'ward' has a level"):
        model.predict(INPUTS.assign(ward="day"))


@pytest.mark.parametrize("learner", [PersonalizedClassifier, RobustHalfspaceClassifier])
def test_a_card_admits_few_outcomes_no_signal_and_grouped_rows(learner):
    model = learner().fit(INPUTS, np.arange(60) % 4 == 0, groups=np.arange(60) // 2)
    assert {"few_outcomes", "no_better_than_chance"} <= {w.code for w in model.warnings_}
    assert any("held out together" in note for note in model.card_.notes)


@pytest.fixture(scope="module")
def declared():
    columns = {"age": {"min": 18, "max": 110}, "creatinine": {"required": True}}
    return RobustHalfspaceClassifier(columns=columns).fit(INPUTS, LABELS)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"age": 17.9}, "'age' is below its declared min"),
        ({"age": 111}, "'age' is above its declared max"),
        ({"creatinine": np.nan}, "'creatinine' is required"),
        ({"creatinine": "<0.8"}, "read as that bound"),
    ],
)
def test_predict_proba_warns_of_what_one_patient_is_refused_or_warned_for(declared, change, cause):
    with pytest.warns(UserWarning) as caught:
        declared.predict_proba(INPUTS.assign(**change))
    assert any(cause in str(warning.message) for warning in caught)
    assert {warning.filename for warning in caught} == {__file__}


@pytest.mark.parametrize("dtype", ["float32", "Float64", "double[pyarrow]", "Int64"])
def test_a_table_of_any_numbers_gets_each_patients_own_risk(dtype):
    table = TABLE[["age", "pressure"]]
    model = RobustHalfspaceClassifier().fit(table, LABELS)
    risks = [answer.risk for answer in model.explain_all(table)]
    assert model.predict_proba(table.astype(dtype))[:, 1] == pytest.approx(risks)
    with pytest.raises(InputError, match="'age' takes a finite number"):
        model.predict_proba(table.assign(age=np.inf))


def test_explain_all_answers_each_row_and_names_one_that_it_refuses(declared):
    rows = INPUTS.head(4)
    assert declared.explain_all(rows) == [declared.explain(row) for _, row in rows.iterrows()]
    with pytest.raises(InputError, match="Row 2: 'age' must be at least 18"):
        declared.explain_all(rows.assign(age=[50, 60, 7, 70]))


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        lambda table: table.to_numpy(object),
        lambda t: t.to_numpy(str),
        lambda t: t.to_numpy().tolist(),
    ],
    ids=["polars", "objects", "texts", "lists"],
)
def test_other_tables_give_the_risks_that_pandas_gives(declared, convert):
    table = convert(INPUTS)
    model = RobustHalfspaceClassifier().fit(table, pl.Series(LABELS))
    assert model.predict_proba(table) == pytest.approx(declared.predict_proba(INPUTS))
    assert model.explain(table[3]).risk == pytest.approx(declared.explain(INPUTS.iloc[3]).risk)


def test_columns_that_are_named_by_integers_are_matched_by_name():
    table = INPUTS.set_axis([7, 8, 9], axis=1)
    model, turned = RobustHalfspaceClassifier().fit(table, LABELS), table[[8, 9, 7]]
    np.testing.assert_array_equal(model.predict_proba(turned), model.predict_proba(table))
    forms = [turned.iloc[0], turned.iloc[[0]], turned.iloc[0].to_dict()]
    assert [model.explain(form) for form in forms] == [model.explain(table.to_numpy()[0])] * 3
    with pytest.raises(InputError, match="7, 8, 9"):
        model.predict(table.set_axis([8, 9, 10], axis=1))


@pytest.mark.parametrize("seed", [None, np.random.RandomState(1)])
def test_random_state_is_what_scikit_learn_allows(seed):
    model = RobustHalfspaceClassifier(random_state=seed).fit(INPUTS, LABELS)
    assert model.score(INPUTS, LABELS) > 0.75


@pytest.mark.parametrize("said", [{"minimum": 0}, {"min": "low"}, 3])
def test_a_bad_declaration_is_refused_by_name(said):
    with pytest.raises(InputError, match="Declare 'age'"):
        RobustHalfspaceClassifier(columns={"age": said}).fit(INPUTS, LABELS)
