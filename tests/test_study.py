"""A whole study from a notebook: few columns, a chart, a rival, a population, another hospital."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from refclass import PersonalizedClassifier, RobustHalfspaceClassifier
from tests.cohort import PATIENT, cohort
from tests.planted import population

pytestmark = pytest.mark.filterwarnings("ignore:.*outside the training range")
INPUTS = list(PATIENT)
TABLE, NEW = cohort(600), cohort(1000, seed=1)
X, Y, NEW_X, NEW_Y = TABLE[INPUTS], TABLE["outcome"], NEW[INPUTS], NEW["outcome"]
BOTH = pytest.mark.parametrize("learner", [PersonalizedClassifier, RobustHalfspaceClassifier])


@pytest.fixture(scope="module", params=[PersonalizedClassifier, RobustHalfspaceClassifier])
def model(request):
    return request.param(positive_label="sick").fit(X, Y)


def risks(model, table):
    return model.predict_proba(table)[:, list(model.classes_).index(model.positive_label)]


def by_chart(chart, table):
    def met(line):
        cells = table[line.feature]
        if line.levels:
            return cells.isin(line.levels)
        low, high = (-np.inf if line.low is None else line.low), line.high or np.inf
        return cells.between(low, high, "left")

    totals = sum(line.points * met(line) for line in chart.lines)
    return totals.map({total.points: total.risk for total in chart.totals})


def codes(result):
    return {warning.code for warning in result.warnings}


def test_the_charts_figures_hold_on_new_patients(model):
    chart, reached = model.chart_, roc_auc_score(NEW_Y == "sick", by_chart(model.chart_, NEW))
    assert chart.performance.auc.low < reached < chart.performance.auc.high
    assert sum(total.size for total in chart.totals) <= len(TABLE)
    rivals = {one.name: one.performance for one in model.evaluate(NEW_X, NEW_Y).baselines}
    assert rivals["points_chart"].auc.estimate == pytest.approx(reached)


@BOTH
def test_max_columns_keeps_those_that_matter_and_takes_the_whole_table(learner):
    model = learner(positive_label="sick", max_columns=2).fit(X, Y)
    gains = model.card_.column_gains
    assert {one.feature for one in gains if one.used} == {"age", "creatinine"}
    assert gains[1].auc.estimate - gains[0].auc.estimate > 0.05
    assert gains[-1].auc.estimate - gains[1].auc.estimate < 0.02
    assert {term.feature for term in model.explain(PATIENT).risk_terms.terms} == {
        "age",
        "creatinine",
    }
    np.testing.assert_array_equal(risks(model, NEW_X), risks(model, NEW_X.assign(pressure=90)))
    assert model.evaluate(NEW[["age", "creatinine"]], NEW_Y).performance.auc.estimate > 0.85


def test_choosing_among_many_columns_of_noise_does_not_flatter_the_card():
    rng = np.random.default_rng(0)
    noise, outcome = rng.normal(size=(150, 150)), rng.random(150) < 0.5
    card = PersonalizedClassifier(max_columns=5).fit(noise, outcome).card_
    assert card.performance.auc.estimate < 0.6
    assert max(one.auc.estimate for one in card.column_gains) < 0.62


def test_a_score_for_which_lower_is_worse_is_compared_and_not_learnt_from():
    scored = X.assign(fitness=-X["age"])
    model = PersonalizedClassifier(positive_label="sick").fit(scored, Y, existing_score="fitness")
    found = model.card_.existing_score
    assert found.auc.estimate == pytest.approx(roc_auc_score(Y == "sick", X["age"]))
    assert (found.lower_is_worse, found.better) == (True, "model")
    assert "fitness" not in {curve.feature for curve in model.curves_}


@BOTH
def test_with_the_populations_rate_a_case_control_table_gives_its_risks(learner):
    inputs, outcome, _ = population(20_000, seed=0, offset=-4.35)
    rows = np.r_[np.flatnonzero(outcome)[:400], np.flatnonzero(~outcome)[:400]]
    options = {"decision_threshold": 0.1, "positive_label": True}
    sampled = learner(**options).fit(inputs.iloc[rows], outcome[rows])
    trained = learner(**options, outcome_rate=outcome.mean()).fit(inputs.iloc[rows], outcome[rows])
    assert risks(sampled, inputs).mean() > 0.2
    for model in trained, sampled.revise(outcome_rate=outcome.mean()):
        assert risks(model, inputs).mean() == pytest.approx(outcome.mean(), rel=0.2)
        assert by_chart(model.chart_, inputs).mean() == pytest.approx(outcome.mean(), rel=0.25)
        value, alerts = model.card_.performance.positive_predictive_value, model.predict(inputs)
        assert value.low < outcome[alerts].mean() < value.high


def test_an_evaluation_gives_groups_of_several_columns(model):
    found = model.evaluate(NEW_X, NEW_Y, by=["sex", "ward"])
    women = NEW["sex"] == "female"
    assert [group.by for group in found.groups] == ["sex"] * 2 + ["ward"] * 3
    expected = roc_auc_score(NEW_Y[women] == "sick", risks(model, NEW_X[women]))
    assert found.groups[0].performance.auc.estimate == pytest.approx(expected)
    with pytest.raises(ValueError, match="'mrn'"):
        model.evaluate(NEW.head(20), NEW_Y.head(20), by="mrn")


def test_another_hospitals_names_units_and_labels_are_mapped(model):
    theirs = NEW_X.assign(sex=NEW["sex"].str[0], creatinine=NEW["creatinine"] * 88.4)
    columns = {
        "age": {"column": "Alter"},
        "sex": {"levels": {"f": "female", "m": "male"}},
        "creatinine": {"factor": 1 / 88.4},
    }
    theirs, y = theirs.rename(columns={"age": "Alter"}), (NEW_Y == "sick").astype(int)
    mapped = model.evaluate(theirs, y, columns=columns, positive_label=1).performance
    own = model.evaluate(NEW_X, NEW_Y).performance
    assert mapped.brier.estimate == pytest.approx(own.brier.estimate)


def test_training_rows_are_known_in_any_order_and_in_part(model):
    mixed = pd.concat([TABLE.sample(100, random_state=0), NEW.head(100)])
    assert "training_data" in codes(model.evaluate(mixed[INPUTS], mixed["outcome"]))
    assert "training_data" not in codes(model.evaluate(NEW_X, NEW_Y))


@pytest.mark.parametrize("factor", [88.4, 2.5])
def test_a_table_in_another_unit_cannot_recalibrate(model, factor):
    with pytest.raises(ValueError, match="'creatinine'"):
        model.revise(NEW_X.assign(creatinine=NEW["creatinine"] * factor), NEW_Y)


def test_a_revision_is_a_new_estimator_with_the_curve_that_the_evaluation_foretold(model):
    local = NEW.drop(NEW.index[NEW_Y == "sick"][::2])
    before, foretold = risks(model, NEW_X), model.evaluate(local[INPUTS], local["outcome"])
    revised = model.revise(local[INPUTS], local["outcome"], decision_threshold=0.2)
    rate = (local["outcome"] == "sick").mean()
    assert risks(revised, local[INPUTS]).mean() == pytest.approx(rate, abs=1e-6)
    assert by_chart(revised.chart_, local).mean() == pytest.approx(rate, abs=1e-3)
    assert revised.card_.performance.decision_curve == foretold.recalibrated_curve
    assert revised.get_params()["decision_threshold"] == revised.decision_threshold_ == 0.2
    np.testing.assert_array_equal(risks(model, NEW_X), before)


def test_every_result_prints_in_a_screenful_draws_itself_and_gives_frames():
    inputs, outcome, _ = population(400, seed=0, width=30)
    inputs = inputs.rename(columns={"lab_0": "<b>lab"})
    model = PersonalizedClassifier().fit(inputs, outcome)
    evaluation, answer = model.evaluate(inputs, outcome), model.explain(inputs.iloc[0])
    with_tables = model.card_, model.curves_, model.chart_, model.subgroups_, evaluation, answer
    for result in (*with_tables, model.findings_):
        assert 0 < len(str(result).splitlines()) <= 60
        assert "<b>" not in result._repr_html_()
        assert str(pickle.loads(pickle.dumps(result))) == str(result)
    assert all(result.tables for result in with_tables)
    curve = model.curves_.tables["<b>lab"]
    own = next(one for one in model.curves_ if one.feature == "<b>lab")
    assert curve["Points"].tolist() == [point.points for point in own.points]


def test_the_report_holds_the_statement_and_the_evaluations(model):
    evaluation = model.evaluate(NEW_X, NEW_Y)
    report = model.report("Sepsis <1>", [evaluation], {"intended_use": "On admission"})
    assert "Sepsis &lt;1&gt;" in report and "On admission" in report
    assert f"{evaluation.performance.auc.estimate:.3f}" in report
    with pytest.raises(ValueError, match="purpose"):
        model.report(statement={"purpose": "On admission"})


@pytest.mark.filterwarnings("ignore:.*creatinine")
def test_an_accident_in_training_does_not_make_clean_patients_look_different():
    site = np.arange(len(X)) % 4
    table = X.assign(creatinine=X["creatinine"].where(site > 0, X["creatinine"] * 88.4))
    model = PersonalizedClassifier(positive_label="sick").fit(table, Y, report_by=site)
    assert model.findings_.items
    assert model.evaluate(NEW_X, NEW_Y).differences == ()


def test_columns_play_their_parts_by_name_and_new_patients_need_only_the_models():
    table = X.assign(score=X["age"] // 10, person=X.index // 2, weight=1 + X.index % 2)
    roles = {"groups": "person", "sample_weight": "weight", "validate_by": "ward"}
    model = PersonalizedClassifier(positive_label="sick", max_columns=2)
    card = model.fit(table, Y, existing_score="score", **roles).card_
    assert (card.performance.patients, card.performance.weighted) == (300, True)
    assert card.validation.by == "ward"
    assert list(risks(model, table[["creatinine", "age"]])) == list(risks(model, table))
    with pytest.raises(ValueError, match="age"):
        model.predict(table.drop(columns="age"))
    later = model.evaluate(NEW_X.assign(score=NEW["age"] // 10), NEW_Y).existing_score
    assert later.auc.estimate == pytest.approx(roc_auc_score(NEW_Y == "sick", NEW["age"] // 10))


@BOTH
def test_an_evaluations_baselines_are_at_the_populations_rate_too(learner):
    model = learner(positive_label="sick", outcome_rate=0.05).fit(X, Y)
    for baseline in model.evaluate(NEW_X, NEW_Y, outcome_rate=0.05).baselines:
        assert abs(baseline.performance.calibration.observed_less_expected.estimate) < 0.02


def test_unnamed_groupings_are_all_kept_and_levels_may_be_numbers(model):
    women, old = (NEW["sex"] == "female").to_numpy(), (NEW["age"] > 60).to_numpy()
    found = model.evaluate(NEW_X, NEW_Y, by=[women, old])
    sizes = [group.performance.rows for group in found.groups]
    assert sizes == [sum(~women), sum(women), sum(~old), sum(old)]
    columns = {"sex": {"levels": {1: "male", 2: "female"}}}
    coded = model.evaluate(NEW_X.assign(sex=1 + women), NEW_Y, by=list(old), columns=columns)
    assert (coded.performance, len(coded.groups)) == (found.performance, 2)
