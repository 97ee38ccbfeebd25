import numpy as np
import pytest

from refclass.core.data.declarations import Declaration
from tests.app.tables.uploads import assert_is_ward, refused, upload, ward, ward_rows, warning


def test_other_spellings_of_a_level_give_the_same_table():
    rows = ward_rows()
    for row in rows[1:8]:
        row[2] = row[2].upper().replace("'", "’").replace("Ü", "U\u0308")
        row[3] = row[3].title()
    assert_is_ward(upload(rows))


def test_rows_without_an_outcome_are_left_out_and_counted():
    rows = ward_rows()
    rows[3][3], rows[9][3] = "", "NA"
    training = upload(rows).training()
    assert training.rows.tolist() == [row for row in range(40) if row not in (2, 8)]
    assert upload(rows).frame()["age"].tolist() == ward()["age"].drop([2, 8]).tolist()
    message = warning(training.study, "rows_without_outcome").message
    assert message == "2 rows have no outcome and were left out, first on line 4."


def test_declared_missing_values_are_missing_and_escape_the_limits():
    read = upload(ward(insulin=["0", "0.0", "<2", "80", "95"] * 8))
    declared = Declaration(missing_values=(0, "<2"), min=2)
    insulin = read.frame(columns={"insulin": declared})["insulin"]
    np.testing.assert_array_equal(insulin, [np.nan, np.nan, np.nan, 80, 95] * 8)


def test_a_value_past_a_limit_is_found_behind_a_missing_value():
    read = upload(ward(insulin=[0, 80, 1, 95] * 10))
    with refused("outside_limits", "Line 4, column 'insulin'", "min"):
        read.training(columns={"insulin": Declaration(missing_values=(0,), min=2)})


def test_past_patients_may_lack_a_required_value():
    training = upload(ward()).training(columns={"größe": Declaration(required=True)})
    assert len(training.rows) == 40
    assert "line 7" in warning(training.study, "required_value").message


def test_codes_declared_a_category_become_levels():
    read = upload(ward(grade=["1", "1.0", "1", "2"] * 10))
    grade = read.frame(columns={"grade": Declaration(type="category")})["grade"]
    assert grade.tolist() == ["1", "1", "1", "2"] * 10


def test_identifiers_keep_their_leading_zeros():
    ids = [f"{n:04d}" for n in range(40)]
    training = upload(ward(mrn=ids)).training(id_column="mrn")
    assert training.ids.tolist() == ids
    assert (training.study.origin["ignored_columns"], training.study.warnings) == (
        ("died", "mrn"),
        (),
    )


def test_a_repeated_patient_id_groups_the_rows_unasked():
    training = upload(ward(patient_id=[n % 35 for n in range(40)])).training()
    assert (training.study.cohort.outcome.n_patients, training.patient_column) == (35, "patient_id")
    assert warning(training.study, "grouped_by_patient").feature == "patient_id"


def test_a_repeated_id_column_groups_the_rows_whatever_it_is_called():
    read = upload(ward(ward_book=[f"P{n // 2}" for n in range(40)]))
    assert read.training(id_column="ward_book").study.cohort.outcome.n_patients == 20
    assert read.training(id_column="ward_book", group_column="ward_book").study.warnings == ()


def test_a_row_without_a_group_is_a_group_of_its_own():
    groups = (
        upload(ward(mrn=["a", "b", "", "a"] * 10))
        .training(group_column="mrn")
        .study.cohort.outcome.patients
    )
    assert sorted(np.bincount(groups)) == [1] * 10 + [10, 20]


def test_report_groups_name_the_rows_that_lack_one():
    training = upload(ward(unit=["a", ""] * 20)).training(report_by="unit")
    assert training.study.report_by.tolist() == ["a", "(missing)"] * 20


def test_a_patient_is_read_as_the_training_file_was():
    read = upload(ward().to_csv(index=False, sep=";", decimal=","))
    training = read.training(columns={"age": Declaration(missing_values=(-1,))})
    features = training.study.cohort.features
    cells = features.read_patient({"age": "-1", "größe": " 1,85 ", "site": "MALMÖ"})
    np.testing.assert_array_equal(cells, [np.nan, 1.85, 0])


FOLLOWED = {"time_column": "end", "horizon": 30}


def test_a_table_with_no_times_is_refused_for_its_lack_of_events():
    with refused("too_few_events", "0 rows have both a time and the event"):
        upload(ward(end="")).training(**FOLLOWED)


def test_too_early_a_horizon_is_refused_with_the_shortest_that_would_do():
    read = upload(ward(end=range(100, 500, 10), died=["yes", "no"] * 20))
    with refused("too_few_events", "about 290"):  # the tenth event is on day 280
        read.training(**FOLLOWED)


@pytest.mark.parametrize(("column", "day"), [("end", "9999-12-31"), ("start", "1900-01-01")])
def test_a_databases_stand_in_for_a_date_is_refused_by_its_line(column, day):
    table = ward(start="2020-01-01", end=["2020-01-20", "2020-06-01"] * 20)
    table.loc[7, column] = day
    with refused("dates_unread", f"Line 9, column '{column}'"):
        upload(table).training(start_column="start", **FOLLOWED)
