"""What a workbook's XML says that openpyxl does not report when it streams."""

import re
import zipfile
from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from functools import partial
from typing import IO, Any

from openpyxl.styles.numbers import BUILTIN_FORMATS, BUILTIN_FORMATS_MAX_SIZE
from openpyxl.worksheet._reader import FORMULA_TAG, VALUE_TAG, WorkSheetParser
from openpyxl.worksheet.cell_range import CellRange

from refclass.core.data.cells import spelling

_PIECE = 2**20
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_RESULT = re.compile(rb"""f(?:>| [^<>]*/>)\s*<(?:\w+:)?v>(?!0?<)""")
_TO_CALCULATE = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")
_STRICT = b"http://purl.oclc.org/ooxml/"
_USUAL = b"http://schemas.openxmlformats.org/"
_STRICT_NAME = re.compile(re.escape(_STRICT) + rb"(\w+)/")
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*]')
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")


@dataclass
class Markup:
    merged: dict[int, list[CellRange]] = field(default_factory=lambda: defaultdict(list))
    """The merged ranges of several rows, by their first line."""
    zero_is_unsaved: bool = False
    """Whether the program that wrote the file put 0 for every formula, and calculated none."""
    unsaved: int = 0
    """How many formulas were never calculated. Complete once the rows have been read."""
    first_unsaved: str = ""
    hidden: set[int] = field(default_factory=set)
    """The lines of the hidden rows that have been read, blank ones aside."""
    typed_in: dict[int, "array[int]"] = field(
        default_factory=lambda: defaultdict(partial(array, "q"))
    )
    """For each column, the lines whose cell is a text with a point in it."""


def scan_markup(sheet: Any) -> Markup:
    """Search a sheet's bytes for what comes after the rows, but is needed to read them."""
    found, calculated = Markup(), False
    with sheet._get_source() as xml:
        for piece in _pieces(xml):
            calculated = calculated or bool(_RESULT.search(piece))
            for merged in (CellRange(ref.decode()) for ref in _MERGED.findall(piece)):
                if merged.max_row > merged.min_row:
                    found.merged[merged.min_row].append(merged)
    archive = sheet.parent._archive
    books = (archive.read(name) for name in archive.namelist() if name.endswith("workbook.xml"))
    found.zero_is_unsaved = not calculated and any(map(_TO_CALCULATE.search, books))
    return found


class SheetParser(WorkSheetParser):
    """openpyxl's parser of rows, with percentages as shown, and a formula with no result blank."""

    def __init__(self, xml: IO[bytes], sheet: Any, markup: Markup) -> None:
        book = sheet.parent
        formats = book._date_formats, book._timedelta_formats
        super().__init__(xml, sheet._shared_strings, True, book.epoch, *formats)
        self._markup = markup
        self._percentages = _percentage_styles(book)

    def is_hidden(self, line: int) -> bool:
        """Return whether a filter or the user hid the row that was just parsed."""
        return self.row_dimensions.pop(str(line), {}).get("hidden") in ("1", "true")

    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell: dict[str, Any] = super().parse_cell(element)
        value = cell["value"]
        if isinstance(value, str):
            cell["value"] = _unescaped(value) if "_x" in value else value
            if "." in value:
                self._markup.typed_in[cell["column"] - 1].append(cell["row"])
        elif element.find(FORMULA_TAG) is not None and self._is_unsaved(element):
            cell["value"] = None
            self._markup.unsaved += 1
            self._markup.first_unsaved = self._markup.first_unsaved or element.get("r", "?")[:12]
        elif isinstance(value, timedelta):
            cell["value"] = f"{spelling(round(value / timedelta(hours=1), 6))} hours"
        elif cell["style_id"] in self._percentages and type(value) in (int, float):
            cell["value"] = f"{spelling(float(Decimal(f'{value:.15g}') * 100))}%"
        return cell

    def _is_unsaved(self, element: Any) -> bool:
        if saved := element.findtext(VALUE_TAG):
            return saved == "0" and self._markup.zero_is_unsaved
        # A formula whose result is text may have saved an empty one.
        return not element.get("t", "").lower().endswith("str")


def _percentage_styles(book: Any) -> set[int]:
    """Return the styles that show 0.35 as 35%. A % in quotes is only text, and scales nothing."""
    formats = BUILTIN_FORMATS | dict(enumerate(book._number_formats, BUILTIN_FORMATS_MAX_SIZE))
    shown = (formats.get(style.numFmtId, "") for style in book._cell_styles)
    return {at for at, form in enumerate(shown) if "%" in _LITERAL.sub("", form)}


def is_strict(archive: zipfile.ZipFile) -> bool:
    return "_rels/.rels" in archive.namelist() and _STRICT in archive.read("_rels/.rels")


def write_transitional(archive: zipfile.ZipFile, file: IO[bytes]) -> None:
    """Copy a Strict Open XML workbook with the usual namespaces, the only ones openpyxl knows."""
    with zipfile.ZipFile(file, "w") as copy:
        for name in archive.namelist():
            with archive.open(name) as part, copy.open(name, "w") as target:
                for piece in _pieces(part):
                    target.write(_STRICT_NAME.sub(_USUAL + rb"\1/2006/", piece))


def _pieces(xml: IO[bytes]) -> Iterator[bytes]:
    """Yield the bytes in large pieces, each of which ends with a tag."""
    held = b""
    while piece := xml.read(_PIECE):
        end = piece.rfind(b"c>") + 2 if b"c>" in piece else piece.rfind(b">") + 1
        yield held + piece[: end or None]
        held = piece[end:] if end else b""
    yield held


def _unescaped(text: str) -> str:
    """Return the text with its `_x000D_` as the characters that they stand for."""
    units = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
