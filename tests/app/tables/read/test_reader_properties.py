import csv
import io
import math
from contextlib import suppress

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from refclass.core.data.cells import is_missing, read_number
from refclass.core.notices import InputError
from tests.app.tables.uploads import as_text, upload, ward

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)

numbers = st.none() | st.floats(
    allow_nan=False, allow_infinity=False, min_value=-1e9, max_value=1e9
)
sites = st.sampled_from(["Zürich", "a, b", "x;y", 'the "old" wing', "St John's", "5 €", "a|b"])


@seeded
@given(
    rows=st.lists(st.tuples(numbers, sites), min_size=4, max_size=30),
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    end=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    mark=st.sampled_from(["", "NA", "?", "N/A"]),
    title=st.sampled_from([[], [["Ward audit"], []]]),
)
def test_however_a_table_is_saved_its_cells_come_back(
    rows, separator, decimal, encoding, end, quoting, mark, title
):
    written = [
        [f"{n}{decimal}5", mark if dose is None else repr(dose).replace(".", decimal), site]
        for n, (dose, site) in enumerate(rows)
    ]
    table = [*title, ["size", "dose", "site"], *written]
    text = as_text(table, delimiter=separator, lineterminator=end, quoting=quoting)
    try:
        read = upload(text.encode(encoding))
    except InputError as error:
        assert (error.code, separator, decimal) == ("ambiguous_decimal", ",", ",")
        return
    assert list(zip(read.cells("dose"), read.cells("site"), strict=True)) == rows


@seeded
@given(
    cells=st.lists(
        st.text("0123456789.,+-−eE '\u00a0_xdf\uff11\uff0e", max_size=7)
        | st.sampled_from(["inf", "-nan", "NaN", "1e999", "1e00001", "0x1p3", "\u200bNA"]),
        min_size=1,
        max_size=3,
    )
)
def test_a_file_and_a_patient_read_a_cell_alike(cells):
    read = upload([["n", "x"], *enumerate(cells)], separator=",", decimal=".", header_row=1)
    for cell, stored in zip(cells, read.cells("x"), strict=True):
        assert (stored is None) == is_missing(cell)
        assert (stored if isinstance(stored, float) else None) == read_number(cell)


@seeded
@given(st.text('ab1.,;\t" \n\r\0?é\\', max_size=80).map(str.encode) | st.binary(max_size=80))
def test_any_bytes_are_read_or_refused_with_a_reason(content):
    try:
        read = upload(content)
    except InputError as error:
        assert error.field
    else:
        assert len(read.cells(read.summary.names[0])) == read.summary.rows


def _samples():
    book = io.BytesIO()
    ward().to_excel(book, index=False)
    arff = b"@relation r\n@attribute a real\n@attribute b {x,y}\n@data\n1,x\n{1 y}\n"
    return [book.getvalue(), ward().to_parquet(compression=None), arff]


SAMPLES = _samples()


@seeded
@given(st.integers(0, 2), st.lists(st.tuples(st.floats(0, 0.999), st.integers(0, 255)), max_size=3))
def test_a_damaged_file_raises_nothing_but_a_refusal(sample, changes):
    content = bytearray(SAMPLES[sample])
    for place, byte in changes:
        content[math.floor(place * len(content))] = byte
    with suppress(InputError):
        assert upload(bytes(content)).summary.rows


@seeded
@given(
    st.lists(
        st.lists(
            st.sampled_from(["", "0", "1", "1e308", "-1e308", "1e-320", "a", "A", "<1"]),
            min_size=1,
            max_size=5,
        ),
        min_size=1,
        max_size=3,
    )
)
def test_every_row_with_an_outcome_is_trained_on_or_the_table_is_refused(patterns):
    table = pd.DataFrame({f"c{n}": (cells * 30)[:30] for n, cells in enumerate(patterns)})
    read = upload(table.assign(died=["yes", "no", "no", "no", "NA"] * 6), header_row=1)
    try:
        training = read.training()
    except InputError as error:
        assert error.code in ("not_a_number", "no_features")
    else:
        assert training.rows.tolist() == [row for row in range(30) if row % 5 != 4]
