import pytest

from tests.app.tables.uploads import assert_is_ward, refused, upload, ward_rows, warning


@pytest.mark.parametrize(
    "title",
    [
        [["Ward audit"], []],
        [["Ward audit, May 2024", "", "", ""]],
        [["Exported", "2024-05-01"], ["Rows", "40"]],
        [["", "Ward audit", "", ""]],
        [["Site", "Leeds", "", ""]],
        [["sep=,"]],
    ],
)
def test_a_title_is_skipped_with_a_warning(title):
    read = upload(title + ward_rows())
    assert_is_ward(read)
    assert f"Line {len(title) + 1}" in warning(read.summary, "title_skipped").message


def test_header_row_skips_a_title_of_any_length():
    assert_is_ward(upload([["About this export"]] * 150 + ward_rows(), header_row=151))


@pytest.mark.parametrize("columns", [slice(None), slice(2, None)], ids=["mixed", "words only"])
def test_a_file_without_a_header_is_told_the_option(columns):
    with refused("no_header", "header_row=0"):
        upload([row[columns] for row in ward_rows()[1:]])


def test_a_first_patient_without_numbers_is_not_taken_for_a_header():
    with refused("no_header"):
        upload([["?", "?", "Malmö", "no"], *ward_rows()[1:]])


def test_without_a_header_columns_are_numbered_and_no_row_is_lost():
    read = upload(ward_rows()[1:], header_row=0)
    assert read.summary.names == ("column_1", "column_2", "column_3", "column_4")
    assert read.cells("column_1") == [row[0] for row in ward_rows()[1:]]


def test_names_that_are_numbers_are_read_with_header_row():
    assert upload("2019,2020\n1,2\n3,4\n", header_row=1).summary.names == ("2019", "2020")


def test_a_header_row_past_the_end_is_refused():
    with refused("invalid_option", "Line 99"):
        upload(ward_rows(), header_row=99)


def test_blank_and_repeated_names_are_made_different():
    read = upload(",dose,dose,dose_2, two  words \n1,2,3,4,5\n")
    assert read.summary.names == ("column_1", "dose", "dose_2_", "dose_2", "two words")
    assert read.cells("dose_2_") == [3]
    assert warning(read.summary, "repeated_name").feature == "dose_2_"


def test_a_long_question_names_its_column_and_a_longer_one_is_cut():
    read = upload([["a" * 1000, "b" * 1001], [1, 2]])
    assert read.summary.names == ("a" * 1000, "b" * 999 + "…")
    assert "column 2" in warning(read.summary, "long_name").message


@pytest.mark.parametrize(
    "header",
    [
        ",Admission,,Day 3,,\nage,sbp,hr,sbp,hr,died",
        "age,Admission,,Day 3,,died\n,sbp,hr,sbp,hr,",
        "age,Admission,Admission,Day 3,Day 3,died\n,sbp,hr,sbp,hr,",
        "Ward audit\n\n,Admission,Admission,Day 3,Day 3,\nage,sbp,hr,sbp,hr,died",
    ],
)
def test_a_header_of_two_rows_names_each_column(header):
    read = upload(header + "".join(f"\n{n},120,70,110,{n},no" for n in range(30)))
    both = ("Admission sbp", "Admission hr", "Day 3 sbp", "Day 3 hr")
    assert (read.summary.names, read.summary.rows) == (("age", *both, "died"), 30)


def test_names_that_suffice_keep_their_group_as_a_label():
    read = upload([["Patient", "", "Stay", ""], *ward_rows()])
    assert_is_ward(read)
    assert read.columns()["größe"].label == "Patient größe"
    assert "header_row=2" in warning(read.summary, "header_joined").message


def test_a_second_row_gives_units_or_labels():
    names, *rows = ward_rows()
    assert upload([names, ["years", "(m)", "", ""], *rows]).summary.column("größe").unit == "m"
    labelled = upload([names, ["Age", "Height", "Place", "Death"], *rows])
    assert labelled.summary.column("größe").label == "Height"


@pytest.mark.parametrize("columns", [slice(None), slice(1, None)], ids=["numbers", "words only"])
@pytest.mark.parametrize("title", ["Audit, ward 3", "Audit, ward 3, May, by night, draft"])
def test_a_title_with_commas_is_not_taken_for_the_names(title, columns):
    rows = [["age", "sex", "site", "died"], *([n, "mf"[n % 2], "north", "no"] for n in range(30))]
    rows = [row[columns] for row in rows]
    assert list(upload([title.split(","), *rows]).summary.names) == rows[0]


def test_a_title_as_wide_as_the_table_loses_to_names_without_a_number():
    assert_is_ward(upload([["Ward 3", "export", "2024", "final"], *ward_rows()]))


def test_labels_that_repeat_the_names_are_skipped():
    names, *rows = ward_rows()
    read = upload([names, ["Age", "Height", "Site", "Died"], *rows])
    assert_is_ward(read)
    assert "header_row=2" in warning(read.summary, "row_skipped").message


def test_groups_of_one_column_keep_the_names_under_them():
    rows = "".join(f"{50 + n},{n}.5,{130 + n},{140 - n},{n % 2}\n" for n in range(12))
    read = upload("Base,Base,Day 1,Day 2,End\nage,urea,Na,Na,died\n" + rows)
    assert list(read.summary.names) == ["Base age", "Base urea", "Day 1 Na", "Day 2 Na", "End died"]
