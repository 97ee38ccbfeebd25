"""Whether a file writes one and a half as 1.5 or as 1,5."""

from collections import Counter

import pyarrow.compute as pc

from app.tables.source import Source
from app.tables.stored import StoredTable
from app.tables.values import matches
from core.cells import NUMBER_PATTERNS, DecimalMark
from core.notices import InputError

_OTHER: dict[DecimalMark, DecimalMark] = {".": ",", ",": "."}


def choose_decimal(table: StoredTable, names: list[str], source: Source) -> DecimalMark:
    """Return the mark that the file's numbers show, or refuse one that could be read two ways.

    12,5 and 1.234,5 show a decimal comma. 1,234 shows nothing, and is read only if others do.
    """
    shown: Counter[DecimalMark] = Counter()
    doubtful: dict[DecimalMark, tuple[str, int]] = {}
    for position, name in enumerate(names):
        cells = table.column(position)
        reads = {mark: matches(cells, NUMBER_PATTERNS[mark]) for mark in _OTHER}
        either = reads["."] | reads[","]
        if 2 * either.sum() < matches(cells, r".*\d.*").sum():
            continue  # Codes, or lists such as 1,2,5, of which some happen to look like numbers.
        for mark, other in _OTHER.items():
            shown[mark] += int((reads[mark] & ~reads[other]).sum())
            if mark not in doubtful:
                marked = pc.match_substring(cells, mark).to_numpy(zero_copy_only=False)
                if (both := marked & reads[mark] & reads[other]).any():
                    doubtful[mark] = name, int(both.argmax())

    # Typed formats write their numbers with points, and so do programs that part cells by commas.
    expects_point = source.options.separator in (None, ",")
    mark = "," if shown[","] > shown["."] else "."
    other = _OTHER[mark]
    unopposed = shown[mark] and not shown[other] and not (mark == "," and expects_point)
    if other in doubtful and not unopposed:
        raise _ambiguous(table, other, *doubtful[other])
    if mark in doubtful and not shown[mark] and not expects_point:
        raise _ambiguous(table, mark, *doubtful[mark])
    return mark


def _ambiguous(table: StoredTable, mark: str, name: str, row: int) -> InputError:
    message = (
        f"Line {table.lines()[row]}, column '{name}' has a number of the form 1{mark}234, which "
        "may be about one or about a thousand, and the rest of the file does not settle it. "
        "Upload the file with decimal set to '.' or ','."
    )
    return InputError("ambiguous_decimal", message, "decimal")
