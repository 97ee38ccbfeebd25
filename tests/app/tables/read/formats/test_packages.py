import datetime
from functools import partial

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from refclass.app.tables.read.formats import packages
from refclass.app.tables.select.rows import read_rows
from refclass.core.data.columns import Column
from tests.app.tables.uploads import assert_is_ward, refused, upload, ward, warning

LABELLING = [pyreadstat.write_sav, pyreadstat.write_dta]


@pytest.fixture
def saved(tmp_path):
    def save(write, table, **about):
        write(pd.DataFrame(table), tmp_path / "table", **about)
        return (tmp_path / "table").read_bytes()

    return save


@pytest.mark.parametrize(
    ("write", "format"),
    [
        (pyreadstat.write_sav, "spss"),
        (pyreadstat.write_dta, "stata"),
        (pyreadstat.write_xport, "sas"),
    ],
)
@pytest.mark.parametrize("block_cells", [40, 60, 1000])
def test_a_file_is_known_by_its_content_and_read_whole(
    saved, monkeypatch, write, format, block_cells
):
    monkeypatch.setattr(packages, "BLOCK_CELLS", block_cells)
    table = ward().rename(columns={"größe": "height"})
    read = upload(saved(write, table, column_labels={"height": "Body height"}))
    frame = read.frame()
    assert read.summary.format == format
    assert frame["height"].tolist() == pytest.approx(table["height"], nan_ok=True)
    assert frame["site"].tolist() == table["site"].tolist()
    assert read.columns()["height"].label == "Body height"


def test_statas_single_precision_reads_as_it_was_typed(saved):
    typed = [4.3, 999.9, None, 0.1, 87654328]
    table = {"lactate": pd.Series(typed, dtype="float32"), "ratio": [1 / 3] * 5}
    read = upload(saved(pd.DataFrame.to_stata, table, write_index=False))
    assert read.cells("lactate") == typed
    assert read.cells("ratio") == table["ratio"]


def test_a_compressed_spss_file_is_read(saved):
    assert_is_ward(upload(saved(pyreadstat.write_sav, ward(), compress=True)))


@pytest.mark.parametrize("write", LABELLING)
def test_codes_give_their_labels_but_a_scale_with_labelled_ends_stays_numbers(saved, write):
    table = {"sex": [1, 2, 1, 2, 1], "pain": [0, 3, 5, 7, 10]}
    labels = {"sex": {1: "male", 2: "female"}, "pain": {0: "none", 10: "worst"}}
    read = upload(saved(write, table, variable_value_labels=labels))
    assert read.cells("sex") == ["male", "female", "male", "female", "male"]
    assert read.cells("pain") == table["pain"]


def test_names_in_value_labels_are_identifiers(saved):
    labels = {"who": {code: f"Ott{letter}, Ilo" for code, letter in enumerate("abcdefghijkl")}}
    content = saved(pyreadstat.write_dta, {"who": [*range(12)] * 9}, variable_value_labels=labels)
    assert upload(content).summary.column("who").type == "identifier"


def test_values_that_the_file_declares_missing_are_missing(saved):
    ranges = {"bmi": [999, {"lo": -9, "hi": -1}], "site": ["zz"]}
    table = {"bmi": [22, 999, -7], "site": ["a", "zz", "b"]}
    spss = upload(saved(pyreadstat.write_sav, table, missing_ranges=ranges))
    assert (spss.cells("bmi"), spss.cells("site")) == ([22, None, None], ["a", None, "b"])
    stata = saved(pyreadstat.write_dta, {"bmi": [22, "a"]}, missing_user_values={"bmi": ["a"]})
    assert upload(stata).cells("bmi") == [22, None]


@pytest.mark.parametrize("write", LABELLING)
def test_dates_stay_dates(saved, write):
    read = upload(saved(write, {"seen": [datetime.date(2024, 3, 1)]}))
    assert read.cells("seen") == ["2024-03-01"]


@pytest.mark.parametrize(
    "write",
    [
        *LABELLING,
        partial(pyreadstat.write_sav, compress=True),
        partial(pyreadstat.write_sav, row_compress=True),
        partial(pyreadstat.write_dta, version=12),
        pyreadstat.write_xport,
        partial(pyreadstat.write_xport, file_format_version=5),
        partial(pd.DataFrame.to_parquet, index=False),
        partial(pd.DataFrame.to_excel, index=False, engine="openpyxl"),
    ],
)
@pytest.mark.parametrize("lost", [97, 160, 203])
def test_a_file_cut_short_is_refused(saved, write, lost):
    with refused("unreadable_file", "cut short"):
        upload(saved(write, ward().drop(columns="größe"))[:-lost])


def test_a_transport_file_that_counts_its_rows_is_refused_without_the_last(saved):
    with refused("unreadable_file", "after row 30"):
        upload(saved(pyreadstat.write_xport, {"age": np.arange(40.0)})[:-80])


def features_of(read):
    return read.training().study.cohort.features


@pytest.mark.parametrize("write", LABELLING)
def test_a_patient_may_give_a_code_or_its_label(saved, write):
    table, labels = {"smoker": [1, 2] * 20, "died": ward()["died"]}, {1: "smokes", 2: "never"}
    read = upload(saved(write, table, variable_value_labels={"smoker": labels}))
    [column] = features_of(read).columns
    found = [column.levels[int(column.read(cell))] for cell in (1, "1", "smokes", 2.0)]
    assert found == ["smokes", "smokes", "smokes", "never"]


def test_a_model_of_codes_reads_a_files_labels(saved):
    labels = {"smoker": {1: "smokes", 2: "never"}}
    read = upload(saved(pyreadstat.write_sav, {"smoker": [2, 1]}, variable_value_labels=labels))
    coded = Column(name="smoker", type="number", reading_version=2)
    [chunk] = read_rows(read.path, read.summary, ["smoker"], 10, inputs=[coded])
    assert [coded.read(row["smoker"]) for row in chunk.rows()] == [2, 1]


def test_what_a_file_declares_missing_is_missing_in_a_new_patient(saved):
    about = {
        "missing_ranges": {"age": [999, {"lo": -9, "hi": -1}]},
        "variable_value_labels": {"age": {999: "refused"}},
    }
    age = features_of(upload(saved(pyreadstat.write_sav, ward(), **about))).columns[0]
    assert np.isnan([age.read(cell) for cell in (999, -7.0, "-1", "refused")]).all()
    np.testing.assert_array_equal(age.read_all(pd.Series([0, -3, 61])), [0, np.nan, 61])


@pytest.mark.parametrize(
    ("write", "format", "unit", "shown"),
    [
        (pyreadstat.write_sav, "TIME8", "hours", [1.5, 36]),
        (pyreadstat.write_sav, "DTIME12", "days", [0.0625, 1.5]),
        (pyreadstat.write_xport, "TIME8.", "hours", [1.5, 36]),
    ],
)
def test_a_duration_is_a_number_with_its_unit(saved, write, format, unit, shown):
    read = upload(saved(write, {"stay": [5_400, 129_600]}, variable_format={"stay": format}))
    assert (read.cells("stay"), read.summary.column("stay").unit) == (shown, unit)


@pytest.mark.parametrize(
    ("write", "format", "stored", "shown"),
    [
        (pyreadstat.write_sav, "ADATE10", 11_903_760_000 + 86_400, "1960-01-02"),
        (pyreadstat.write_dta, "%tm", 13, "1961-02-01"),
        (pyreadstat.write_dta, "%tc", 90_000_000, "1960-01-02 01:00:00"),
        (pyreadstat.write_xport, "YYMMDD10.", 366, "1961-01-01"),
    ],
)
def test_an_impossible_date_is_blank_and_named(saved, write, format, stored, shown):
    read = upload(saved(write, {"seen": [stored, 1e17, None]}, variable_format={"seen": format}))
    assert read.cells("seen")[:2] == [shown, None]
    assert "1 row, first on line 2" in warning(read.summary, "impossible_date").message


def test_a_transport_file_in_a_code_page_is_read_once_that_is_given(saved):
    content = saved(pyreadstat.write_xport, {"site": ["Malmö"]})
    assert upload(content).cells("site") == ["Malmö"]
    older = content.replace("ö".encode(), "öe".encode("cp1252"))
    with refused("wrong_encoding", "cp1252"):
        upload(older)
    assert upload(older, encoding="latin-1").cells("site") == ["Malmöe"]


def test_a_stata_file_from_before_unicode_keeps_its_accents(saved):
    content = saved(pd.DataFrame.to_stata, {"site": ["Malmö"]}, write_index=False)
    assert upload(content).cells("site") == ["Malmö"]


def test_statas_lettered_missing_value_is_a_blank_in_a_new_patient(saved):
    content = saved(
        pyreadstat.write_dta,
        ward(smoker=[1, 2, 2, "a"] * 10)[["age", "smoker", "died"]],
        variable_value_labels={"smoker": {1: "smokes", 2: "never", "a": "refused"}},
        missing_user_values={"smoker": ["a"]},
    )
    features = upload(content).training().study.cohort.features
    assert features.columns[1].levels == ("never", "smokes")
    assert np.isnan([features.columns[1].read(cell) for cell in (".a", "refused")]).all()


def test_hours_that_count_up_are_no_row_numbers(saved):
    stays = {"stay": np.arange(60) * 3600.0}
    read = upload(saved(pyreadstat.write_sav, stays, variable_format={"stay": "TIME8"}))
    assert (read.summary.column("stay").type, read.summary.column("stay").high) == ("number", 59)
