import csv
import io

import numpy as np
import pytest

from refclass.app.tables.export import csv_lines


def written(header, row):
    return list(csv.reader(io.StringIO("".join(csv_lines(header, [row])), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", '"=1', "\uff1d1"])
def test_a_formula_is_made_text_in_cells_and_names(text):
    assert written([text], [text]) == [[f"'{text}"], [f"'{text}"]]


@pytest.mark.parametrize(
    ("text", "inert"), [("a;=1", "a;'=1"), ("a\n=1", "a\n'=1"), ("\t=1", "'\t'=1"), ("\r5", "'\r5")]
)
def test_a_formula_is_made_text_wherever_a_spreadsheet_could_start_a_cell(text, inert):
    assert written(["a"], [text])[1] == [inert]


def test_numbers_and_plain_text_are_left_alone():
    row = [-1.5, np.float64(-2), "-3", "a-b, c", None, float("nan")]
    assert written("abcdef", row)[1] == ["-1.5", "-2.0", "-3", "a-b, c", "", ""]
