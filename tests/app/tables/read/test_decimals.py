import pytest

from tests.app.tables.uploads import assert_is_ward, refused, upload, ward, warning


@pytest.mark.parametrize("separator", [";", "\t", ","])
def test_decimal_commas_give_the_same_table(separator):
    assert_is_ward(upload(ward().to_csv(index=False, sep=separator, decimal=",")))


@pytest.mark.parametrize("cell", ["1.234,5", "1,234.5", "1 234,5", "1\u202f234,5", "1'234.5"])
def test_thousands_marks_are_dropped(cell):
    assert upload(f"cost;site\n{cell};a\n7;b\n").cells("cost") == [1234.5, 7]


@pytest.mark.parametrize(
    "content",
    ["site;dose\na;7\nb;1,234\n", "site;dose\na;7\nb;1.234\n", 'site,dose\na,7\nb,"1,234"'],
)
def test_a_number_that_reads_two_ways_is_refused(content):
    with refused("ambiguous_decimal", "Line 3, column 'dose'"):
        upload(content)


@pytest.mark.parametrize(("decimal", "number"), [(",", 1.234), (".", 1234)])
def test_the_decimal_option_settles_it(decimal, number):
    assert upload("site;dose\na;1,234\n", decimal=decimal).cells("dose") == [number]


def test_another_column_settles_it():
    assert upload("dose;size\n1,234;1,5\n").cells("dose") == [1.234]


def test_reading_a_mark_as_thousands_earns_a_warning():
    read = upload("cells;size\n1.234;1,5\n")
    assert read.cells("cells") == [1234]
    assert "Line 2, column 'cells'" in warning(read.summary, "thousands_assumed").message


def test_a_doubtful_number_far_down_a_file_is_found():
    with refused("ambiguous_decimal") as caught:
        upload("site;dose\n" + "a;7\n" * 5000 + "b;1.234\n")
    assert 5002 in [part.value for part in caught.value.message.parts]


def test_a_stray_point_among_decimal_commas_is_named():
    read = upload("site;dose\na;1,5\nb;2,5\nc;3.5\n")
    assert "Line 4, column 'dose'" in warning(read.summary, "not_a_number").message
