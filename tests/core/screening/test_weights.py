"""The report for a data steward, and the screen in front of the personalized learner."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from benchmarks.attacks import FIXED_ATTACKS, Adversary
from refclass import PersonalizedClassifier, RobustHalfspaceClassifier
from refclass.core.screening.grouping import read_grouping
from refclass.core.screening.weights import Screening
from tests.cohort import cohort
from tests.core.by_hand import holds
from tests.planted import planted

pytestmark = pytest.mark.filterwarnings("ignore:.*outside the training range")


def test_a_far_row_is_named_with_its_column_and_distance():
    table = cohort(401)
    usual = table["creatinine"].drop(7)
    centre = np.quantile(usual, 0.5, method="lower")
    distances = (usual - centre).abs()
    table.loc[7, "creatinine"] = centre - 410 * distances[distances > 0].quantile(0.5, "lower")
    model = RobustHalfspaceClassifier(remedy=False).fit(table.iloc[:, 1:-1], table["outcome"])
    screening = model.screening_
    assert (screening.weights[7], screening.suspicion[7]) == (0, 1)
    assert screening.reasons[7].endswith("creatinine is 410 robust deviations below the median")
    assert len(screening.reasons) == len(table)
    assert all(screening.reasons)


def test_the_report_puts_the_site_that_lost_most_first():
    weights = np.tile([1, 0, 0.5, 1, 0.75], 5)
    screening = Screening(weights, np.zeros(25), ("",) * 25, 2.0, 1.0, 0.0)
    report = screening.summary(read_grouping(["east", "west", "west", "east", None] * 5, 25))
    assert (report.rows, report.rows_left_out) == (25, 5)
    assert report.weight_removed == pytest.approx(0.35)
    found = [(g.group, g.rows, g.rows_left_out, g.weight_removed) for g in report.by_group]
    assert found == [("west", 10, 5, 0.75), ("", 5, 0, 0.25), ("east", 10, 0, 0)]
    assert "merely hard to predict" in report.note
    by_patient = screening.summary(read_grouping([f"P{row}" for row in range(25)], 25)).by_group
    assert [(g.group, g.rows) for g in by_patient] == [("(groups of under 5 rows)", 25)]


@pytest.mark.parametrize(("kind", "attack"), [("xor", "far cluster"), ("mix", "copied record")])
def test_the_personalized_screen_drops_poison_and_keeps_both_sub_populations(kind, attack):
    train, test = planted(kind), planted(kind, rows=300, seed=1)
    adversary = Adversary(train.inputs.to_numpy(), train.outcome, 150, np.random.default_rng(0))
    case = FIXED_ATTACKS[attack](adversary)
    model = PersonalizedClassifier(max_noise_rate=0.1).fit(case.values, case.outcome)
    weights = model.screening_.weights
    assert weights[case.is_poison].mean() < 0.05
    for half in (train.in_first_half, ~train.in_first_half):
        assert weights[half & ~case.is_poison].mean() > 0.98
    assert model.score(test.inputs.to_numpy(), test.outcome) > 0.9


def labs(rows, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 8))).add_prefix("lab_")
    return table, rng.random(rows) < expit(2 * (table["lab_0"] + table["lab_1"]) - 2)


def test_patients_who_lack_the_same_tests_are_no_crowd_but_copies_with_gaps_are():
    table, outcome = labs(500, seed=0)
    table.iloc[:50, 1:] = np.nan
    jitter = np.random.default_rng(0).normal(0, 0.001, (30, 8))
    table.iloc[50:80] = jitter + np.array([1, -1, 0.5, np.nan, np.nan, 2, 0, 1])
    weights = PersonalizedClassifier(max_noise_rate=0.1).fit(table, outcome).screening_.weights
    assert weights[:50].mean() > 0.95
    assert weights[50:80].max() < 0.1


def test_screened_poison_sets_neither_the_threshold_nor_the_expected_error():
    (table, outcome), (new, new_outcome) = labs(600, seed=0), labs(600, seed=1)
    table.iloc[:50], outcome[:50] = [-2, -2, 0, 0, 0, 0, 0, 0], True
    model = PersonalizedClassifier(max_noise_rate=0.1, min_sensitivity=0.9).fit(table, outcome)
    assert model.predict(new[new_outcome]).mean() > 0.8
    assert model.predict(new[~new_outcome]).mean() < 0.5
    answer = model.explain(table.iloc[0])
    group = answer.reference_class
    wrong = (holds(answer.rule, new) != new_outcome)[holds(group, new)].mean()
    assert group.expected_error.low < wrong < group.expected_error.high
    assert group.expected_error.estimate < group.training_errors / group.size
    assert model.decision_threshold_ == answer.decision_threshold


@pytest.mark.parametrize("learner", [PersonalizedClassifier, RobustHalfspaceClassifier])
def test_a_screened_out_cell_does_not_widen_the_training_range(learner):
    table, outcome = labs(150, seed=0)
    table.iloc[0, 0] = 9999
    answer = learner(max_noise_rate=0.05).fit(table, outcome).explain(table.iloc[0].clip(None, 7))
    assert ("out_of_range", "lab_0") in [(w.code, w.feature) for w in answer.warnings]


def test_the_unit_of_a_column_that_is_mostly_zero_changes_no_weight():
    table, outcome = labs(300, seed=0)
    doses = np.random.default_rng(0).choice([0, 0.02, 0.05, 1], 300, p=[0.7, 0.15, 0.12, 0.03])
    in_grams, in_milligrams = (
        RobustHalfspaceClassifier().fit(table.assign(dose=doses * unit), outcome).screening_.weights
        for unit in (1, 1000)
    )
    assert in_grams == pytest.approx(in_milligrams, abs=0.011)
