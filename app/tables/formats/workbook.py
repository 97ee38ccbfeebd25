"""Excel workbooks.

openpyxl streams a sheet. Faster readers lay out the whole grid first, so that one stray cell in a
far corner exhausts the memory before any limit can be checked.
"""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any, BinaryIO

import openpyxl

from app.tables.header import HEAD_ROWS, Row, is_blank
from app.tables.limits import MAX_ROWS, check_limit, check_unpacked
from app.tables.options import ReadOptions
from app.tables.source import Source, source_of_rows, unreadable
from core.cells import spelling
from core.notices import InputError, Notice

NOTES_SHARE = 0.25  # a sheet with less than this share of the fullest one's cells is a cover page


def open_workbook(file: BinaryIO, options: ReadOptions) -> Source:
    """Open the sheet that the options name, or else the first that holds a table."""
    with _refusing_damage():
        check_unpacked(sum(part.file_size for part in zipfile.ZipFile(file).infolist()))
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        title = _first_table(sheets) if options.sheet is None else _named(sheets, options.sheet)
    notices = []
    if options.sheet is None and len(sheets) > 1:
        message = (
            f"The sheet '{title}' was read, of {_listed(sheets)}. "
            "To read another, upload the file with sheet."
        )
        notices.append(Notice("sheet_chosen", message))
    rows = _rows(sheets[title], options.decimal or ".")
    return source_of_rows("xlsx", rows, replace(options, sheet=title), notices)


def _named(sheets: dict[str, Any], wanted: str) -> str:
    known = {str(number): title for number, title in enumerate(sheets, start=1)}
    known |= {title.strip().casefold(): title for title in sheets}
    if (title := known.get(wanted.strip().casefold())) is None:
        message = f"The workbook has no such sheet. Give one of {_listed(sheets)}."
        raise InputError("unknown_sheet", message, "sheet")
    return title


def _first_table(sheets: dict[str, Any]) -> str:
    visible = [title for title in sheets if sheets[title].sheet_state == "visible"] or list(sheets)
    sizes = {title: _cells_in_head(sheets[title]) for title in visible}
    least = NOTES_SHARE * max(sizes.values())
    return next(title for title, size in sizes.items() if size >= least)


def _cells_in_head(sheet: Any) -> int:
    filled = (row for row in _rows(sheet, ".") if not is_blank(row.cells))
    return sum(bool(cell) for row in islice(filled, HEAD_ROWS) for cell in row.cells)


def _rows(sheet: Any, decimal: str) -> Iterator[Row]:
    # Some programs write a wrong size, and rows past it would be dropped.
    sheet.reset_dimensions()
    rows = enumerate(sheet.iter_rows(values_only=True), start=1)
    while True:
        with _refusing_damage():
            line, values = next(rows, (0, ()))
        if not line:
            return
        check_limit(line, MAX_ROWS + HEAD_ROWS, "rows")
        cells = [_text(value, decimal) for value in values]
        while cells and not cells[-1]:
            cells.pop()
        yield Row(line, cells)


def _text(value: Any, decimal: str) -> str:
    if isinstance(value, float):
        return spelling(value).replace(".", decimal)
    return "" if value is None else str(value)


def _listed(sheets: dict[str, Any]) -> str:
    return ", ".join(f"'{title}'" for title in sheets)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    """openpyxl has no error of its own for a damaged file, and its warnings quote cells."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (InputError, MemoryError):
        raise
    except Exception:
        raise unreadable("an xlsx workbook") from None
