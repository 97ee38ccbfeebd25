"""Rows below the header that are no patients: units, the header again, and a total."""

from collections.abc import Iterable, Iterator

from app.tables.header import Row, is_number, numeric_columns, shared_cells
from core.cells import is_missing, level_key
from core.notices import Notice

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
        warnings.append(_skipped(f"Line {head[0].line} was read as units or a second header"))
        head = head[1:]
    again = None if any(map(is_number, header.cells)) else header.cells
    repeats: list[int] = []
    last = None
    for rows in head, rest:
        for row in rows:
            if row.cells == again:
                repeats.append(row.line)
                continue
            if last:
                yield last
            last = row
    if repeats:
        lines = ", ".join(map(str, repeats[:NAMED_LINES]))
        more = f" and {len(repeats) - NAMED_LINES:,} more" if repeats[NAMED_LINES:] else ""
        warnings.append(_skipped(f"The header comes again on line {lines}{more}"))
    if last and _is_total(last, head):
        warnings.append(_skipped(f"Line {last.line} was read as a row of totals"))
    elif last:
        yield last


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


def _is_total(row: Row, head: list[Row]) -> bool:
    """Return whether the row is a word such as Total, which is no level here, and then numbers."""
    filled = [(at, cell) for at, cell in enumerate(row.cells) if not is_missing(cell)]
    if len(filled) < 2:
        return False
    (at, label), *sums = filled
    above = (cell for other in head if other is not row for cell in other.cells[at : at + 1])
    return (
        level_key(label).rstrip(":") in _TOTALS
        and all(is_number(cell) for _, cell in sums)
        and level_key(label) not in map(level_key, above)
    )


def _skipped(finding: str) -> Notice:
    return Notice("row_skipped", f"{finding}, and was left out as no patient.")
