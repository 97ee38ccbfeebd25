"""A robust model's answer: its points, its interval, its blanks and its curves."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from refclass import RobustHalfspaceClassifier
from tests.cohort import PATIENT, cohort
from tests.core.by_hand import text_holds

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TABLE = cohort(300)
INPUTS, SICK = TABLE.iloc[:, 1:-1], TABLE["outcome"] == "sick"


@pytest.fixture(scope="module")
def model():
    return RobustHalfspaceClassifier(0.05).fit(INPUTS, SICK)


def labs(rows, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 4)), columns=list("abcd"))
    risks = expit(table @ [1.5, -1, 0.5, 0] - 0.5)
    return table, rng.random(rows) < risks, risks


@pytest.mark.parametrize(
    "patient",
    [PATIENT, PATIENT | {"pressure": None}, PATIENT | {"sex": "x", "ward": "day"}, {"age": 50}],
    ids=["whole", "a blank", "unseen levels", "nearly empty"],
)
def test_the_points_and_the_rule_both_give_the_risk(model, patient):
    answer = model.explain(patient)
    terms, rule = answer.risk_terms, answer.rule
    log_odds = pytest.approx(logit(answer.risk))
    assert terms.baseline + sum(term.points for term in terms.terms) == log_odds
    assert sum(term.weight * term.value for term in rule.terms) - rule.threshold == log_odds
    assert text_holds(rule) == (answer.prediction == "True")
    row = pd.DataFrame([patient], columns=INPUTS.columns)
    assert model.predict_proba(row)[0, 1] == pytest.approx(answer.risk)
    assert answer.risk_interval.low < answer.risk < answer.risk_interval.high


def test_a_blank_driver_is_the_one_worth_measuring(model):
    answer = model.explain(PATIENT | {"age": None, "creatinine": 1.1, "sex": None})
    assert answer.worth_measuring == "age"
    assert answer.risk_if_known.low < 0.5 < answer.risk_if_known.high
    assert "missing_value_matters" in [notice.code for notice in answer.warnings]
    assert model.explain(PATIENT).risk_if_known is None


def test_an_unfilled_form_earns_no_points_for_its_blanks(model):
    answer = model.explain({"age": 50})
    assert "too_many_blanks" in [notice.code for notice in answer.warnings]
    assert [term.feature for term in answer.risk_terms.terms if term.points] == ["age"]


def test_a_curve_gives_the_points_of_an_answer(model):
    for curve in model._model.curves():
        knot = curve.points[-1]
        terms = model.explain(PATIENT | {curve.feature: knot.value}).risk_terms.terms
        assert {t.feature: t.points for t in terms}[curve.feature] == pytest.approx(knot.points)
        assert knot.low < knot.points < knot.high


def test_another_threshold_changes_no_risk(model):
    cells = model._model.features.read_table(INPUTS)
    assert model._model.with_threshold(0.1).risks(cells) == pytest.approx(model._model.risks(cells))


def test_the_interval_covers_the_true_risk():
    new, _, risks = labs(40, seed=99)
    covered = []
    for seed in range(6):
        model = RobustHalfspaceClassifier(0.05).fit(*labs(400, seed)[:2])
        intervals = [model.explain(patient).risk_interval for patient in new.to_dict("records")]
        covered += [
            found.low <= risk <= found.high for found, risk in zip(intervals, risks, strict=True)
        ]
    assert np.mean(covered) >= 0.9


@pytest.mark.parametrize("method", ["tuned", "paper"])
def test_a_declared_direction_holds_against_the_data(method):
    declared = {name: {"direction": "decreasing"} for name in "ab"}
    model = RobustHalfspaceClassifier(0.05, method, columns=declared).fit(*labs(200, 0)[:2])
    a, b, c, _ = model._model.weights
    assert a == pytest.approx(0, abs=1e-9)
    assert b < 0 < c


def test_tripling_the_positives_weight_triples_the_odds():
    table, outcome, _ = labs(400, 0)
    plain, tripled = (
        RobustHalfspaceClassifier(0.01).fit(table, outcome, sample_weight=weights)
        for weights in (None, 1 + 2 * outcome)
    )
    moved = logit(tripled.predict_proba(table)[:, 1]) - logit(plain.predict_proba(table)[:, 1])
    assert moved.mean() == pytest.approx(np.log(3), abs=0.15)


def test_a_very_skewed_column_of_noise_costs_no_auc():
    (table, outcome, _), (new, new_outcome, _) = labs(400, 0), labs(2000, 1)
    table["d"], new["d"] = np.exp(3 * table["d"]), np.exp(3 * new["d"])

    def auc(names):
        model = RobustHalfspaceClassifier().fit(table[names], outcome)
        return roc_auc_score(new_outcome, model.predict_proba(new[names])[:, 1])

    assert auc(list("abcd")) > auc(list("abc")) - 0.005
