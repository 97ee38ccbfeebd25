import numpy as np
import pandas as pd
import pytest

from refclass import PersonalizedClassifier, RobustHalfspaceClassifier, load
from refclass.core.data.cohort import Cohort
from refclass.core.data.features import learn_features
from refclass.core.data.outcome import Outcome
from refclass.core.notices import InputError
from refclass.core.training.validation import MOST_FITS, design_validation

LEARNERS = [PersonalizedClassifier, RobustHalfspaceClassifier]
ROWS = 600
DAYS = pd.Series(pd.date_range("2020-01-01", periods=ROWS), name="admitted")


def table(turned=slice(0)):
    """In the rows `turned`, the one useful column points the other way."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(ROWS, 2)), columns=["marker", "noise"])
    log_odds = 2.5 * X["marker"].to_numpy()
    log_odds[turned] *= -1
    return X, log_odds + rng.logistic(size=ROWS) > 0


def design(values, groups=None, outcome=None):
    X, y = table()
    cohort = Cohort(
        *learn_features(X, {}),
        Outcome.of(y if outcome is None else outcome, patients=groups),
        "no",
        "yes",
    )
    return design_validation(values, cohort, np.ones(ROWS, bool))


@pytest.mark.parametrize("learner", LEARNERS)
def test_the_one_site_where_the_model_fails_is_shown_and_named(learner, tmp_path):
    sites = pd.Series(np.repeat(["a", "b", "c", "d", "e"], ROWS // 5), name="site")
    model = learner().fit(*table(turned=sites == "c"), validate_by=sites)
    found = model.card_.validation
    aucs = {group.level: group.performance.auc for group in found.groups}
    assert (found.by, list(aucs)) == ("site", list("abcde"))
    assert aucs.pop("c").high < 0.3 < 0.7 < min(auc.low for auc in aucs.values())
    (warning,) = [one for one in model.warnings_ if one.code == "worse_in_group"]
    assert "site 'c'" in warning.message
    model.save(tmp_path / "model")
    assert load(tmp_path / "model").card_ == model.card_


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_period_is_scored_by_the_past_even_if_the_future_would_serve_better(learner):
    X, y = table(turned=slice(ROWS // 5))
    mixed = np.random.default_rng(1).permutation(ROWS)
    found = learner().fit(X.iloc[mixed], y[mixed], validate_by=DAYS.iloc[mixed]).card_.validation
    assert found.in_time
    assert found.groups[0].level == "2020-04-30 to 2020-08-27"
    assert [group.trained_on for group in found.groups] == [120, 240, 360, 480]
    assert found.groups[0].performance.auc.high < 0.3 < 0.7 < found.groups[-1].performance.auc.low


@pytest.mark.parametrize("learner", LEARNERS)
def test_validation_changes_neither_the_model_nor_its_other_figures(learner):
    X, y = table()
    plain, tested = learner().fit(X, y), learner().fit(X, y, validate_by=np.arange(ROWS) % 2)
    assert (plain.predict_proba(X) == tested.predict_proba(X)).all()
    assert plain.card_.performance == tested.card_.performance
    assert plain.card_.validation is None


def test_many_sites_take_a_bounded_number_of_fits_and_none_is_split():
    sites = np.arange(ROWS) % 37
    found = design(sites)
    assert len(found.folds) == MOST_FITS
    assert found.levels == tuple(map(str, range(37)))
    assert sorted(np.concatenate([fold.held_out for fold in found.folds])) == list(range(ROWS))
    assert not any(set(sites[fold.train]) & set(sites[fold.held_out]) for fold in found.folds)


@pytest.mark.parametrize("values", [np.arange(ROWS) // 200, DAYS])
def test_no_model_learns_from_a_patient_whom_it_scores(values):
    patients = np.random.default_rng(0).integers(ROWS, size=ROWS)
    for fold in design(values, patients).folds:
        assert not set(patients[fold.train]) & set(patients[fold.held_out])


def test_tiny_sites_are_not_named():
    assert design(["Ann", "Bob", None] * 2 + ["x", "y", "z"] * 198).levels == (
        *"xyz",
        "(groups of under 5 rows)",
    )


@pytest.mark.parametrize("lone", ["Ann", None])
def test_no_group_gives_away_one_patients_risk_and_outcome(lone):
    planned = design([lone] + ["x"] * 299 + ["y"] * 300)
    assert planned.levels == ("x", "y")
    assert [0 in fold.train for fold in planned.folds] == [True, True]
    assert "only learnt from" in planned.notes[-1]
    with pytest.raises(InputError, match="two groups of 5 or more"):
        design([lone] + ["x"] * 599)


def test_years_are_times_only_in_a_column_that_is_called_so():
    years = pd.Series(2018 + np.arange(ROWS) % 3)
    assert design(years.rename("surgery_year")).in_time
    assert not design(years.rename("centre")).in_time


def test_rows_with_no_date_are_in_no_fold():
    found = design(DAYS.where(np.arange(ROWS) >= 50))
    assert min(min(*fold.train, *fold.held_out) for fold in found.folds) == 50
    assert "no date: 50" in found.notes[-1]


def test_a_site_that_holds_every_case_is_said_to_be_untested():
    found = design(np.arange(ROWS) // 200, outcome=np.arange(ROWS) < 40)
    assert len(found.folds) == 2
    assert found.notes[-1].startswith("Not tested: '0'")


@pytest.mark.parametrize(
    ("values", "code"),
    [
        ("site", "invalid_groups"),
        (["one"] * ROWS, "too_few_groups"),
        (["2020-01-01"] * ROWS, "too_few_groups"),
        (pd.Series([None] * ROWS, name="year"), "too_few_groups"),
        (np.arange(ROWS), "too_many_levels"),
        (table()[0]["noise"].round(), "validate_by_reused"),
        (table()[1], "cannot_validate"),
    ],
)
def test_a_column_that_cannot_validate_is_refused(values, code):
    with pytest.raises(InputError) as refusal:
        design(values)
    assert (refusal.value.code, refusal.value.field) == (code, "validate_by")


@pytest.mark.parametrize(
    "learner",
    [
        PersonalizedClassifier(method="paper", list_rows=10, shortlist=3, steps=2),
        PersonalizedClassifier(max_noise_rate=0.1, min_sensitivity=0.9),
        RobustHalfspaceClassifier(method="paper"),
    ],
)
def test_other_methods_validate_too_at_the_threshold_in_use(learner):
    X, y = table()
    model = learner.fit(X[:160], y[:160], validate_by=["a", "b"] * 80)
    for group in model.card_.validation.groups:
        found = group.performance
        curve = {point.threshold: point.true_positives for point in found.decision_curve}
        assert found.auc.low > 0.5
        assert curve[model.decision_threshold_] / found.positives == found.sensitivity.estimate
