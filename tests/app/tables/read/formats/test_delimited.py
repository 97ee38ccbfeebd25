import csv

import pytest

from tests.app.tables.uploads import (
    as_text,
    assert_is_ward,
    refused,
    upload,
    ward,
    ward_rows,
    warning,
)


@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_each_usual_separator_is_found(separator, quoting):
    read = upload(as_text(ward_rows(), delimiter=separator, quoting=quoting))
    assert_is_ward(read)
    assert read.summary.options.separator == separator


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_the_separator_of_a_wide_table_is_found_among_other_commas(quoting):
    names = [f"serum level {n}, in milligrams a litre of whole blood at rest" for n in range(350)]
    rows = [[f"{row * column},25" for column in range(350)] for row in range(10)]
    assert len(upload(as_text([names, *rows], delimiter=";", quoting=quoting)).summary.names) == 350


def test_columns_lined_up_with_spaces_are_read():
    content = "  age  dose\n   50   1.5\n    7  12.5\n"
    assert "space" in warning(upload(content).summary, "one_column").message
    assert upload(content, separator="space").cells("dose") == [1.5, 12.5]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n"])
def test_any_line_end_gives_the_same_table(end):
    assert_is_ward(upload(as_text(ward_rows(), lineterminator=end).rstrip()))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_each_usual_encoding_is_found(encoding):
    assert_is_ward(upload(as_text(ward_rows()).encode(encoding)))


def test_one_accent_at_the_end_of_a_long_file_shows_its_encoding():
    content = "age,site\n" + "50,north\n" * 30_000 + "60,Malmö\n"
    assert upload(content.encode("cp1252")).cells("site")[-1] == "Malmö"


def test_a_rare_encoding_and_separator_are_read_when_given():
    read = upload("age~site\n50~Łódź\n".encode("cp1250"), encoding="cp1250", separator="~")
    assert read.cells("site") == ["Łódź"]


def test_a_wrong_encoding_is_refused():
    with refused("wrong_encoding", "utf-8"):
        upload(as_text(ward_rows()).encode("cp1252"), encoding="utf-8")


def test_prose_in_a_cell_does_not_make_the_space_a_separator():
    rows = [["note", "died"], *[[f"seen on ward {n} and sent home", "no"] for n in range(30)]]
    assert upload(rows).summary.names == ("note", "died")


def test_a_wrong_separator_earns_a_warning():
    assert "separator" in warning(upload("a~b\nx~y\n").summary, "one_column").message


def test_padding_around_cells_and_quotes_is_dropped():
    lines = [", ".join(f'" {cell}\u00a0" ' for cell in row) for row in ward_rows()]
    assert_is_ward(upload("\n".join(lines)))


def test_blank_rows_and_bare_separators_are_no_patients():
    lines = [line + ",," for line in as_text(ward_rows()).splitlines()]
    assert_is_ward(upload("\n".join([*lines[:9], "", "  ", *lines[9:], ",,,,,", ""])))


@pytest.mark.parametrize(
    ("row", "column"), [([50, 1.8], "column 3"), ([50, 1.8, "private", "no", "x"], "column 5")]
)
def test_a_ragged_row_is_named_by_line_and_column(row, column):
    rows = ward_rows()
    rows[11] = row
    with refused("ragged_row", "Line 12", column) as caught:
        upload(rows)
    assert "private" not in str(caught.value)


def test_lines_are_counted_through_blank_rows_and_line_breaks_in_cells():
    with refused("ragged_row", "Line 6"):
        upload('age,note\n1,"two\nlines"\n\n2,x\n3\n4,x\n5,x\n')


def test_an_open_quote_does_not_swallow_the_rows_below_it():
    with refused("unclosed_quote", "Line 3"):
        upload('age,site\n1,a\n2,"b\n3,c\n4,d\n')


@pytest.mark.parametrize("keep_ragged", [False, True])
@pytest.mark.parametrize(
    ("opens", "closes", "last"),
    [
        ('2,"b,no', '9,c",no', 4),
        ('2,"b,no', '9,c",no', 45),
        (',"b,no', '9,c",no', 4),
        ('2,"b,no', 'NA,c",no', 4),
        ('2,"b,no', '9,c,no"', 45),
        ('2,",no', '9,",no', 300),
    ],
)
def test_two_stray_quotes_are_refused_by_their_lines(opens, closes, last, keep_ragged):
    lines = ["age,site,died", "1,a,no", opens, *["5,d,yes"] * (last - 4), closes, "4,d,no"]
    with refused("unclosed_quote", "Line 3", f"line {last}"):
        upload("\n".join(lines), keep_ragged=keep_ragged)


@pytest.mark.parametrize(
    "note", ["well\ntired", "pale, tired, thin\nno cough, no fever, calm", "a\n\n1, 2\nb"]
)
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_note_of_several_lines_is_one_cell(note, place):
    rows = [["age", "died"], ["61", "no"], ["72", "yes"], ["55", "no"]]
    for row, cell in zip(rows, ["note", "seen", note, "seen"], strict=True):
        row.insert(place, cell)
    read = upload(rows)
    assert read.cells("age") == [61, 72, 55]
    assert "Lines 3 to" in warning(read.summary, "joined_lines").message


@pytest.mark.parametrize(
    "mark", ["NA", "N/A", "n/a", "?", ".", "NaN", "NULL", "#N/A", "<NA>", "\\N"]
)
def test_the_usual_marks_are_missing_values(mark):
    assert_is_ward(upload(ward().to_csv(index=False, na_rep=mark)))


def test_only_a_guess_at_a_code_page_earns_a_warning():
    text = as_text(ward_rows())
    assert "1252" in warning(upload(text.encode("cp1252")).summary, "encoding_assumed").message
    assert not upload(text.encode("cp1252"), encoding="cp1252").summary.warnings
    assert not upload("name\tdied\nDoe\t1\n").summary.warnings


def test_full_width_digits_are_read():
    assert upload("a,b\n\uff11\uff0e\uff15,x\n2.5,y\n").cells("a") == [1.5, 2.5]
