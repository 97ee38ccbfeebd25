from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from refclass.core.data.cells import count_levels, is_missing, level_key, read_number


@pytest.mark.parametrize(
    "cell", [None, np.nan, pd.NA, "", " ", "NA", " n/a ", "?", "NaN", "\ufeff"]
)
def test_the_usual_marks_are_missing(cell):
    assert is_missing(cell)


@pytest.mark.parametrize("cell", [0, False, "0", "None", "-", "unknown"])
def test_a_finding_of_nothing_is_not_missing(cell):
    assert not is_missing(cell)


@pytest.mark.parametrize(
    ("cell", "decimal", "number"),
    [
        ("2.50E-01", ".", 0.25),
        (" −.5\u00a0", ".", -0.5),
        ("1,234.5", ".", 1234.5),
        ("1.234,5", ",", 1234.5),
        ("1.5", ",", 1.5),
        (Decimal("1.5"), ".", 1.5),
        (np.int8(3), ".", 3),
    ],
)
def test_numbers_are_read_as_people_write_them(cell, decimal, number):
    assert read_number(cell, decimal) == number


@pytest.mark.parametrize("cell", ["1,5", "<0.1", "1e999", "inf", "1_000", "0x10", 10**400, [1]])
def test_what_is_no_finite_number_is_not_read_as_one(cell):
    assert read_number(cell) is None


@pytest.mark.parametrize(
    "spellings",
    [
        [1, 1.0, "1", "1.0", " 1 ", np.float32(1)],
        [0, -0.0, "-0"],
        ["Yes", "yes", "YES\u200b"],
        [True, "true", "TRUE"],
        ["Zürich", "Zu\u0308rich"],
        ["Crohn's  disease", "Crohn’s\u00a0disease"],
        ["10-19", "10–19"],
    ],
)
def test_spellings_of_one_level_share_a_key(spellings):
    assert len(set(map(level_key, spellings))) == 1


def test_codes_too_long_for_a_float_stay_different():
    assert level_key("900000000000207008") != level_key("900000000000207009")


def test_a_level_is_shown_in_its_commonest_spelling():
    assert count_levels(pd.Series(["yes", "Yes", "Yes", "no", "NA", None])) == {"no": 1, "Yes": 3}
