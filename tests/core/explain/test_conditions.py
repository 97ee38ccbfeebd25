import numpy as np
import pandas as pd
import pytest

from refclass.core.data.declarations import Declaration
from refclass.core.data.features import learn_features
from refclass.core.data.outcome import Outcome
from refclass.core.explain.conditions import learn_conditions


def conditions(values, points=None, patients=None, **declared):
    features, cells = learn_features(pd.DataFrame({"x": values}), {"x": Declaration(**declared)})
    earned = cells if points is None else np.array(points, float)[:, None]
    outcome = Outcome.of(np.zeros(len(cells), bool), patients=patients)
    return features, learn_conditions(features, cells, earned, outcome)


def texts(*given, **more):
    features, found = conditions(*given, **more)
    return [condition.text(features) for condition in found]


def test_a_measurement_is_cut_at_round_numbers_near_its_percentiles():
    values = np.linspace(0.013, 99.987, 1000)
    assert [one.low for one in conditions(values)[1]] == [5, *range(10, 100, 10), 95]


def test_the_risky_side_is_the_one_with_more_points():
    stages = np.repeat([1, 2, 3], 10)
    assert texts(stages, unit="cm") == ["x ≥ 2 cm", "x ≥ 3 cm"]
    assert texts(stages, -stages) == ["x < 2", "x < 3"]


@pytest.mark.parametrize(("sign", "text"), [(1, "x is 1"), (-1, "x is 0")])
def test_a_flag_reads_as_a_level(sign, text):
    flags = np.repeat([0, 1], 10)
    assert texts(flags, sign * flags) == [text]


def test_a_list_of_levels_is_the_shorter_one():
    levels = np.repeat(list("abcd"), 10)
    assert texts(levels, np.repeat([0, 1, 2, 3], 10)) == [
        "x is not a",
        "x is one of (c, d)",
        "x is d",
    ]


def test_where_blanks_are_common_a_negation_does_not_seem_to_admit_them():
    levels = [*np.repeat(list("abcd"), 10), *[None] * 10]
    assert texts(levels, np.repeat([0, 1, 2, 3, 0], 10))[0] == "x is none of (a, blank)"


def test_no_cut_sets_apart_under_five_patients():
    counts = np.repeat([0, 1, 2], [20, 20, 8])
    assert texts(counts) == ["x ≥ 1", "x ≥ 2"]
    assert texts(counts, patients=[*range(40), *[40, 41] * 4]) == ["x ≥ 1"]


def test_a_blank_meets_neither_side_of_a_cut():
    for values in np.repeat([1.0, 2], 10), np.repeat(["a", "b"], 10):
        (risky,) = conditions(values)[1]
        for side in risky, risky.opposite():
            assert not side.admits(np.nan)
            assert not side.met_by(np.array([[np.nan]]))[0]
