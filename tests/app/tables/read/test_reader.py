import gzip
from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest
from pydantic import TypeAdapter

from refclass.app.schemas import limits
from refclass.app.schemas.reading import ReadOptions
from refclass.app.schemas.summary import Level, TableSummary, checksum
from refclass.app.tables import stored as storing
from refclass.app.tables.read import source
from refclass.app.tables.read.reader import ingest
from refclass.core.data.cells import Reading
from refclass.core.data.declarations import Declaration
from tests.app.tables.uploads import refused, upload, ward


def test_the_summary_counts_what_each_column_holds():
    age, smoker = upload("age,smoker\n50,Yes\n?,yes\n7.5,no\n50.0,yes\n").summary.columns
    assert (age.type, age.missing, age.distinct) == ("number", 1, 2)
    assert (age.low, age.low_line, age.high, age.high_line) == (7.5, 4, 50, 2)
    assert smoker.levels == (Level("no", 1, 4), Level("yes", 3, 2))


def test_a_summary_as_the_first_release_stored_it_still_opens():
    stored = """{
        "format": "csv", "rows": 3, "first_ragged_line": null,
        "options": {"encoding": "ascii", "separator": ",", "decimal": ".", "header_row": 1,
                    "sheet": null, "keep_ragged": false},
        "columns": [{
            "name": "dose", "type": "number", "missing": 0, "distinct": 3, "numbers": 2,
            "low": 2.0, "high": 3.0, "low_line": 2, "high_line": 4,
            "levels": [{"name": "2", "count": 1, "line": 2}, {"name": "3", "count": 1, "line": 4},
                       {"name": "<1", "count": 1, "line": 3}],
            "problems": [{"line": 3, "count": 1, "checksum": 1676962618}]
        }],
        "warnings": [{"code": "one_column", "message": "One column.", "feature": null}]
    }"""
    old = TypeAdapter(TableSummary).validate_json(stored)
    assert old.column("dose").problems[0].checksum == checksum("<1", old.reading("dose"))
    assert old.reading("dose") == Reading(".", version=1)


def test_a_dataset_of_the_first_release_keeps_its_conventions():
    read = upload(ward(code=["0389", "389"] * 20, mark=["#NV", "a"] * 20, crp=["<5", "7"] * 20))
    read.summary = replace(read.summary, reading_version=1)
    declared = {"code": Declaration(type="category")}
    features = read.frame(exclude=["crp"], columns=declared)
    assert (features["code"].nunique(), features["mark"].nunique()) == (1, 2)
    with refused("not_a_number", "Line 2", "'crp'"):
        read.training()


def test_the_stored_file_has_its_released_layout():
    stored = pq.read_table(upload("age,site\n\n50, a \n60\n70,b\n", keep_ragged=True).path)
    assert stored.schema.metadata == {b"refclass_table": b"1"}
    assert stored.to_pydict() == {
        "line": [3, 4, 5],
        "ragged": [None, 1, None],
        "0": ["50", "60", "70"],
        "1": ["a", "", "b"],
    }


def test_rows_keep_their_order_across_blocks(monkeypatch):
    for module in source, storing:
        monkeypatch.setattr(module, "BATCH_CELLS" if module is source else "BLOCK_CELLS", 40_000)
    read = upload([["a", "b"], *([n, -n] for n in range(45_000))])
    assert pq.read_metadata(read.path).num_row_groups == 3
    assert read.cells("b") == [-n for n in range(45_000)]


def test_five_hundred_columns_are_read():
    numbers = np.random.default_rng(0).normal(size=(40, 500))
    names = [f"gene {n}" for n in range(500)]
    rows = [[*row, died] for row, died in zip(numbers.tolist(), ward()["died"], strict=True)]
    np.testing.assert_array_equal(upload([[*names, "died"], *rows]).frame(), numbers)


@pytest.mark.parametrize("content", [b"", b"\xef\xbb\xbf", b"\n \n", b",,\n,,\n", b"age,died\n"])
def test_a_file_without_patients_is_refused(content):
    with refused("empty_file"):
        upload(content)


@pytest.mark.parametrize(
    ("content", "filename", "word"),
    [
        (gzip.compress(b"a,b\n1,2\n", mtime=0), "a.csv", "gzip"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "a.xls", ".xls"),
        (b'[{"a": 1}]', "a.json", "JSON"),
    ],
)
def test_another_format_is_named(content, filename, word):
    with refused("unsupported_format", word):
        upload(content, filename)


@pytest.mark.parametrize("seed", range(8))
def test_a_binary_file_is_refused_as_such(seed):
    with refused("unreadable_file"):
        upload(np.random.default_rng(seed).bytes(3000 + seed))


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("encoding", "klingon"),
        ("encoding", "base64"),
        ("encoding", "unicode_escape"),
        ("encoding", "a\0"),
        ("separator", "::"),
        ("separator", '"'),
        ("decimal", ";"),
        ("header_row", -1),
    ],
)
def test_a_bad_option_is_named(option, value):
    with refused("invalid_option") as caught:
        upload(ward(), **{option: value})
    assert caught.value.field == option


@pytest.mark.parametrize(
    ("limit", "most", "word"),
    [("MAX_ROWS", 40, "rows"), ("MAX_COLUMNS", 4, "columns"), ("MAX_CELLS", 160, "cells")],
)
def test_a_table_is_read_up_to_each_limit_and_no_further(monkeypatch, limit, most, word):
    monkeypatch.setattr(limits, limit, most)
    assert upload(ward()).summary.rows == 40
    monkeypatch.setattr(limits, limit, most - 1)
    with refused("too_large", f"{most - 1} {word}"):
        upload(ward())


def test_an_endless_line_is_refused():
    with refused("too_large", "one row"):
        upload("a," * limits.MAX_ROW_CHARACTERS)


def test_a_refused_file_leaves_nothing_behind(tmp_path):
    (tmp_path / "in").write_text("a,b\n" + "1,2\n" * 200 + "3\n")
    with refused("ragged_row"):
        ingest(tmp_path / "in", "in.csv", ReadOptions(), tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("limit", "word"), [("MAX_ROWS", "rows"), ("MAX_CELLS", "cells")])
def test_a_long_file_is_refused_before_its_rows_are_parsed(monkeypatch, limit, word):
    monkeypatch.setattr(limits, limit, 1000)
    with refused("too_large", word):
        upload("a,b\n" + "1,2\n" * 200 + "ragged\n" + "1,2\n" * 800)


def test_a_row_of_endless_blank_cells_is_refused():
    with refused("too_large", "columns"):
        upload("a,b\n1,2" + "," * limits.MAX_ROW_CELLS, separator=",")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_stored_options_read_the_original_again_to_the_same_cells(encoding):
    original = ("Audit\n\n" + ward().to_csv(index=False, sep=";", decimal=",")).encode(encoding)
    first = upload(original)
    assert first.summary.options == ReadOptions(encoding, ";", ",", header_row=3)
    again = upload(original, **vars(first.summary.options))
    assert pq.read_table(again.path) == pq.read_table(first.path)
    assert again.summary.columns == first.summary.columns
