"""The summary of one column, and what to warn of in it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from refclass.app.limits import MAX_LEVELS
from refclass.app.schemas.summary import CellProblem, ColumnSummary, Level, checksum
from refclass.app.tables.read.kinds import kind_of
from refclass.app.tables.values import Values
from refclass.core.arrays import Bools, Ints
from refclass.core.data.cells import Reading
from refclass.core.notices import Notice

LISTED_LEVELS = 30  # enough to choose a label from; a longer list would be patients' values
LISTED_PROBLEMS = 20  # training looks at every cell, so these need only be the first
LEAST_RECORD_NUMBER = 100_000
_MERGED_TEXTS = 10 * MAX_LEVELS  # past this, merging spellings is slow and changes no decision


def summarise_column(name: str, values: Values, lines: Ints, nominal: bool) -> ColumnSummary:
    """Return how a column reads. nominal: whether the file declares it a category."""
    numbers = values.numbers[values.is_number]
    others = values.present & ~values.is_number
    distinct = _count_distinct(values)
    column = ColumnSummary(
        name=name,
        type="category" if nominal and distinct else kind_of(name, values, distinct),
        missing=len(lines) - values.cells,
        distinct=distinct,
        numbers=int(values.counts[values.is_number].sum()),
    )
    if distinct <= LISTED_LEVELS and column.type not in ("identifier", "text"):
        column = replace(column, levels=_levels(values, values.present, lines))
    if column.type != "number":
        return column
    if len(numbers):
        low, high = float(numbers.min()), float(numbers.max())
        low_line, high_line = (
            int(lines[values.first_row(values.numbers == n)]) for n in (low, high)
        )
        column = replace(column, low=low, high=high, low_line=low_line, high_line=high_line)
    listed = others & (np.cumsum(others) <= LISTED_PROBLEMS)
    problems = tuple(
        CellProblem(level.line, level.count, checksum(level.name, Reading(values.decimal, 1)))
        for level in sorted(_levels(values, listed, lines), key=lambda level: level.line)
    )
    return replace(column, problems=problems)


def column_warnings(column: ColumnSummary) -> Iterator[Notice]:
    """Yield what the user should look at in a column."""
    if column.problems:
        message = describe_not_a_number(column.name, column.problems[0].line)
        yield Notice("not_a_number", message, column.name)
    if _may_be_record_numbers(column):
        message = (
            f"'{column.name}' has long whole numbers that never repeat. If they are record "
            "numbers, exclude it when training, or make it the id_column."
        )
        yield Notice("maybe_identifier", message, column.name)
    seen: dict[str, Level] = {}
    for level in column.levels if column.type == "category" else ():
        twin = seen.setdefault(level.name.casefold().rstrip(".,;"), level)
        if twin is not level:
            message = (
                f"Lines {twin.line} and {level.line}, column '{column.name}' differ only in "
                "punctuation, but count as two levels. If they are one, correct the file."
            )
            yield Notice("similar_levels", message, column.name)


def describe_not_a_number(name: str, line: int) -> str:
    return (
        f"Line {line}, column '{name}' is not a finite number, in a column of numbers. Correct the "
        "file; or, when training, list the text in the column's missing_values, declare the column "
        "a category, or exclude it."
    )


def describe_outside(name: str, line: int, limit: str) -> str:
    """limit: `min` or `max`."""
    return (
        f"Line {line}, column '{name}' is beyond its declared {limit}. Correct the file, widen the "
        "limit, or list the value in the column's missing_values."
    )


def _may_be_record_numbers(column: ColumnSummary) -> bool:
    """Cell counts and charges can look the same, so such a column is used all the same."""
    if column.low is None or column.high is None or column.low % 1 or column.high % 1:
        return False
    alike = column.low >= LEAST_RECORD_NUMBER and column.high < 10 * column.low
    return alike and column.distinct == column.numbers > LISTED_LEVELS


def _count_distinct(values: Values) -> int:
    numbers = values.is_number & ~values.is_long_code
    others = values.present & ~numbers
    spellings = int(others.sum())
    words = len(values.levels(others).categories) if 0 < spellings <= _MERGED_TEXTS else spellings
    return len(np.unique(values.numbers[numbers])) + words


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
