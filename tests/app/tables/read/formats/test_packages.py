import datetime

import pandas as pd
import pyreadstat
import pytest

from refclass.app.tables.read.formats import packages
from tests.app.tables.uploads import assert_is_ward, refused, upload, ward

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
    training = read.training()
    assert read.summary.format == format
    assert training.features["height"].tolist() == pytest.approx(table["height"], nan_ok=True)
    assert training.features["site"].tolist() == table["site"].tolist()
    assert training.declarations["height"]["label"] == "Body height"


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


@pytest.mark.parametrize("write", LABELLING)
def test_a_file_cut_short_is_refused(saved, write):
    with refused("unreadable_file", "damaged"):
        upload(saved(write, ward().iloc[:, 2:])[:-200])
