"""The summary of one column, and what to warn of in it."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from refclass.app.schemas.limits import MAX_LEVELS
from refclass.app.schemas.summary import CellProblem, ColumnSummary, Level, checksum
from refclass.app.tables.read.headings import Heading
from refclass.app.tables.read.source import cell_at
from refclass.core.data.arrays import Bools, Ints
from refclass.core.data.cautions import level_warnings, number_warnings
from refclass.core.data.cells import WORDS_ALONE, Reading, read_number, spelling
from refclass.core.data.declarations import about
from refclass.core.data.kinds import kind_of, kind_of_levels
from refclass.core.data.measures import describe_mixed_units, in_own_decimal, measure
from refclass.core.data.missing_codes import suspected_codes
from refclass.core.data.values import Values, read_values
from refclass.core.notices import Message, Notice, option

LISTED_LEVELS = 30  # enough to choose a label from; a longer list would be patients' values
LISTED_PROBLEMS = 20  # training looks at every cell, so these need only be the first
SAMPLE = 1_000  # the first cells, which show whether a column repeats itself


def summarise_column(
    heading: Heading, cells: pa.Array, reading: Reading, lines: Ints, warnings: list[Notice]
) -> ColumnSummary:
    """Return how a column reads, and add what the user should look at in it to the warnings."""
    name = heading.name
    values = in_own_decimal(_read(cells, reading), name)
    measures, distinct = measure(values, name, heading.unit), values.distinct()
    if heading.part_of:
        kind = "number" if distinct else "empty"
    elif heading.nominal:
        kind = kind_of_levels(name, values, distinct)
    else:  # Hours that happen to count up are no row numbers.
        titled = f"{name} ({heading.unit})" if heading.unit else name
        kind = kind_of(titled, values, measures, distinct)
    read = measures.values
    column = ColumnSummary(
        name=name,
        type=kind,
        missing=len(lines) - values.cells,
        distinct=distinct,
        numbers=read.count(read.is_number),
        label=heading.label,
        decimal=None if values.reading == reading else values.reading.decimal,
        codes=heading.codes if kind == "category" else (),
        missing_values=heading.missing_values,
        missing_ranges=heading.missing_ranges,
        part_of=heading.part_of,
    )
    if distinct <= LISTED_LEVELS and kind not in ("identifier", "text"):
        column = replace(column, levels=_levels(values, values.present, lines))
    if kind in ("number", "category") and len(measures.units) > 1:
        column = replace(column, units=measures.units)
    if kind == "number":
        column = _with_numbers(replace(column, unit=measures.unit or heading.unit), read, lines)
    warnings += _warnings(column)
    if kind == "number":
        warnings += number_warnings(name, measures, lines)
    elif kind == "category" and distinct <= MAX_LEVELS:
        warnings += level_warnings(name, values, lines)
    return column


def _read(cells: pa.Array, reading: Reading) -> Values:
    """Merging the repeats of a column of numbers that seldom repeat would only take time."""
    start = cells[:SAMPLE].unique()
    if len(start) > SAMPLE / 2 and read_number(start[-1].as_py(), reading.decimal) is not None:
        values = read_values(cells, reading, merge_repeats=False)
        if not values.is_word.any():
            return values
    return read_values(cells, reading)


def _with_numbers(column: ColumnSummary, values: Values, lines: Ints) -> ColumnSummary:
    if len(numbers := values.different_numbers):
        low, high = float(numbers.min()), float(numbers.max())
        low_line, high_line = (
            int(lines[values.first_row(values.numbers == n)]) for n in (low, high)
        )
        column = replace(column, low=low, high=high, low_line=low_line, high_line=high_line)
    listed = np.zeros_like(values.is_word)
    listed[np.flatnonzero(values.is_word)[:LISTED_PROBLEMS]] = True
    problems = tuple(
        CellProblem(
            level.line,
            level.count,
            checksum(level.name, values.reading),
            is_word=bool(re.fullmatch(WORDS_ALONE, level.name)),
        )
        for level in sorted(_levels(values, listed, lines), key=lambda level: level.line)
    )
    return replace(column, problems=problems, suspected_missing=suspected_codes(values))


def _warnings(column: ColumnSummary) -> Iterator[Notice]:
    if column.units:
        yield Notice("mixed_units", describe_mixed_units(column.name, column.units), column.name)
    if column.suspected_missing:
        codes = " and ".join(map(spelling, column.suspected_missing))
        text = (
            "{name} has {codes}, apart from its other values. If that stands for "
            '"not measured", list it in {missing_values} when training.'
        )
        yield Notice("maybe_missing_code", about(column.name, text, codes=codes), column.name)
    if column.problems:
        first = column.problems[0]
        message: str = describe_not_a_number(column.name, first.line, first.is_word)
        yield Notice("not_a_number", message, column.name)
    seen: dict[str, Level] = {}
    for level in column.levels if column.type == "category" else ():
        twin = seen.setdefault(level.name.casefold().rstrip(".,;"), level)
        if twin is not level:
            message = (
                f"Lines {twin.line} and {level.line}, column '{column.name}' differ only in "
                "punctuation, but count as two levels. If they are one, correct the file."
            )
            yield Notice("similar_levels", message, column.name)


def describe_not_a_number(name: str, line: int, is_word: bool) -> Message:
    text = (
        "{cell} is {what}, in a column of numbers. Correct the file; or, when training, {blank}, "
        "set its {type} to category, or leave it out with {exclude}."
    )
    what = "a word" if is_word else "not a plain number, or has a unit that the others lack"
    blank = "read it as blank with {words_missing}" if is_word else "list it in {missing_values}"
    return about(name, text, cell=cell_at(line, name), what=what, blank=about(name, blank))


def describe_outside(name: str, line: int, limit: str) -> Message:
    """limit: `min` or `max`."""
    text = (
        "{cell} is beyond its declared {limit}. Correct the file, widen the limit, or list the "
        "value in {missing_values}."
    )
    return about(name, text, cell=cell_at(line, name), limit=option(limit))


def _levels(values: Values, chosen: Bools, lines: Ints) -> tuple[Level, ...]:
    if not chosen.any():
        return ()
    levels = values.levels(chosen)
    codes, firsts, counts = np.unique(levels.codes, return_index=True, return_counts=True)
    return tuple(
        Level(levels.categories[code], int(count), int(lines[first]))
        for code, first, count in zip(codes, firsts, counts, strict=True)
        if code >= 0
    )
