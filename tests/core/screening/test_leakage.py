import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer

from refclass.core.screening.leakage import find_leaks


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


@pytest.mark.filterwarnings("error")
def test_empty_constant_and_huge_columns_are_no_trouble():
    table, outcome, _ = cohort(columns=3)
    assert find_leaks(table.assign(a=np.nan, b=1.0, c=table["x1"] * 1e307), outcome) == []
