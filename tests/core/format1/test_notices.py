import math

import numpy as np
import pandas as pd
import pytest

from refclass.core.data.columns import UNSEEN
from refclass.core.data.features import learn_features
from refclass.core.format1.notices import value_notices


def notices(cells, value, in_rule):
    features, _ = learn_features(pd.DataFrame({"x": cells}), {})
    return value_notices(features, np.array([value]), ["x"] * in_rule)


@pytest.mark.parametrize(
    ("cells", "value", "in_rule", "codes"),
    [
        ([0, 100], -20, True, []),
        ([0, 100], 200, False, ["out_of_range"]),
        ([0, 100], math.nan, False, ["missing_value"]),
        ([0, 100, None], math.nan, False, []),
        ([0, 100, None], math.nan, True, ["missing_value"]),
    ],
)
def test_a_value_earns_the_warning_that_it_did_in_format_1(cells, value, in_rule, codes):
    assert [notice.code for notice in notices(cells, value, in_rule)] == codes


def test_with_two_levels_the_warning_names_the_one_that_an_unseen_level_counts_as():
    assert notices(["F", "M"], UNSEEN, True)[0].message.endswith("it counts as 'F'.")
