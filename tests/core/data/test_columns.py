import math

import numpy as np
import pandas as pd
import pytest

from refclass.core.data.columns import UNSEEN, learn_column
from refclass.core.data.declarations import Declaration
from refclass.core.notices import InputError


def learned(cells, **declared):
    return learn_column("dose", pd.Series(cells), Declaration(**declared))


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ([1, 2], "number"),
        (["1.5", "NA", "NaN"], "number"),
        (["1", "high"], "category"),
        ([True, False], "category"),
        (pd.Categorical([1, 2]), "category"),
    ],
)
def test_an_undeclared_type_follows_the_cells(cells, kind):
    assert learned(cells).type == kind


def test_declared_missing_values_are_outside_the_range_and_missing_in_a_patient():
    column = learned([0, 80, 120, 0], missing_values=(0,))
    assert (column.low, column.high, column.missing_share) == (80, 120, 0.5)
    assert all(math.isnan(column.read(cell)) for cell in (0, 0.0, "0", None, "NA"))


@pytest.mark.parametrize("cell", ["private", "NaN", " nan ", "1e999", math.inf, True, [1]])
def test_a_patients_number_must_be_finite_and_is_not_quoted(cell):
    with pytest.raises(InputError) as caught:
        learned([80, 120]).read(cell)
    assert (caught.value.code, caught.value.field) == ("not_a_number", "dose")
    assert str(cell).strip() not in str(caught.value).replace("finite", "")


def test_the_text_nan_is_missing_in_a_table_and_in_a_category():
    np.testing.assert_array_equal(learned([1, 2]).read_all(pd.Series(["NaN", "3"])), [np.nan, 3])
    assert math.isnan(learned(["a", "b"]).read("NaN"))


@pytest.mark.parametrize("cells", [[0, 1], ["no", "yes"], ["f", "t"], ["FALSE", "TRUE"]])
def test_a_boolean_answers_a_yes_or_no_column(cells):
    assert [learned(cells).read(cell) for cell in (False, True)] == [0, 1]


def test_a_level_is_found_in_any_spelling():
    column = learned([1, 2], type="category")
    assert [column.read(cell) for cell in (2, 2.0, "2", "2.0", 3)] == [1, 1, 1, 1, UNSEEN]


@pytest.mark.parametrize(
    ("value", "code"),
    [(-1, "outside_limits"), (11, "outside_limits"), (math.nan, "required_value")],
)
def test_a_declaration_binds_a_patient(value, code):
    column = learned([1, 2], min=0, max=10, required=True)
    column.check(0)
    column.check(10)
    with pytest.raises(InputError) as caught:
        column.check(value)
    assert caught.value.code == code


@pytest.mark.parametrize(
    ("cells", "value", "code"),
    [
        ([0, 100], 110, None),
        ([0, 100], 200, "out_of_range"),
        (["a", "b"], UNSEEN, "unseen_level"),
    ],
)
def test_a_value_that_training_says_little_about_earns_a_warning(cells, value, code):
    notice = learned(cells).notice(value)
    assert (notice and notice.code) == code


def test_a_column_of_booleans_takes_their_usual_spellings():
    column = learned([True, False])
    assert [column.read(cell) for cell in (1, "Yes", "1.0", 0, "n", 2)] == [1, 1, 1, 0, 0, UNSEEN]


def test_a_bound_is_its_number_with_a_warning_but_not_in_a_model_of_the_first_release():
    column = learned(["<0.01", "0.4", 2])
    assert (column.low, column.read(">60")) == (0.01, 60)
    assert column.reading_notice(">60").code == "read_as_bound"
    with pytest.raises(InputError, match="finite number"):
        learned([1, 2], reading_version=1).read(">60")


def test_a_patient_may_write_the_columns_unit_and_no_other():
    column = learned(["70 kg", "81 kg"])
    assert (column.unit, column.read("75kg"), column.read(75)) == ("kg", 75, 75)
    with pytest.raises(InputError, match="in kg"):
        column.read("165 lb")


def test_a_true_number_finds_a_code_with_leading_zeros():
    column = learned(["01", "02"], type="category")
    assert [column.read(cell) for cell in ("02", 2, "2")] == [1, 1, UNSEEN]


@pytest.mark.parametrize("dtype", [object, "category"])
def test_repeated_phones_give_a_model_no_levels_unless_they_are_declared(dtype):
    phones = pd.Series([f"555-01{n:02}" for n in range(30)] * 3, dtype=dtype)
    assert learned(phones).levels == ()
    assert math.isnan(learned(phones).read("555-0100"))
    assert len(learned(phones, type="category").levels) == 30


@pytest.mark.parametrize(
    ("name", "used"), [("phone", False), ("patient_id", False), ("platelets", True)]
)
def test_numbers_that_identify_people_are_left_out_unless_they_are_declared(name, used):
    cells = pd.Series([5_550_100 + 37 * n for n in range(60)] * 3)
    assert math.isnan(learn_column(name, cells, Declaration()).read(5_550_100)) != used
    assert learn_column(name, cells, Declaration(type="number")).read(5_550_100) == 5_550_100
