"""Guesses at another hospital's codes."""

import pytest

from refclass.core.data.columns import Column
from refclass.core.training.mapping import suggest_levels


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        (("no", "yes"), ["0", "1"], {"0": "no", "1": "yes"}),
        (("no", "yes"), ["N", "Y"], {"N": "no", "Y": "yes"}),
        (("no", "yes"), ["1", "2"], {}),
        (("1", "2"), ["no", "yes"], {}),
    ],
)
def test_1_is_taken_for_yes_only_beside_0(ours, theirs, expected):
    assert suggest_levels(Column(name="ascites", type="category", levels=ours), theirs) == expected
