"""Whether a file writes one and a half as 1.5 or as 1,5."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from refclass.app.tables.read.source import Source, cell_at
from refclass.app.tables.stored import Block, StoredTable
from refclass.core.data.arrays import Ints
from refclass.core.data.cells import NUMBER_PATTERNS, DecimalMark
from refclass.core.data.measures import split_quantities
from refclass.core.data.quantities import QUANTITY, is_common_unit
from refclass.core.data.values import joined_bytes, matches
from refclass.core.notices import InputError, Message, Notice, option, say

SAMPLE = 1_000  # of a column's cells with each mark; later ones would hardly change the verdict

_OTHER: dict[DecimalMark, DecimalMark] = {".": ",", ",": "."}


def writes_points(source: Source) -> bool:
    """Typed formats do, and so do programs that part cells by commas."""
    return source.options.separator in (None, ",")


def choose_decimal(table: StoredTable, names: list[str], source: Source) -> DecimalMark:
    """Return the mark that the file's numbers show, or refuse one that could be read two ways.

    12,5 and 1.234,5 show a decimal comma. 1,234 shows nothing, and is read only if others do.
    """
    expects_point = writes_points(source)
    shown, doubtful = _evidence(table, names, with_units=False)
    if not shown.total():
        shown, doubtful = _evidence(table, names, with_units=True)
    mark: DecimalMark = "," if shown[","] > shown["."] else "."
    other = _OTHER[mark]
    unopposed = shown[mark] and not shown[other] and not (mark == "," and expects_point)
    if other in doubtful and not unopposed:
        raise _ambiguous(doubtful[other])
    if mark in doubtful and not shown[mark] and not expects_point:
        raise _ambiguous(doubtful[mark])
    if mark == "." and source.format == "xlsx":
        _refuse_typed_thousands(table, names, source)
    if other in doubtful:
        text = (
            "{found}. Such numbers were read as thousands, because the file's decimal mark is "
            "'{mark}'. If they are fractions, give the whole file one decimal mark."
        )
        message = say(text, found=doubtful[other], mark=mark)
        source.warnings.append(Notice("thousands_assumed", message))
    return mark


def with_commas(source: Source, block: Block) -> Block:
    """Return the rows of a typed format with its true numbers in the spelling of its texts."""
    columns = []
    for position, cells in enumerate(block.columns):
        typed = source.typed is not None and source.typed(position, block.lines)
        chosen = typed & matches(cells, NUMBER_PATTERNS["."] + "(%| hours)?")
        columns.append(pc.if_else(chosen, pc.replace_substring(cells, ".", ","), cells))
    return replace(block, columns=columns)


def _refuse_typed_thousands(table: StoredTable, names: list[str], source: Source) -> None:
    """Refuse a sheet's column whose hundreds are whole, and whose only points are in texts."""
    lines = table.lines()
    for position, cells in enumerate(table.columns()):
        grouped, hundreds = matches(cells, r"[1-9]\d?\.\d{3}"), matches(cells, r"\d{3}")
        only = (matches(cells, r"\d*\.\d+") == grouped).all() and grouped.any() and hundreds.any()
        if only and source.typed and not np.any(source.typed(position, lines[grouped])):
            cell = cell_at(lines[grouped][0], names[position])
            raise _ambiguous(say("{cell} has a number of the form 1.234", cell=cell))


def _evidence(
    table: StoredTable, names: list[str], with_units: bool
) -> tuple[Counter[DecimalMark], dict[DecimalMark, Message]]:
    """Return how many cells show each mark, and the first place where each could be either."""
    shown: Counter[DecimalMark] = Counter()
    doubtful: dict[DecimalMark, Message] = {}
    lines = table.lines()
    for name, column in zip(names, table.columns(), strict=True):
        marked = {mark: _first_rows_with(column, mark) for mark in _OTHER}
        rows = np.union1d(*marked.values())
        if not len(rows):
            continue
        cells = _bare(column.take(rows)) if with_units else column.take(rows)
        reads = {mark: matches(cells, NUMBER_PATTERNS[mark]) for mark in _OTHER}
        if 2 * (reads["."] | reads[","]).sum() < matches(cells, r".*\d.*").sum():
            continue  # Codes, or lists such as 1,2,5, of which some happen to look like numbers.
        for mark, other in _OTHER.items():
            shown[mark] += int((reads[mark] & ~reads[other]).sum())
            if len(both := np.intersect1d(marked[mark], rows[reads[mark] & reads[other]])):
                text = "{cell} has a number of the form 1{mark}234"
                doubtful.setdefault(mark, say(text, cell=cell_at(lines[both[0]], name), mark=mark))
    return shown, doubtful


def _bare(cells: pa.Array) -> pa.Array:
    """Return the cells without their bounds and units."""
    found = matches(cells, QUANTITY)
    numbers, units, _ = split_quantities(cells.filter(found))
    known = [not unit or is_common_unit(unit) for unit in units.to_pylist()]
    return pc.replace_with_mask(
        cells, found, pc.if_else(pa.array(known, pa.bool_()), numbers, cells.filter(found))
    )


def _first_rows_with(cells: pa.Array, mark: str) -> Ints:
    if ord(mark) not in joined_bytes(cells):
        return np.empty(0, dtype=np.int64)
    early = np.flatnonzero(pc.match_substring(cells[: 2 * SAMPLE], mark))
    rows = early if len(early) >= SAMPLE else np.flatnonzero(pc.match_substring(cells, mark))
    return rows[:SAMPLE]


def _ambiguous(found: Message) -> InputError:
    text = (
        "{found}, which may be about one or about a thousand, and the rest of the file does not "
        "settle it. Upload the file with {decimal} set to '.' or ','."
    )
    message = say(text, found=found, decimal=option("decimal"))
    return InputError("ambiguous_decimal", message, "decimal")
