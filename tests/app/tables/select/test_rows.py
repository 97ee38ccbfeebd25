from refclass.app.tables.select.rows import read_rows
from tests.app.tables.uploads import refused, upload, ward_rows


def test_rows_come_in_chunks_with_their_places():
    read = upload("mrn;dose;site\n007;1,5;a\n\n008;NA;b\n;<1;\n")
    first, second = read_rows(read.path, read.summary, ["dose", "mrn"], 2, as_text=["mrn"])
    assert (first.start, first.lines, second.start, second.lines) == (0, [2, 4], 2, [5])
    assert first.rows() == [{"dose": 1.5, "mrn": "007"}, {"dose": None, "mrn": "008"}]
    assert second.rows() == [{"dose": "<1", "mrn": None}]


def test_a_kept_ragged_row_is_marked_for_scoring_and_bars_training():
    rows = ward_rows()
    rows[2].pop()
    read = upload(rows, keep_ragged=True)
    [chunk] = read_rows(read.path, read.summary, ["age"], 100)
    assert [row for row, problem in enumerate(chunk.problems) if problem] == [1]
    assert "Line 3" in chunk.problems[1]
    with refused("ragged_row", "Line 3"):
        read.plan()
