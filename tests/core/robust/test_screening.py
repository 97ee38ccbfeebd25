"""The report for a data steward, and the screen in front of the personalized learner."""

import numpy as np
import pytest

from benchmarks.attacks import FIXED_ATTACKS, Adversary
from core.robust.screening import Screening
from refclass import PersonalizedClassifier, RobustHalfspaceClassifier
from tests.cohort import cohort
from tests.planted import planted


def test_a_slip_of_unit_is_named_with_its_column_and_distance():
    table = cohort(401)
    usual = table["creatinine"].drop(7)
    centre = np.quantile(usual, 0.5, method="lower")
    distances = (usual - centre).abs()
    table.loc[7, "creatinine"] = centre + 410 * distances[distances > 0].quantile(0.5, "lower")
    model = RobustHalfspaceClassifier().fit(table.iloc[:, 1:-1], table["outcome"])
    screening = model.screening_
    assert (screening.weights[7], screening.suspicion[7]) == (0, 1)
    assert screening.reasons[7].endswith("creatinine is 410 robust deviations above the median")
    assert len(screening.reasons) == len(table)
    assert all(screening.reasons)


def test_the_report_puts_the_site_that_lost_most_first():
    screening = Screening(np.array([1, 0, 0.5, 1, 0.75]), np.zeros(5), ("",) * 5, 2.0, 1.0, 0.0)
    report = screening.report(["east", "west", "west", "east", None])
    assert (report.rows, report.rows_left_out) == (5, 1)
    assert report.weight_removed == pytest.approx(0.35)
    found = [(g.group, g.rows, g.rows_left_out, g.weight_removed) for g in report.by_group]
    assert found == [("west", 2, 1, 0.75), ("", 1, 0, 0.25), ("east", 2, 0, 0)]
    assert "merely hard to predict" in report.note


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
