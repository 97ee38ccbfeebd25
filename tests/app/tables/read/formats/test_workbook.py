import datetime
import io
import re
import zipfile
from functools import partial

import openpyxl
import pandas as pd
import pytest

from refclass.app.schemas import limits
from tests.app.tables.uploads import assert_is_ward, refused, upload, ward_rows, warning


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def test_a_workbook_is_known_by_its_content():
    assert_is_ward(upload(saved(workbook(data=ward_rows())), "misnamed.csv"))


def test_a_merged_title_and_a_margin_are_skipped():
    book = workbook(data=[[None, "Ward audit"], [], [], *([None, *row] for row in ward_rows())])
    book["data"].merge_cells("B1:E2")
    assert_is_ward(upload(saved(book)))


def test_a_cover_sheet_is_passed_over_with_a_warning():
    read = upload(saved(workbook(notes=[["Exported in May"]], data=ward_rows())))
    assert_is_ward(read)
    assert "'data'" in warning(read.summary, "sheet_chosen").message


@pytest.mark.parametrize("sheet", ["Second", "second", "2"])
def test_a_sheet_is_chosen_by_name_or_number(sheet):
    book = workbook(First=ward_rows()[:30], Second=ward_rows())
    assert_is_ward(upload(saved(book), sheet=sheet))


def test_an_unknown_sheet_is_refused_with_the_known_ones():
    with refused("unknown_sheet", "'data'"):
        upload(saved(workbook(data=ward_rows())), sheet="other")


def test_a_cell_merged_down_a_column_belongs_to_each_of_its_rows():
    book = workbook(data=[["age", "site"], [1, "north"], [2], [3], [4], [5, "south"]])
    book["data"].merge_cells("B2:B4")
    assert upload(saved(book)).cells("site") == ["north", "north", "north", None, "south"]


def test_a_header_of_two_rows_gives_the_lower_names():
    book = workbook(data=[["age", "Blood"], [None, "sodium", "urea"], [50, 140, 5], [60, 135, 7]])
    book["data"].merge_cells("A1:A2")
    book["data"].merge_cells("B1:C1")
    assert upload(saved(book)).summary.names == ("age", "sodium", "urea")


def test_dates_times_and_booleans_keep_their_kinds():
    rows = [
        [datetime.date(2024, 1, day), datetime.time(day, 30), day % 2 == 0, day / 3]
        for day in range(1, 20)
    ]
    read = upload(saved(workbook(data=[["seen", "hour", "smoker", "dose"], *rows])))
    assert [column.type for column in read.summary.columns] == [
        "date",
        "date",
        "category",
        "number",
    ]
    assert read.cells("dose")[0] == pytest.approx(1 / 3, rel=1e-15)


def test_an_error_cell_is_named_but_not_available_is_missing():
    rows = ward_rows()
    rows[3][0], rows[7][0] = "#N/A", "#DIV/0!"
    read = upload(saved(workbook(data=rows)))
    assert read.summary.column("age").missing == 1
    with refused("not_a_number", "Line 8, column 'age'"):
        read.plan()


def test_typed_numbers_and_typed_in_decimal_commas_agree_when_the_mark_is_given():
    read = upload(saved(workbook(data=[["dose"], [1.234], ["2,5"]])), decimal=",")
    assert read.cells("dose") == [1.234, 2.5]


def test_a_stray_cell_in_the_far_corner_is_named():
    book = workbook(data=[["age", "dose"], *[[n, 1] for n in range(200)]])
    book["data"]["XFD20000"] = "x"
    with refused("ragged_row", "Line 20000"):
        upload(saved(book))


def test_a_workbook_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10**6)
    file = io.BytesIO(saved(workbook(data=ward_rows())))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet2.xml", b" " * 10**6)
    with refused("too_large", "unpacked"):
        upload(file.getvalue())


def test_a_workbook_with_too_many_texts_to_hold_is_refused():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * (limits.MAX_WORKBOOK_INDEX_BYTES + 1))
    with refused("too_large", "texts and styles"):
        upload(file.getvalue())


def test_a_workbook_cut_short_is_refused():
    with refused("unreadable_file", "xlsx"):
        upload(saved(workbook(data=ward_rows()))[:-200])


def test_an_empty_workbook_is_refused():
    with refused("empty_file"):
        upload(saved(workbook(data=[])))


def test_names_that_are_merged_over_two_rows_are_the_header():
    names, *rows = ward_rows()
    book = workbook(data=[names, [None, None, None, "in hospital"], *rows])
    for column in "ABC":
        book["data"].merge_cells(f"{column}1:{column}2")
    assert_is_ward(upload(saved(book)))


def test_true_numbers_stay_numbers_beside_text_with_decimal_commas():
    rows = [[n + 0.25, f"{n},5", f"{n},75"] for n in range(30)]
    read = upload(saved(workbook(data=[["true", "typed", "also"], *rows])))
    ranges = [(column.type, column.low, column.high) for column in read.summary.columns]
    assert ranges == [("number", 0.25, 29.25), ("number", 0.5, 29.5), ("number", 0.75, 29.75)]


def test_only_formulas_with_no_saved_value_earn_a_warning():
    rows = [[n, f"=A{n + 2}/2"] for n in range(30)]
    source, file = saved(workbook(data=[["dose", "half"], *rows])), io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(source)) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            new.writestr(
                name, re.sub(rb"</f><v ?/?>(</v>)?", b"</f><v>1</v>", old.read(name), count=4)
            )
    assert (
        "26, from cell B6" in warning(upload(file.getvalue()).summary, "unsaved_formulas").message
    )


def rewritten(content, change):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)))
    return file.getvalue()


@pytest.mark.parametrize(("last", "cells"), [(b"0", [None, None]), (b"2", [0, 2])])
def test_zeros_are_no_results_if_no_formula_was_calculated(last, cells):
    content = saved(workbook(data=[["dose", "twice"], [0, "=A2*2"], [1, "=A3*2"]]))
    for formula, result in (b"A2", b"0"), (b"A3", last):
        pattern, saved_as = rb"(%s\*2</f>)<v ?/?>(</v>)?" % formula, rb"\1<v>%s</v>" % result
        content = rewritten(content, partial(re.sub, pattern, saved_as))
    assert upload(content).cells("twice") == cells


def test_escaped_characters_are_read_as_themselves():
    read = upload(saved(workbook(data=[["body_x000D_\nmass", "site"], [70, "north_x000D_"]])))
    assert (read.summary.names, read.cells("site")) == (("body mass", "site"), ["north"])


def test_a_strict_workbook_is_read():
    usual = rb"http://schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006/"
    strict = partial(re.sub, usual, rb"http://purl.oclc.org/ooxml/\1/")
    assert_is_ward(upload(rewritten(saved(workbook(data=ward_rows())), strict)))


def test_a_true_number_and_thousands_that_look_alike_stay_apart():
    read = upload(saved(workbook(data=[["dose"], [1.234], ["1.234"], ["2,5"]])), decimal=",")
    assert read.cells("dose") == [1.234, 1234, 2.5]


def test_a_zipped_csv_is_told_to_be_unzipped():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("ward.csv", "a,b\n1,2\n")
    with refused("unsupported_format", "Unzip"):
        upload(file.getvalue())


def test_a_percentage_is_read_as_it_is_shown():
    book = workbook(data=[["ejection", "quoted"], [0.35, 35], [0.07, 7], [0.555, 55.5], [1, 100]])
    for shown, quoted in book["data"].iter_rows(min_row=2):
        shown.number_format, quoted.number_format = "0.0%", '0"%"'
    column = upload(saved(book)).summary.column("ejection")
    assert (column.low, column.high, column.unit) == (7, 100, "%")
    assert upload(saved(book)).cells("quoted") == [35, 7, 55.5, 100]
    assert upload(saved(book), decimal=",").cells("ejection")[2] == "55,5%"


def test_a_duration_is_a_number_of_hours():
    stays = [[datetime.timedelta(hours=hours), 1] for hours in (26.5, 3, 50)]
    column = upload(saved(workbook(data=[["stay", "age"], *stays]))).summary.column("stay")
    assert (column.low, column.high, column.unit) == (3, 50, "hours")


@pytest.mark.parametrize(("choice", "rows"), [(None, 40), ("keep", 40), ("skip", 33)])
def test_hidden_rows_are_counted_and_may_be_left_out(choice, rows):
    book = workbook(data=ward_rows())
    for line in (*range(5, 12), 60):
        book["data"].row_dimensions[line].hidden = True
    read = upload(saved(book), hidden_rows=choice)
    assert read.summary.rows == rows
    assert "7 rows are hidden" in warning(read.summary, "hidden_rows").message


def test_texts_that_may_be_thousands_beside_hundreds_are_not_guessed():
    book = io.BytesIO()
    pd.DataFrame({"kcal": [975, "1.025", 800], "died": [0, 1, 0]}).to_excel(book, index=False)
    with refused("ambiguous_decimal", "Line 3, column 'kcal'"):
        upload(book.getvalue())
    assert upload(book.getvalue(), decimal=",").cells("kcal") == [975, 1025, 800]
