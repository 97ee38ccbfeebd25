from tests.app.tables.uploads import assert_is_ward, refused, upload, ward_rows

HEAD = """% A comment
@RELATION ward audit
@attribute\t'dose given' INTEGER
@attribute grade{1,2}
@attribute seen date "yyyy-MM-dd"
@data
"""


def test_an_arff_file_gives_the_same_table_as_a_csv():
    head = """@relation ward
@attribute age numeric
@attribute größe real
@attribute site {Zürich, "St John's, north", Malmö}
@attribute died {yes, no}
@data
"""
    rows = [f'{age},{size or "?"},"{site}",{died}' for age, size, site, died in ward_rows()[1:]]
    assert_is_ward(upload(head + "\n".join(rows)))


def test_attributes_keep_their_declared_kinds():
    read = upload(HEAD + "1.5,1,2024-01-02\n% between\n?,2,2024-01-03\n")
    assert [column.type for column in read.summary.columns] == ["number", "category", "date"]
    assert read.cells("dose given") == [1.5, None]


def test_a_sparse_row_is_zero_where_it_says_nothing():
    read = upload("@relation r\n@attribute a real\n@attribute b {x,y}\n@data\n{0 5}\n{1 y}\n")
    assert (read.cells("a"), read.cells("b")) == ([5, 0], ["x", "y"])


def test_a_short_row_is_named_by_its_line():
    with refused("ragged_row", "Line 8"):
        upload(HEAD + "1,1,2024-01-02\n1,1\n")


def test_an_undeclared_level_is_named_without_its_value():
    with refused("unreadable_file", "Line 7") as caught:
        upload(HEAD + "1,private,2024-01-02\n")
    assert "private" not in str(caught.value)
