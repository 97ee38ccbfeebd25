"""The warnings that a column earns by how its cells are written, in a file or a data frame."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from refclass.core.data.arrays import Bools, Ints
from refclass.core.data.cells import level_key, spelling
from refclass.core.data.columns import Column
from refclass.core.data.declarations import about
from refclass.core.data.measures import Measures, measure
from refclass.core.data.values import Values, values_of
from refclass.core.notices import Notice, Part, counted, on_line


def rows_warning(
    code: str,
    template: str,
    lines: Collection[int],
    name: str | None = None,
    rows: tuple[str, ...] = ("row",),
    **facts: object,
) -> list[Notice]:
    """Return a warning about the rows on these lines, if there are any.

    template: as for `about`, with {rows} for their count and {first} for the first one's line.
    rows: the words that follow the count, for one row and for many.
    """
    if not len(lines):
        return []
    count, first = counted(len(lines), *rows), on_line(min(lines), ", first on line {}")
    return [Notice(code, about(name or "", template, rows=count, first=first, **facts), name)]


def level_warnings(name: str, values: Values, lines: Ints | None) -> list[Notice]:
    """Return what to be wary of in a category. lines: each row's, if it came from a file."""
    seen: dict[str, tuple[str, int]] = {}
    texts = values.texts.filter(values.present).to_pylist()
    for code, text in zip(np.flatnonzero(values.present).tolist(), texts, strict=True):
        first, its_code = seen.setdefault(level_key(text, values.reading), (spelling(text), code))
        if first != spelling(text):
            message = about(
                name,
                "{name} has different spellings that count as one level{first}{second}. If they "
                "are different codes, keep them apart with {exact}.",
                first=_first(values.codes == its_code, lines, ", as on lines {}"),
                second=_first(values.codes == code, lines, " and {}"),
            )
            return [Notice("levels_merged", message, name)]
    return []


def number_warnings(name: str, measures: Measures, lines: Ints | None) -> list[Notice]:
    """Return what to be wary of in a column of numbers."""
    values, warnings = measures.values, []

    def warn(code: str, chosen: Bools, what: str, effect: str) -> None:
        if chosen.any():
            text = "{name} has {what} in {count} of the rows{first}. " + effect
            count = counted(values.count(chosen))
            first = _first(chosen[values.codes], lines, ", first on line {}")
            message = about(name, text, what=what, count=count, first=first, own=measures.unit)
            warnings.append(Notice(code, message, name))

    effect = "Each was read as its bound, though the true value lies beyond it."
    warn("read_as_bound", measures.is_bound, "a number after < or >", effect)
    effect = "A number has none: if these are codes, set its {type} to category."
    warn("leading_zeros", values.has_leading_zeros, "leading zeros", effect)
    if measures.unit:
        bare = measures.is_bare & (values.numbers != 0)
        warn("unit_assumed", bare, "no unit", "They were read as {own}.")
    return warnings


def frame_warnings(column: Column, cells: pd.Series) -> list[Notice]:
    """Return what to be wary of in how a data frame's column was learnt."""
    if column.type == "number" and cells.dtype.kind != "O":
        return []
    values = values_of(cells, column.reading).without(column.missing_values, True)
    if column.type == "number":
        return number_warnings(column.name, measure(values, column.name, column.unit), None)
    if column.levels or not values.cells:
        return level_warnings(column.name, values, None)
    text = (
        "{name} was left out: it looks like identifiers, dates or free text. "
        "To use it all the same, set its {type}."
    )
    return [Notice("column_left_out", about(column.name, text), column.name)]


def _first(rows: Bools, lines: Ints | None, clause: str) -> Part | str:
    return "" if lines is None else on_line(lines[rows.argmax()], clause)
