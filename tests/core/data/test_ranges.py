import pytest

from refclass.core.data.ranges import clearly_outside, round_outward


@pytest.mark.parametrize(
    ("exact", "shown"),
    [((29, 77), (20, 80)), ((0.013, 0.87), (0, 1)), ((-2.6, 6.2), (-4, 8)), ((0, 1), (0, 1))],
)
def test_a_range_is_rounded_outward(exact, shown):
    assert round_outward(*exact) == shown


@pytest.mark.parametrize(
    ("value", "low", "high", "outside"),
    [
        (-40, 44, 900, True),
        (-0.1, 0, 900, True),
        (7, 18, 99, True),
        (1, -30, -2, True),
        (17, 18, 99, False),
        (101, 18, 99, False),
    ],
)
def test_a_value_well_past_an_end_or_of_an_unseen_sign_is_outside(value, low, high, outside):
    assert clearly_outside(value, low, high) == outside
