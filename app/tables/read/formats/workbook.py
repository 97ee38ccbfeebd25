"""Excel workbooks.

openpyxl streams a sheet. Faster readers lay out the whole grid first, so that one stray cell in a
far corner exhausts the memory before any limit can be checked.
"""

import tempfile
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from typing import IO, Any

import numpy as np
import openpyxl
from openpyxl.worksheet.cell_range import CellRange

from refclass.app.schemas import limits
from refclass.app.schemas.reading import ReadOptions
from refclass.app.tables.read.formats.markup import (
    Markup,
    SheetParser,
    is_strict,
    scan_markup,
    write_transitional,
)
from refclass.app.tables.read.header import HEAD_ROWS, Row, is_blank
from refclass.app.tables.read.source import Source, refusing_damage, source_of_rows, text_of
from refclass.core.data.cautions import rows_warning
from refclass.core.notices import InputError, Notice, option, say

# Its warnings quote cells, and would reach the log.
warnings.filterwarnings("ignore", module="openpyxl")

NOTES_SHARE = 0.25  # a sheet with less than this share of the fullest one's cells is a cover page
_KIND = "an xlsx workbook"


def open_workbook(file: IO[bytes], options: ReadOptions, stack: ExitStack) -> Source:
    """Open the sheet that the options name, or else the first that holds a table."""
    with refusing_damage(_KIND):
        archive = zipfile.ZipFile(file)
        _check_size(archive.infolist())
        if "[Content_Types].xml" not in archive.namelist():
            message = (
                "The file is a zip archive, and no xlsx workbook. Unzip it, or save it as xlsx."
            )
            raise InputError("unsupported_format", message, "file")
        if is_strict(archive):
            file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            write_transitional(archive, file)
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        title = _first_table(sheets) if options.sheet is None else _named(sheets, options.sheet)
        markup = scan_markup(sheets[title])
    notices = []
    if options.sheet is None and len(sheets) > 1:
        text = "The sheet '{title}' was read, of {all}. To read another, upload it with {sheet}."
        message = say(text, title=title, all=_listed(sheets), sheet=option("sheet"))
        notices.append(Notice("sheet_chosen", message))

    def rows() -> Iterator[Row]:
        found = _fill_down(_rows(sheets[title], markup), markup.merged)
        skip = options.hidden_rows == "skip"
        yield from (row for row in found if not (skip and row.line in markup.hidden))
        notices.extend(_hidden_rows(markup.hidden, skip))
        if markup.unsaved:
            message = (
                f"Formulas with no saved value were read as missing: {markup.unsaved:,}, from cell "
                f"{markup.first_unsaved}. Open the workbook in a spreadsheet program, "
                "recalculate it, and save it."
            )
            notices.append(Notice("unsaved_formulas", message))

    source = source_of_rows("xlsx", rows(), replace(options, sheet=title), notices)
    return replace(source, typed=lambda at, lines: ~np.isin(lines, markup.typed_in[at]))


def _hidden_rows(lines: set[int], skipped: bool) -> list[Notice]:
    fate, other = ("left out", "keep") if skipped else ("read like the others", "skip")
    text = (
        f"{{rows}} hidden in the sheet, as by a filter{{first}}. Hidden rows were {fate}. "
        f"To {other} them, upload the file with {{choice}} set to {other}."
    )
    rows = "row is", "rows are"
    return rows_warning("hidden_rows", text, lines, rows=rows, choice=option("hidden_rows"))


def _check_size(parts: list[zipfile.ZipInfo]) -> None:
    """Refuse by the sizes that the archive states: `zipfile` unpacks no more than those."""
    limits.check_unpacked(sum(part.file_size for part in parts))
    held = sum(
        part.file_size
        for part in parts
        if not part.filename.startswith(("xl/worksheets/", "xl/media/", "xl/pivotCache/"))
    )
    limits.check_limit(held, limits.MAX_WORKBOOK_INDEX_BYTES, "bytes of texts and styles")


def _named(sheets: dict[str, Any], wanted: str) -> str:
    known = {str(number): title for number, title in enumerate(sheets, start=1)}
    known |= {title.strip().casefold(): title for title in sheets}
    if (title := known.get(wanted.strip().casefold())) is None:
        message = f"The workbook has no such sheet. Give one of {_listed(sheets)}."
        raise InputError("unknown_sheet", message, "sheet")
    return title


def _first_table(sheets: dict[str, Any]) -> str:
    visible = [title for title in sheets if sheets[title].sheet_state == "visible"] or list(sheets)
    if len(visible) == 1:
        return visible[0]
    sizes = {title: _cells_in_head(sheets[title]) for title in visible}
    least = NOTES_SHARE * max(sizes.values())
    return next(title for title, size in sizes.items() if size >= least)


def _cells_in_head(sheet: Any) -> int:
    filled = (row for row in _rows(sheet, Markup()) if not is_blank(row.cells))
    return sum(bool(cell) for row in islice(filled, HEAD_ROWS) for cell in row.cells)


def _rows(sheet: Any, markup: Markup) -> Iterator[Row]:
    seen = 0
    with refusing_damage(_KIND), sheet._get_source() as xml:
        parser = SheetParser(xml, sheet, markup)
        for line, found in parser.parse():
            filled = {
                cell["column"]: cell["value"] for cell in found if cell["value"] not in (None, "")
            }
            if parser.is_hidden(line) and filled:
                markup.hidden.add(line)
            width = max(filled, default=0)
            seen += max(width, len(found))
            limits.check_limit(line - 1, limits.MAX_ROWS, "rows")
            limits.check_limit(seen, limits.MAX_CELLS, "cells")
            yield Row(line, [text_of(filled.get(column)) for column in range(1, width + 1)])


def _fill_down(rows: Iterator[Row], merged: dict[int, list[CellRange]]) -> Iterator[Row]:
    """Give a merged cell's value to each of its rows: the file has it in the first alone."""
    running: dict[int, tuple[int, str]] = {}
    for line, cells in rows:
        running = {column: run for column, run in running.items() if run[0] >= line}
        if cells:
            for column, (_, text) in running.items():
                cells += [""] * (column - len(cells))
                cells[column - 1] = text
        for each in merged.get(line, ()):
            if each.min_col <= len(cells):
                running[each.min_col] = each.max_row, cells[each.min_col - 1]
        yield Row(line, cells)


def _listed(sheets: dict[str, Any]) -> str:
    return ", ".join(f"'{title}'" for title in sheets)
