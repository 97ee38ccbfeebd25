"""What a worksheet's XML says that openpyxl does not report when it streams."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any
from xml.parsers import expat

from openpyxl.worksheet.cell_range import CellRange


@dataclass
class Markup:
    merged: dict[int, list[CellRange]] = field(default_factory=lambda: defaultdict(list))
    """The merged ranges of several rows, by their first line."""
    unsaved: int = 0
    """How many formulas were never calculated, as when a script wrote the file."""
    first_unsaved: str = ""


def scan_markup(sheet: Any) -> Markup:
    found, parser = Markup(), expat.ParserCreate()
    cell: dict[str, str] = {}

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal cell
        name = tag.rpartition(":")[2]
        if name == "c":
            cell = attributes
        # A formula whose result is text may have saved an empty one.
        elif name == "f" and not cell.get("t", "").lower().endswith("str"):
            parser.EndElementHandler = end
        elif name == "v" and parser.EndElementHandler:
            parser.CharacterDataHandler = stop_watching
        elif name == "mergeCell":
            merged = CellRange(attributes["ref"])
            if merged.max_row > merged.min_row:
                found.merged[merged.min_row].append(merged)

    def end(tag: str) -> None:
        if tag.rpartition(":")[2] == "c":
            found.unsaved += 1
            found.first_unsaved = found.first_unsaved or cell.get("r", "?")[:12]
            stop_watching()

    def stop_watching(text: str = "") -> None:
        parser.EndElementHandler = parser.CharacterDataHandler = None

    parser.StartElementHandler = start
    with sheet._get_source() as xml:
        parser.ParseFile(xml)
    return found
