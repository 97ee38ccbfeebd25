import datetime
import io
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from refclass.app.schemas import limits
from tests.app.tables.uploads import assert_is_ward, refused, upload, ward


def saved(columns, **options):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file, **options)
    return file.getvalue()


def test_durations_are_days_and_periods_are_dates():
    stay, month = pd.to_timedelta(["36h", None]), pd.PeriodIndex(["2024-03", None], freq="M")
    read = upload(pd.DataFrame({"stay": stay, "month": month}).to_parquet())
    assert (read.cells("stay"), read.summary.column("stay").unit) == ([1.5, None], "days")
    assert (read.cells("month"), read.summary.column("month").type) == (
        ["2024-03-01", None],
        "date",
    )


def test_a_data_frames_file_is_read_without_its_index():
    table = ward().astype({"site": "category"}).set_axis(list(range(80, 0, -2)))
    assert_is_ward(upload(table.to_parquet(index=True)))


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        (pa.array([True, None, False]), ["True", None, "False"]),
        (pa.array([0.1, float("nan"), None], pa.float32()), [0.1, None, None]),
        (pa.array([1 / 3, 1e300, -0.0]), [1 / 3, 1e300, 0]),
        (pa.array([Decimal("1.234"), None]), [1.234, None]),
        (pa.array([2**60 + 1, 7]), [str(2**60 + 1), 7]),
        (pa.array([" a ", "NA", None]), ["a", None, None]),
        (pa.array([b"a", b"b"]), ["a", "b"]),
        (pa.nulls(2), [None, None]),
    ],
)
def test_typed_columns_keep_their_values(column, cells):
    assert upload(saved({"x": column})).cells("x") == cells


@pytest.mark.parametrize("encoding", ["PLAIN", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_text_is_read_in_each_of_its_encodings(encoding):
    content = saved({"x": ["ab", "ac"]}, use_dictionary=False, column_encoding=encoding)
    assert upload(content).cells("x") == ["ab", "ac"]


@pytest.mark.parametrize("kind", [pa.date32(), pa.timestamp("ns"), pa.timestamp("s", "CET")])
def test_typed_dates_are_dates(kind):
    column = pa.array([datetime.datetime(2024, 1, day) for day in (1, 2, 3)]).cast(kind)
    assert upload(saved({"x": column})).summary.column("x").type == "date"


@pytest.mark.parametrize("cells", [[[1], [2]], [{"a": 1}, {"a": 2}], [b"\xff", b"\xfe"]])
def test_a_column_of_lists_records_or_bytes_is_named(cells):
    with refused("unreadable_file", "'scan'"):
        upload(saved({"age": [1, 2], "scan": cells}))


def test_one_long_text_in_every_row_counts_at_its_unpacked_size(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10**6)
    with refused("too_large", "unpacked"):
        upload(saved({"x": ["a" * 1000] * 2000}))


def test_a_small_file_of_too_many_rows_is_refused():
    with refused("too_large", "rows"):
        upload(saved({"x": pa.nulls(limits.MAX_ROWS + 1, pa.int8())}))


def test_a_file_cut_short_is_refused():
    with refused("unreadable_file", "Parquet"):
        upload(ward().to_parquet()[:-20])


def test_damaged_text_is_refused():
    content = saved({"x": ["north", "south"]}, compression=None).replace(b"north", b"nor\x80h")
    with refused("unreadable_file", "Parquet"):
        upload(content)


def test_a_file_without_rows_is_refused():
    with refused("empty_file"):
        upload(ward().head(0).to_parquet())
