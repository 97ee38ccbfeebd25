"""Codes, bounds, units and marks for missing: from a file to a model, and on to a patient."""

import math

import numpy as np
import pytest

from refclass.app.tables.select.rows import read_rows
from refclass.core.data.declarations import Declaration
from tests.app.tables.uploads import refused, upload, ward, warning


def with_column(cells, name="x", **dialect):
    return upload(ward(**{name: np.resize(cells, 40)}).to_csv(index=False, **dialect))


def learnt(read, **declared):
    return read.columns(features=["x"], columns={"x": Declaration(**declared)})["x"]


def scored(read, column):
    [chunk] = read_rows(read.path, read.summary, ["x"], 40, inputs=[column])
    return [column.read(row["x"]) for row in chunk.rows()]


def codes(read):
    return [notice.code for notice in read.summary.warnings]


def test_leading_zeros_count_in_a_category_and_earn_a_warning_in_a_number():
    read = with_column(["389", "0389"])
    assert "line 3" in warning(read.summary, "leading_zeros").message
    column = learnt(read, type="category")
    assert (column.levels, scored(read, column)[:2]) == (("0389", "389"), [1, 0])


@pytest.mark.parametrize("cells", [["250.1", "250.10"], ["CCee", "ccEE"]])
def test_merged_levels_earn_a_warning_and_exact_keeps_them_apart(cells):
    read = with_column(cells)
    merged = read.training(columns={"x": Declaration(type="category")})
    assert "lines 2 and 3" in warning(merged.study, "levels_merged").message
    assert not read.training(columns={"x": Declaration(exact=True)}).study.warnings
    column = learnt(read, exact=True)
    assert (column.levels, scored(read, column)[:2]) == (tuple(cells), [0, 1])


@pytest.mark.parametrize("dialect", [{}, {"sep": ";", "decimal": ","}])
def test_a_bound_is_its_number_with_a_warning(dialect):
    read = with_column(["0.2", "<0.01", "> 60", "≤0.5"], **dialect)
    assert "30 of the rows, first on line 3" in warning(read.summary, "read_as_bound").message
    assert read.frame()["x"][:4].tolist() == [0.2, 0.01, 60, 0.5]
    assert warning(read.training().study, "read_as_bound").feature == "x"


@pytest.mark.parametrize(
    "cells",
    [
        ["<40", "40-60", ">60"],
        ["<50", ">=50"],
        ["10 mg", "20 mg", "placebo"],
        ["3a", "3b", "4a"],
        ["1st", "2nd"],
        ["20s", "30s"],
        ["4 North", "5 North"],
    ],
)
def test_bands_doses_and_stages_stay_levels(cells):
    assert with_column(cells).summary.column("x").type == "category"


@pytest.mark.parametrize(
    ("cells", "unit", "first"),
    [
        (["35%", "40 %"], "%", 35),
        (["70 kg", "81.5kg", "NA"], "kg", 70),
        (["36,2 °C", "37 °C"], "°C", 36.2),
        (["412,50 €", "1.200,00 €"], "€", 412.5),
        (["$1,200.50", "-$3.00"], "$", 1200.5),
        (["<0.01 ng/mL", "0.4 ng/ml"], "ng/mL", 0.01),
        (["6.3 10^9/L", "250 10^9/L", "7 10*9/l", "8 10E9/L", "9 ×10⁹/L"], "10^9/L", 6.3),
        (["158 mm[Hg]", "120 mm[Hg]", "90 mmHg"], "mm[Hg]", 158),
        (["CHF 1'630.00", "CHF 12.50"], "CHF", 1630),
        (["1 day", "3 days", "4 days"], "days", 1),
    ],
)
@pytest.mark.parametrize("dialect", [{}, {"sep": ";", "decimal": ","}])
def test_one_unit_on_every_cell_is_the_columns_unit(cells, unit, first, dialect):
    read = with_column(cells, **dialect)
    column = learnt(read)
    assert (read.summary.column("x").unit, column.unit) == (unit, unit)
    assert read.frame()["x"][0] == column.read(cells[0]) == first


def test_a_scored_file_may_write_its_units_with_another_decimal_mark():
    column = learnt(with_column(["36.5 °C", "38 °C"]))
    assert scored(with_column(["36,2 °C"], sep=";", decimal=","), column)[0] == 36.2


def test_two_units_are_both_named():
    read = with_column([f"{n} kg" for n in range(60, 80)] + ["154 lb"])
    assert "kg and lb" in warning(read.summary, "mixed_units").message
    with refused("mixed_units", "'x'", "kg and lb"):
        read.plan()


def test_a_few_levels_in_two_units_are_warned_of_until_they_are_declared_a_category():
    read = with_column(["6 months", "1 year"])
    assert "months and year" in warning(read.plan(), "mixed_units").message
    assert not read.plan(columns={"x": Declaration(type="category")}).warnings


def test_a_declared_unit_must_be_that_of_the_cells():
    assert learnt(with_column(["5 yrs", "7 yrs"]), unit="years").unit == "years"
    with refused("mixed_units", "in kg", "in lb"):
        learnt(with_column(["150 lb", "160 lb"]), unit="kg")


def test_a_few_bare_numbers_take_the_unit_with_a_warning():
    assert "line 4" in warning(with_column(["7 kg", "8 kg", "9"]).summary, "unit_assumed").message


@pytest.mark.parametrize("mark", ["#NV", "#N/D", "#Н/Д"])  # noqa: RUF001
def test_another_languages_mark_is_missing(mark):
    read = with_column([mark, 131, 140, 135])
    assert read.summary.column("x").missing == 10
    assert math.isnan(learnt(read).read(mark))


@pytest.mark.parametrize(
    ("cells", "suspected"),
    [
        ([999, *range(19, 38)], (999,)),
        ([-9, -8, *range(19, 38)], (-9, -8)),
        ([1, 2, 1, 2, 9], (9,)),
        ([98, 99, 1, 2, 3], (98, 99)),
        (range(60, 100), ()),
        (range(-9, 12), ()),
        ([-1, 0, 1], ()),
        ([-1, 1], ()),
        ([999, 5, 40, 90, 300, 650, 870], ()),
    ],
)
def test_a_usual_code_that_stands_apart_is_suspected(cells, suspected):
    read = with_column(list(cells))
    assert read.summary.column("x").suspected_missing == suspected
    assert ("maybe_missing_code" in codes(read)) == bool(suspected)


def test_a_suspected_code_is_warned_of_in_training_until_it_is_declared():
    read = with_column([999, *range(19, 38)])
    assert "line 2" in warning(read.training().study, "maybe_missing_code").message
    assert not read.training(columns={"x": Declaration(missing_values=(999,))}).study.warnings
