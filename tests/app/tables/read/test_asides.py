import pytest

from tests.app.tables.uploads import assert_is_ward, refused, upload, ward_rows, warning


@pytest.mark.parametrize(
    "second", [["years", "m", "", ""], ["Age", "Height", "Place", "Death"], ["---"] * 4]
)
def test_a_row_of_units_or_labels_is_left_out_and_named(second):
    header, *rows = ward_rows()
    read = upload([header, second, *rows])
    assert_is_ward(read)
    assert "Line 2" in warning(read.summary, "row_skipped").message


def test_a_first_patient_with_words_for_numbers_is_still_a_patient():
    header, *rows = ward_rows()
    read = upload([header, ["unknown", "not done", "Oslo", "no"], *rows])
    assert read.summary.rows == 41
    with refused("not_a_number", "Line 2", "'age'"):
        read.plan()


def test_the_header_of_a_joined_file_is_left_out_and_named():
    rows = ward_rows()
    read = upload([*rows[:20], rows[0], *rows[20:]])
    assert_is_ward(read)
    assert "Line 21" in warning(read.summary, "row_skipped").message


def test_a_last_row_of_totals_is_left_out_and_named():
    read = upload([*ward_rows(), ["TOTAL:", "66.3", "", ""]])
    assert_is_ward(read)
    assert "Line 42" in warning(read.summary, "row_skipped").message


@pytest.mark.parametrize(
    "rows", ["total,61,0\npartial,70,1\ntotal,55,1", "partial,61,no\npartial,70,no\ntotal,55,yes"]
)
def test_a_last_patient_with_a_total_knee_is_kept(rows):
    assert upload(f"knee,age,died\n{rows}").cells("age") == [61, 70, 55]


@pytest.mark.parametrize(
    "foot",
    [
        [["Mean", "1.7", "", ""], ["SD", "0.1", "", ""]],
        [
            ["n", "39", "40", "40"],
            ["Mean (SD)", "1.70 (0.11)", "#DIV/0!", ""],
            ["Max", "2", "", ""],
        ],
        [["61.5", "1.7", "", "Mean"], ["9.2", "0.1", "", "SD"]],
        [["Mittelwert", "1.7", "", ""], ["Source: ward audit", "", "", ""]],
    ],
)
def test_last_rows_of_statistics_are_left_out_and_named(foot):
    read = upload([*ward_rows(), *foot])
    assert_is_ward(read)
    assert "Lines 42, 43" in warning(read.summary, "row_skipped").message


@pytest.mark.parametrize("foot", ["", "Mean,62,"])
def test_a_last_patient_called_max_is_kept(foot):
    read = upload(f"name,age,died\nIlo,61,0\nUma,70,1\nMax,55,1\n{foot}")
    assert read.cells("age") == [61, 70, 55]


def test_footnotes_are_left_out_and_named():
    read = upload([*ward_rows(), [], ["Source: ward audit", "", "", ""], ["(40 rows affected)"]])
    assert_is_ward(read)
    assert "Lines 43, 44" in warning(read.summary, "row_skipped").message


def test_a_file_cut_short_in_its_last_row_is_refused():
    with refused("ragged_row", "Line 42"):
        upload([*ward_rows(), ["57"]])
