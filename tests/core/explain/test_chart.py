"""The points chart's learner, on risks whose lines are known."""

from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from lifelines import KaplanMeierFitter
from scipy.special import expit

from refclass.core.additive.learning import learn_risk
from refclass.core.data.cohort import Cohort
from refclass.core.data.features import learn_features
from refclass.core.data.outcome import FollowUp, Horizon, Outcome
from refclass.core.explain.chart import chart_of, learn_chart
from refclass.core.present.disclosure import discreet_chart
from tests.planted import population
from tests.planted_times import HORIZON, planted_times


def cohort_of(inputs, seen, weights=None):
    return Cohort(*learn_features(inputs, {}), Outcome.of(seen, weights), "no", "yes", "outcome")


def distilled(cohort, most_lines=8):
    risk = learn_risk(cohort, sparsity=2, seed=0)
    curves = risk.additive.curves(cohort.features)
    return learn_chart(cohort, expit(risk.log_odds(cohort.cells)), most_lines, curves)


@pytest.fixture(scope="module")
def ward():
    """The true chart has three lines, of 3, 2 and 1 points. A fifth of the albumins are blank."""
    rng = np.random.default_rng(0)
    inputs = pd.DataFrame(
        {
            "stage": rng.integers(1, 5, 900),
            "albumin": np.where(rng.random(900) < 0.2, np.nan, rng.choice([2.0, 3, 4], 900)),
            "cells": rng.choice(["clear", "mixed", "small"], 900),
            "noise": rng.normal(size=900),
        }
    )
    totals = 3 * (inputs["stage"] >= 3) + 2 * (inputs["albumin"] < 3) + (inputs["cells"] == "small")
    risks = expit(0.6 * totals.to_numpy() - 2.5)
    return inputs, totals, risks, rng.random(900) < risks


def test_a_planted_chart_is_found_and_a_blank_meets_no_line(ward):
    inputs, totals, risks, sick = ward
    cohort = cohort_of(inputs, sick)
    chart = learn_chart(cohort, risks)
    lines = [(line.text, line.points) for line in chart.lines]
    assert lines == [("stage ≥ 3", 3), ("albumin < 3", 2), ("cells is small", 1)]
    prior = len(chart.lines)  # patients of average risk
    tempered = (len(risks) * risks + prior * risks.mean()) / (len(risks) + prior)
    assert chart.risks(cohort.features, cohort.cells) == pytest.approx(tempered, abs=1e-3)
    assert [(total.size, total.positives, total.censored) for total in chart.totals] == [
        (sum(totals == points), sum(sick[totals == points]), None) for points in range(7)
    ]


def test_rows_count_by_their_weights_in_a_rate_and_once_in_a_size(ward):
    inputs, totals, risks, sick = ward
    weights = np.where(sick, 1.0, 4.0) * (np.arange(900) >= 100)
    for total in learn_chart(cohort_of(inputs, sick, weights), risks).totals:
        own = weights * (totals == total.points).to_numpy()
        assert total.size == np.count_nonzero(own)
        assert total.rate == pytest.approx(np.average(sick, weights=own))


def test_other_risks_move_the_totals_and_keep_the_lines(ward):
    inputs, totals, risks, sick = ward
    cohort = cohort_of(inputs, sick)
    chart = chart_of(learn_chart(cohort, risks).lines, cohort, expit(totals.to_numpy() - 1.0))
    assert [t.risk for t in chart.totals] == pytest.approx(expit(np.arange(7) - 1), abs=1e-3)


def test_one_risk_for_all_gives_no_lines(ward):
    chart = learn_chart(cohort_of(ward[0], ward[3]), np.full(900, 0.3))
    assert chart.lines == ()
    assert [total.risk for total in chart.totals] == pytest.approx([0.3], abs=1e-3)


def test_with_follow_up_a_totals_rate_is_kaplan_and_meiers():
    table = planted_times("proportional odds", 1000, seed=0, width=3)
    cohort = cohort_of(table.inputs, FollowUp(table.times, table.ends, Horizon(HORIZON)))
    chart = distilled(cohort, most_lines=2)
    risks = chart.risks(cohort.features, cohort.cells)
    for total in (total for total in chart.totals if total.size):
        times, had = table.times[risks == total.risk], table.ends[risks == total.risk]
        assert total.rate == pytest.approx(1 - KaplanMeierFitter().fit(times, had).predict(HORIZON))
        assert total.censored == sum((had == 0) & (times < HORIZON))


@pytest.mark.parametrize("most_lines", [1, 4, 8])
def test_a_chart_keeps_to_its_limits_and_follows_both_arms_of_a_curve(most_lines):
    rng = np.random.default_rng(0)
    pulse = rng.normal(85, 20, 1500)
    sick = rng.random(1500) < expit(np.abs(pulse - 85) / 10 - 2.5)
    lines = distilled(cohort_of(pd.DataFrame({"pulse": pulse}), sick), most_lines).lines
    assert 0 < len(lines) <= most_lines
    assert all(1 <= line.points <= 5 for line in lines)
    assert all(line.high < 85 if line.low is None else line.low > 85 for line in lines)
    assert len({line.low is None for line in lines}) == min(most_lines, 2)


def test_the_order_of_rows_and_of_columns_changes_no_line():
    inputs, outcome, _ = population(300, seed=0, width=5)
    shuffled = cohort_of(inputs.iloc[::-1, [2, 0, 3, 4, 1]], outcome[::-1])
    assert distilled(shuffled).lines == distilled(cohort_of(inputs, outcome)).lines


def test_a_line_takes_in_a_rare_level_without_naming_it():
    state = np.repeat(["conscious", "coma", "stupor"], [270, 27, 3])
    risks = np.where(state == "conscious", 0.1, 0.8)
    sick = np.random.default_rng(0).random(300) < risks
    cohort = cohort_of(pd.DataFrame({"state": state}), sick)
    chart = learn_chart(cohort, risks)
    assert [(line.text, line.levels) for line in chart.lines] == [
        ("state is not conscious", ("coma", "stupor"))
    ]
    states = {"name": "state", "levels": {"coma": (5, 22), "stupor": (0, 3)}, "holders": None}
    table = {"rows": 300, "cohort": {"columns": [states]}}
    assert discreet_chart(asdict(chart), table)["lines"][0]["levels"] == ["coma"]
