"""`PersonalizedSurvival`, among scikit-survival's own tools."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sksurv import metrics
from sksurv.nonparametric import cumulative_incidence_competing_risks, kaplan_meier_estimator
from sksurv.util import Surv

import refclass
from refclass import PersonalizedSurvival
from tests.cohort import PATIENT, followed

pytestmark = pytest.mark.filterwarnings("ignore:.*outside the training range")
TABLE, NEW = followed(600), followed(400, seed=1)
INPUTS = list(PATIENT)
R_CODES = TABLE[["status", "months"]].assign(status=1 + (TABLE["status"] == "relapse"))


def y_of(table):
    return Surv.from_arrays(table["status"] == "relapse", table["months"], "relapse", "months")


@pytest.fixture(scope="module")
def model():
    return PersonalizedSurvival(horizon=24, time_unit="months").fit(TABLE[INPUTS], y_of(TABLE))


def test_the_mean_risk_is_kaplan_meiers_and_not_the_share_of_known_outcomes(model):
    times, survival = kaplan_meier_estimator(TABLE["status"] == "relapse", TABLE["months"])
    for time in (6, 24, 48):
        curves = model.predict_survival_function(TABLE[INPUTS])
        mean = np.mean([curve(time) for curve in curves])
        assert mean == pytest.approx(survival[times <= time][-1], abs=0.025)


def test_competing_events_give_the_aalen_johansen_risk():
    model = PersonalizedSurvival(48, positive_label="relapse", competing_labels=["death"])
    model.fit(TABLE[INPUTS], TABLE[["status", "months"]])
    ends = TABLE["status"].map({"alive": 0, "relapse": 1, "death": 2}).to_numpy()
    times, risks = cumulative_incidence_competing_risks(ends, TABLE["months"].to_numpy())
    assert model.predict(TABLE[INPUTS]).mean() == pytest.approx(risks[1][times <= 48][-1], abs=0.02)
    assert model.explain(PATIENT).outcome.startswith("relapse")


def test_the_curve_the_risk_and_the_answer_agree(model):
    patients = NEW[INPUTS].head(5)
    curves, risks = model.predict_survival_function(patients), model.predict(patients)
    assert [1 - curve(24) for curve in curves] == pytest.approx(risks)
    values = model.predict_survival_function(patients, return_array=True)
    np.testing.assert_allclose(values, [curve.y for curve in curves])
    assert (np.diff(values) <= 0).all()
    answer = model.explain(patients.head(1))
    assert str(answer).startswith("Risk of relapse within 24 months: ")
    for point in answer.risk_over_time:
        assert point.risk == pytest.approx(1 - curves[0](point.time))


def test_score_is_unos_c_index(model):
    y, risks = y_of(NEW), model.predict(NEW[INPUTS])
    expected = metrics.concordance_index_ipcw(y, y, risks, tau=24.01)[0]
    assert model.score(NEW[INPUTS], y) == pytest.approx(expected, abs=1e-3)
    assert expected > 0.7


@pytest.mark.parametrize(
    ("scorer", "least"),
    [
        (lambda model: metrics.as_integrated_brier_score_scorer(model, [6, 12, 24]), -0.2),
        (lambda model: metrics.as_cumulative_dynamic_auc_scorer(model, [12, 24]), 0.7),
    ],
)
def test_it_works_in_scikit_survivals_searches(scorer, least):
    table = TABLE.head(300).assign(months=TABLE["months"].clip(upper=40))
    table.loc[table["months"] == 40, "status"] = "alive"
    grid = {"estimator__max_columns": [1, 2]}
    search = GridSearchCV(scorer(PersonalizedSurvival(24)), grid, cv=2, refit=False)
    search.fit(table[INPUTS], y_of(table))
    assert search.best_params_ == {"estimator__max_columns": 2}
    assert search.best_score_ > least


def test_it_saves_and_pickles(model, tmp_path):
    model.save(tmp_path / "model")
    for opened in refclass.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert (type(opened), opened.get_params()) == (type(model), model.get_params())
        assert opened.explain(PATIENT) == model.explain(PATIENT)
        assert (opened.card_, opened.chart_) == (model.card_, model.chart_)
        assert opened.score(NEW[INPUTS], y_of(NEW)) == model.score(NEW[INPUTS], y_of(NEW))


def test_another_horizon_needs_no_training(model):
    later = model.revise(horizon=48)
    curves = model.predict_survival_function(NEW[INPUTS])
    assert later.predict(NEW[INPUTS]) == pytest.approx([1 - curve(48) for curve in curves])
    assert (later.horizon, later.card_.performance.follow_up.horizon) == (48, 48)
    assert later.card_.performance.rate.estimate > model.card_.performance.rate.estimate + 0.1
    assert later.chart_.lines == model.chart_.lines
    assert later.chart_.totals[3].risk > model.chart_.totals[3].risk
    for time, words in (500, "longest horizon"), (1e-3, "had the event"):
        with pytest.raises(ValueError, match=words):
            model.revise(horizon=time)


def test_a_censored_table_recalibrates(model):
    sooner = NEW.assign(months=NEW["months"] * 0.6)
    times, survival = kaplan_meier_estimator(sooner["status"] == "relapse", sooner["months"])
    local = model.revise(sooner[INPUTS], y_of(sooner))
    observed = 1 - survival[times <= 24][-1]
    assert local.predict(sooner[INPUTS]).mean() == pytest.approx(observed, abs=0.01)
    assert model.predict(sooner[INPUTS]).mean() < observed - 0.05


def test_without_a_horizon_it_is_near_the_events_median():
    model = PersonalizedSurvival().fit(NEW[INPUTS], y_of(NEW))
    median = NEW["months"][NEW["status"] == "relapse"].median()
    assert model.explain(PATIENT).horizon == pytest.approx(median, rel=0.06)


@pytest.mark.parametrize(
    ("y", "options", "words"),
    [
        (TABLE["months"], {}, "status, and then time"),
        (TABLE[["months", "status"]], {}, "status, and then time"),
        (TABLE[["status", "months"]], {"positive_label": "relapse"}, "row .* is neither"),
        (TABLE[["status", "months"]].assign(status=0), {}, "No row of y has the event"),
        (TABLE[["status", "months"]].assign(status=True, months=-1), {}, "negative on row 0"),
        (R_CODES, {}, "row .* is neither"),
        (R_CODES, {"positive_label": 2, "competing_labels": 2}, "cannot be one of competing"),
        (y_of(TABLE), {"horizon": 200}, "longest horizon"),
        (y_of(TABLE), {"horizon": 0.01}, "had the event"),
        (y_of(TABLE), {"time_unit": "weeks"}, "time_unit"),
    ],
)
def test_bad_follow_up_is_refused_with_the_cause(y, options, words):
    with pytest.raises(ValueError, match=words):
        PersonalizedSurvival(**options).fit(TABLE[INPUTS], y)


def test_another_tables_statuses_must_be_mapped(model):
    own = model.evaluate(TABLE[INPUTS], y_of(TABLE)).performance.rate
    with pytest.raises(ValueError, match="is neither"):
        model.evaluate(TABLE[INPUTS], R_CODES)
    assert model.evaluate(TABLE[INPUTS], R_CODES, positive_label=2).performance.rate == own
    labels = {"positive_label": "relapse", "competing_labels": "death"}
    found = model.evaluate(TABLE[INPUTS], TABLE[["status", "months"]], **labels).performance
    died = (TABLE["status"] == "death") & (TABLE["months"] <= 24)
    assert found.follow_up.competing == died.sum()


def test_a_blank_time_or_status_is_left_out_and_counted():
    y = R_CODES.astype(float)
    y.iloc[:7, 0] = y.iloc[7:12, 1] = np.nan
    with pytest.warns(UserWarning, match="12 rows were left out"):
        model = PersonalizedSurvival(24, positive_label=2).fit(TABLE[INPUTS], y)
    times, survival = kaplan_meier_estimator(y["status"][12:] == 2, y["months"][12:])
    assert model.unique_times_.tolist() == sorted(set(y["months"][12:]))
    assert len(model._model.cells) == len(y) - 12
    for found in model.card_, model.evaluate(TABLE[INPUTS], y):
        assert found.performance.rows == len(y) - 12
        assert found.performance.rate.estimate == pytest.approx(1 - survival[times <= 24][-1])
        assert "rows_without_outcome" in [warning.code for warning in found.warnings]


@pytest.mark.parametrize("factor", [30.4, 7])
def test_follow_up_in_another_unit_is_named_and_not_recalibrated_on(model, factor):
    y = y_of(NEW.assign(months=NEW["months"] * factor))
    assert "other_time_unit" in [one.code for one in model.evaluate(NEW[INPUTS], y).warnings]
    with pytest.raises(ValueError, match="another unit"):
        model.revise(NEW[INPUTS], y)


def test_another_horizon_drops_the_gains_that_were_measured_at_the_first():
    model = PersonalizedSurvival(24, max_columns=2).fit(NEW[INPUTS], y_of(NEW))
    assert model.card_.column_gains
    assert not model.revise(horizon=12).card_.column_gains


def test_a_case_cohort_table_gives_the_populations_risks_at_every_time():
    random = np.random.default_rng(0)
    inputs = pd.DataFrame(random.normal(size=(20_000, 2)), columns=["a", "b"])
    hazards = 0.008 * np.exp(inputs.to_numpy() @ [0.9, 0.6])
    times, left = random.exponential(1 / hazards), random.uniform(0, 15, len(inputs))
    y = Surv.from_arrays(times < left, np.minimum(times, left))
    drawn = (times < left) | (random.random(len(inputs)) < 0.06)
    truth = {time: np.mean(-np.expm1(-hazards * time)) for time in (1, 3, 8)}
    trained = PersonalizedSurvival(3, outcome_rate=truth[3]).fit(inputs[drawn], y[drawn])
    sampled = PersonalizedSurvival(3).fit(inputs[drawn], y[drawn])
    for model in trained, sampled.revise(outcome_rate=truth[3]):
        auc = roc_auc_score(times <= 3, model.predict(inputs))
        assert model.card_.performance.auc.estimate == pytest.approx(auc, abs=0.025)
        for time, risk in truth.items():
            moved = model.revise(horizon=time)
            assert moved.predict(inputs).mean() == pytest.approx(risk, rel=0.12)
            rate = moved.card_.performance.rate.estimate
            assert rate == pytest.approx(risk, rel=0.12)
            assert f"{100 * rate:.1f}% have the outcome" in moved.card_.notes[-1]
