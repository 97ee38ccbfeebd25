"""Rows below the header that are no patients: units, the header again, totals and footnotes."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain

from refclass.app.tables.read.header import Row, is_number, numeric_columns, shared_cells
from refclass.core.data.cells import PADDING, is_missing, level_key
from refclass.core.notices import Notice

FOOT_ROWS = 20  # the last rows, among which totals and footnotes are looked for
LEAST_NOTED_COLUMNS = 3  # in a narrower table, a row of one cell may well be a patient
NAMED_LINES = 10

_TOTALS = frozenset(
    {"total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal"}
)


def without_asides(
    header: Row, head: list[Row], rest: Iterable[Row], warnings: list[Notice]
) -> Iterator[Row]:
    """Yield the patients among the rows, and warn of the others by their lines.

    head: the first rows below the header. rest: those that follow.
    """
    if head and _describes_columns(head):
        remedy = f" If it has the column names, upload the file with header_row={head[0].line}."
        warnings += _skipped([head[0].line], "units or a second header", remedy)
        head = head[1:]
    again = None if any(map(is_number, header.cells)) else header.cells
    repeats: list[int] = []
    foot: deque[Row] = deque()
    for row in chain(head, rest):
        if row.cells == again:
            repeats.append(row.line)
            continue
        foot.append(row)
        if len(foot) > FOOT_ROWS:
            yield foot.popleft()
    notes: list[int] = []
    while foot and _is_footer(foot[-1], head, len(header.cells)):
        notes.append(foot.pop().line)
    warnings += _skipped(repeats, "the header again") + _skipped(notes[::-1], "totals or footnotes")
    yield from foot


def _describes_columns(head: list[Row]) -> bool:
    """Return whether the first row has words over the numbers, and nothing of a patient's.

    A patient whose measurements are all "unknown" still shares an outcome with the others.
    """
    first = head[0]
    if any(map(is_number, first.cells)) or any(shared_cells(first, head)):
        return False
    numeric = numeric_columns([row.cells for row in head[1:]])
    words = [at for at in numeric if at < len(first.cells) and not is_missing(first.cells[at])]
    return len(words) > 1 or len(words) == len(numeric) == 1


def _is_footer(row: Row, head: list[Row], width: int) -> bool:
    """Return whether the row is a phrase alone, or a word such as Total and then numbers."""
    filled = [(at, cell) for at, cell in enumerate(row.cells) if cell.strip(PADDING)]
    (at, label), *sums = filled
    key = level_key(label)
    if sums:
        shaped = key.rstrip(":") in _TOTALS and all(is_number(cell) for _, cell in sums)
    else:
        shaped = width >= LEAST_NOTED_COLUMNS and " " in key and any(map(str.isalpha, key))
    # A knee replacement may be total too.
    others = (cell for other in head if other is not row for cell in other.cells[at : at + 1])
    return shaped and key not in map(level_key, others)


def _skipped(lines: list[int], kind: str, remedy: str = "") -> list[Notice]:
    if not lines:
        return []
    named = ", ".join(map(str, lines[:NAMED_LINES]))
    more = f" and {len(lines) - NAMED_LINES:,} more" if len(lines) > NAMED_LINES else ""
    subject = f"Lines {named}{more} were" if len(lines) > 1 else f"Line {named} was"
    return [Notice("row_skipped", f"{subject} read as {kind}, and left out.{remedy}")]
