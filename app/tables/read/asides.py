"""Rows below the header that are no patients: units, the header again, statistics and footnotes."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain

import pyarrow.compute as pc

from refclass.app.tables.read.header import Row, is_number, numeric_columns, shared_cells
from refclass.app.tables.stored import Block
from refclass.core.data.cells import PADDING, is_missing, level_key
from refclass.core.notices import Notice

FOOT_ROWS = 20  # the last rows, among which totals and footnotes are looked for
LEAST_NOTED_COLUMNS = 3  # in a narrower table, a row of one cell may well be a patient
NAMED_LINES = 10

_STATISTICS = re.compile(
    r"(grand |sub)?totals?|sum|summe|gesamt|totale|totaal|mean|average|avg|median[ae]?|m[ée]diane"
    r"|st(d|andard)?\.? ?(dev(iation)?|err(or)?)|std|s\.d|variance|minimum|maximum|iqr|count"
    r"|mittelwert|durchschnitt|standardabweichung|stabw|anzahl|moyenne|[ée]cart.type|promedio"
    r"|gemiddelde"
)
# These may also be a patient's first name, state or answer.
_SHORT_STATISTICS = re.compile(r"n|sd|sem?|min|max|mw|m[ée]dia|mode|range|missing|q[13]|cv|\d\d?%")
_FIGURE = re.compile(r"[-−+±(\[]*\s?[.,]?\d[-−–+±()\[\]\d\s.,;/%eE]*|#.*|-")


def without_asides(
    header: Row, head: list[Row], rest: Iterable[Row | Block], warnings: list[Notice]
) -> Iterator[Row | Block]:
    """Yield the patients among the rows, and warn of the others by their lines.

    head: the first rows below the header. rest: those that follow.
    """
    again = None if any(map(is_number, header.cells)) else header.cells
    repeats: list[int] = []
    foot: deque[Row] = deque()
    for part in chain(head, rest):
        if isinstance(part, Block) and len(part.lines) > FOOT_ROWS and not _may_hold(part, again):
            yield from foot
            yield part[:-FOOT_ROWS]
            foot = deque(rows_of(part[-FOOT_ROWS:]))
            continue
        for row in rows_of(part) if isinstance(part, Block) else (part,):
            if row.cells == again:
                repeats.append(row.line)
                continue
            foot.append(row)
            if len(foot) > FOOT_ROWS:
                yield foot.popleft()
    notes = [foot.pop().line for _ in range(_count_footers(list(foot), head, len(header.cells)))]
    warnings += _skipped(repeats, "the header again")
    warnings += _skipped(notes[::-1], "totals, statistics or footnotes")
    yield from foot


def rows_of(block: Block) -> Iterator[Row]:
    """Return the rows as `csv` gives them, which skips the spaces after a separator."""
    columns = ([cell.lstrip(" ") for cell in cells.to_pylist()] for cells in block.columns)
    return map(Row, block.lines.tolist(), map(list, zip(*columns, strict=True)))


def _may_hold(block: Block, row: list[str] | None) -> bool:
    pairs = zip(block.columns, row or (), strict=False)
    return row is not None and all(
        pc.any(pc.ends_with(cells, cell)).as_py() for cells, cell in pairs
    )


def describes_columns(head: list[Row]) -> bool:
    """Return whether the first row has words over the numbers, and nothing of a patient's.

    A patient whose measurements are all "unknown" still shares an outcome with the others.
    """
    first = head[0]
    if any(map(is_number, first.cells)) or any(shared_cells(first, head)):
        return False
    numeric = numeric_columns([row.cells for row in head[1:]])
    words = [at for at in numeric if at < len(first.cells) and not is_missing(first.cells[at])]
    return len(words) > 1 or len(words) == len(numeric) == 1


def _count_footers(foot: list[Row], head: list[Row], width: int) -> int:
    """Return how many of the last rows are a phrase alone, or a word such as Mean and figures."""
    doubts: list[int | None] = []  # for each row from the last: its figures, if it may be a patient
    most_figures = -1
    for row in reversed(foot):
        filled = [pair for pair in enumerate(row.cells) if pair[1].strip(PADDING)]
        # The word stands under whichever column holds no numbers, which may be the last.
        (at, label), *figures = sorted(filled, key=lambda pair: is_number(pair[1]))
        key = level_key(label)
        word = re.split(r" ?[(±/=:]|\.$", key)[0]
        # A knee replacement may be total too.
        others = (cell for other in head if other is not row for cell in other.cells[at : at + 1])
        if key in map(level_key, others):
            break
        if not all(is_missing(cell) or _FIGURE.fullmatch(cell.strip()) for _, cell in figures):
            break
        short = _SHORT_STATISTICS.fullmatch(word)
        among_numbers = short and numeric_columns([other.cells[at : at + 1] for other in head])
        if _STATISTICS.fullmatch(word) or (among_numbers and word[-1] != "%"):
            most_figures = max(most_figures, len(figures))
            doubts.append(None)
        elif short:
            doubts.append(len(figures))
        elif not figures and width >= LEAST_NOTED_COLUMNS and _is_phrase(key):
            doubts.append(None)
        else:
            break
    patients = (at for at, count in enumerate(doubts) if count is not None and count > most_figures)
    return next(patients, len(doubts))


def _is_phrase(text: str) -> bool:
    return " " in text and any(map(str.isalpha, text))


def _skipped(lines: list[int], kind: str) -> list[Notice]:
    if not lines:
        return []
    named = ", ".join(map(str, lines[:NAMED_LINES]))
    more = f" and {len(lines) - NAMED_LINES:,} more" if len(lines) > NAMED_LINES else ""
    subject = f"Lines {named}{more} were" if len(lines) > 1 else f"Line {named} was"
    return [Notice("row_skipped", f"{subject} read as {kind}, and left out.")]
