import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer

from refclass.core.data.cohort import Cohort
from refclass.core.data.declarations import Declaration
from refclass.core.data.features import learn_features
from refclass.core.data.outcome import FollowUp, Horizon, Outcome
from refclass.core.screening import leakage


def find_leaks(table, outcome, vouched=()):
    declared = {name: Declaration(known_in_advance=True) for name in vouched}
    return leakage.find_leaks(Cohort(*learn_features(table, declared), Outcome.of(outcome), "", ""))


def names(notices):
    return [part.name for one in notices for part in one.parts if part.kind == "column"]


def cohort(rows=600, columns=20, prevalence=0.3):
    random = np.random.default_rng(0)
    outcome = random.random(rows) < prevalence
    table = pd.DataFrame(random.normal(size=(rows, columns))).add_prefix("x")
    table["x0"] += outcome
    return table, outcome, random


@pytest.mark.parametrize(
    "leak",
    [
        lambda outcome, noise: outcome * 10 + noise,
        lambda outcome, noise: np.where(outcome, noise, np.nan),
        lambda outcome, noise: np.where(outcome, 2.0, np.where(noise > 0, 1.0, 3.0)),
        lambda outcome, noise: pd.Categorical(np.where(outcome ^ (noise > 2.4), "a", "b")),
    ],
    ids=["a threshold", "its absence", "a code", "a level with slips"],
)
def test_one_column_that_gives_the_outcome_away_is_named(leak):
    table, outcome, random = cohort()
    table["later"] = leak(outcome, random.normal(size=600))
    assert [notice.feature for notice in find_leaks(table, outcome)] == ["later"]


def equal_at_death(outcome, random):
    stay = random.integers(3, 200, len(outcome)).astype(float)
    return stay, stay + ~outcome * random.integers(1, 30, len(outcome))


def weighted_sum(outcome, random):
    base = random.normal(0, 50, len(outcome))
    return base, 3 * base + 10 * outcome + random.normal(size=len(outcome))


def crossed_levels(outcome, random):
    coin = random.random(len(outcome)) < 0.5
    return pd.Categorical(coin), pd.Categorical(coin ^ outcome)


@pytest.mark.parametrize("pair", [equal_at_death, weighted_sum, crossed_levels])
def test_a_pair_that_gives_the_outcome_away_is_found_among_many(pair):
    table, outcome, random = cohort(columns=200)
    table["first"], table["second"] = pair(outcome, random)
    [notice] = find_leaks(table, outcome)
    assert "'first' and 'second'" in notice.message


def test_a_strong_but_honest_table_raises_no_alarm():
    table, labels = load_breast_cancer(return_X_y=True, as_frame=True)
    assert find_leaks(table, labels.to_numpy() == 0) == []


@pytest.mark.parametrize(("rows", "columns", "prevalence"), [(20, 200, 0.3), (3000, 20, 0.01)])
def test_neither_a_short_table_nor_a_rare_outcome_raises_an_alarm(rows, columns, prevalence):
    table, outcome, _ = cohort(rows, columns, prevalence)
    assert find_leaks(table, outcome) == []


def test_empty_constant_and_huge_columns_are_no_trouble():
    table, outcome, _ = cohort(columns=3)
    assert find_leaks(table.assign(a=np.nan, b=1.0, c=table["x1"] * 1e307), outcome) == []


def test_a_leak_that_hides_behind_others_is_named_with_them():
    table, outcome, random = cohort()
    table["stay"], table["last"] = equal_at_death(outcome, random)
    table["bill"], table["total"] = weighted_sum(outcome, random)
    table["form"] = pd.Categorical(outcome)
    assert {*names(find_leaks(table, outcome))} == {"stay", "last", "bill", "total", "form"}


def test_a_column_that_is_vouched_for_passes_but_does_not_excuse_its_partner():
    table, outcome, random = cohort()
    table["biopsy"] = pd.Categorical(outcome)
    table["age"], table["age_later"] = weighted_sum(outcome, random)
    assert names(find_leaks(table, outcome, ["biopsy", "age"])) == ["age_later"]


@pytest.mark.parametrize(
    "blank",
    [
        lambda outcome, some: outcome | some,
        lambda outcome, some: ~(outcome & some),
        lambda outcome, some: outcome & ~some,
    ],
    ids=["blank for every case", "filled for some cases alone", "blank for cases alone"],
)
def test_blanks_on_one_side_of_the_outcome_are_a_leak(blank):
    table, outcome, random = cohort()
    table["x1"] = table["x1"].mask(blank(outcome, random.random(600) < 0.3))
    assert names(find_leaks(table, outcome)) == ["x1"]


@pytest.mark.parametrize("stand_in", [0, -1, 999, 888, "unknown", "Not done"])
@pytest.mark.parametrize("only_cases_filled", [False, True])
def test_a_stand_in_for_a_blank_hides_no_leak(stand_in, only_cases_filled):
    table, outcome, random = cohort()
    some = random.random(600) < 0.5
    kinds = ["good", "fair", "poor"] if isinstance(stand_in, str) else range(200, 400)
    blank = ~(outcome & some) if only_cases_filled else outcome | some
    table["later"] = np.where(blank, stand_in, random.choice(kinds, 600))
    assert names(find_leaks(table, outcome)) == ["later"]


def test_a_grade_that_only_cases_reach_is_no_leak():
    table, outcome, random = cohort()
    table["grade"] = random.integers(4, size=600) * (outcome & (random.random(600) < 0.5))
    assert find_leaks(table, outcome) == []


def test_a_test_that_is_ordered_more_often_for_the_sick_is_no_leak():
    table, outcome, random = cohort()
    table["x1"] = table["x1"].where(random.random(600) < np.where(outcome, 0.8, 0.15))
    assert find_leaks(table, outcome) == []


def test_another_outcome_that_settles_this_one_is_a_leak():
    table, outcome, random = cohort()
    table["hospdead"] = 1 * (outcome & (random.random(600) < 0.4))
    assert names(find_leaks(table, outcome)) == ["hospdead"]


def study():
    table, _, random = cohort(columns=3)
    times, ends = random.exponential(10, 600), random.uniform(1, 12, 600)
    return table, np.minimum(times, ends), times < ends


@pytest.mark.parametrize(
    "heading",
    ["time", "d.time", "futime", "OS_months", "Follow-up (days)", "t", "obs_end", "Überlebenszeit"],
)
def test_follow_up_is_a_leak_and_the_refusal_offers_to_learn_from_it_rightly(heading):
    table, times, events = study()
    [notice] = find_leaks(table.assign(**{heading: times}), events)
    assert notice.feature == heading
    assert {"time_column", "horizon"} < {part.name for part in notice.parts}


@pytest.mark.parametrize(
    "heading", ["osmo", "prothrombin_time", "years_since_diagnosis", "days_to_surgery"]
)
def test_a_value_that_is_merely_lower_in_cases_is_no_follow_up(heading):
    table, times, events = study()
    assert find_leaks(table.assign(**{heading: times}), events) == []


def test_beside_follow_up_a_copy_of_the_time_or_of_a_later_status_is_a_leak():
    table, times, events = study()
    outcome = FollowUp(times, 1 * events, Horizon(2))
    assert find_leaks(table, outcome) == []
    assert names(find_leaks(table.assign(a=365 * times, b=1 * events), outcome)) == ["a", "b"]
