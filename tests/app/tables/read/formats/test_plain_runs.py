"""Arrow reads the plain runs of a CSV file. It must give what Python's `csv` gives."""

import pyarrow.parquet as pq
import pytest

from refclass.app.tables.read.formats import delimited
from refclass.core.notices import InputError
from tests.app.tables.uploads import upload

ODD_LINES = [
    "",
    ",,\n" * 30,
    "\n \n",
    '1,"a, ""b""",no\r\n',
    '1, "a, b",no\n',
    '1,"a" ,no\n',
    '1,a"b,no\r',
    '1,"two\nlines",no\n',
    '1,"open,no\n',
    "\ufeffage, site,died\n",
    "1,a\n",
    "1,a,no,\n" * 70,
    "1,a,no,x\n" * 70,
    "1,\0\u00a0Zürich\t,no\n",
    "Mean,5,\n" + ",,\n" * 30,
]


def outcome(text, **options):
    try:
        read = upload(text, separator=",", **options)
    except InputError as error:
        return error.message
    return read.summary, pq.read_table(read.path).to_pydict()


@pytest.mark.parametrize("odd", ODD_LINES)
@pytest.mark.parametrize("after", [0, 90])
def test_the_fast_way_gives_what_the_slow_way_gives(monkeypatch, odd, after):
    rows = [f"{n}.5,{'ab'[n % 2]},no\n" for n in range(160)]
    text = "".join(["age,site,died\n", *rows, odd, *rows[:after]])
    monkeypatch.setattr(delimited, "RUN_LINES", 32)
    fast = outcome(text, keep_ragged=bool(after))
    monkeypatch.setattr(delimited, "read_plain", lambda *_: None)
    assert fast == outcome(text, keep_ragged=bool(after))


def test_quoted_cells_and_blank_rows_take_the_fast_way():
    block = delimited.read_plain('1;"a; b"\n\n;\n2;c', 7, ";", 2)
    assert block.lines.tolist() == [7, 8, 9, 10]
    assert block.columns[1].to_pylist() == ["a; b", "", "", "c"]
