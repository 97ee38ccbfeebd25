"""Whether a column can be learnt from as it is declared, by what its summary shows."""

import re

from refclass.app.schemas import limits
from refclass.app.schemas.summary import ColumnSummary, checksum
from refclass.app.tables.read.profile import describe_not_a_number, describe_outside
from refclass.core.data.cells import WORDS_ALONE, read_number
from refclass.core.data.columns import SELDOM_MISSING
from refclass.core.data.declarations import Declaration, about, check_declaration
from refclass.core.data.measures import settle_unit
from refclass.core.data.quantities import read_quantity
from refclass.core.notices import InputError, option, say

FEWER_LEVELS = say("Merge its rare levels, or leave it out with {fix}.", fix=option("exclude"))


def checked_width(column: ColumnSummary, declared: Declaration, rows: int) -> int:
    """Return how many features the column makes in a table of `rows`, or refuse it."""
    check_declaration(column.name, declared)
    flag = column.missing >= SELDOM_MISSING * rows or bool(declared.missing_values)
    if declared.type == "category":
        check_levels(column, FEWER_LEVELS, column.name)
        return (1 if column.distinct == 2 else column.distinct) + flag
    if not declared.missing_values:  # or else the cells in other units may be among those
        settle_unit(column.name, column.units, None)
    _check_numbers(column, declared)
    _check_range(column, declared)
    return 1 + flag


def check_levels(column: ColumnSummary, remedy: str, part: str) -> None:
    if column.distinct > limits.MAX_LEVELS:
        text = "{name} has {levels:,} levels, and the limit is {most:,}. {remedy}"
        facts = {"levels": column.distinct, "most": limits.MAX_LEVELS, "remedy": remedy}
        message = about(column.name, text, **facts)
        raise InputError("too_many_levels", message, part)


def _check_numbers(column: ColumnSummary, declared: Declaration) -> None:
    marks = {checksum(mark, declared.reading) for mark in declared.missing_values}
    texts = [(one.line, one.is_word) for one in column.problems if one.checksum not in marks]
    if declared.unit and declared.reading_version > 1:
        texts = []  # They may be written in that unit, which training will see.
    texts += [
        (level.line, bool(re.fullmatch(WORDS_ALONE, level.name)))
        for level in column.known_levels(declared)
        if read_number(level.name, declared.decimal) is None
        and (declared.reading_version == 1 or not read_quantity(level.name, declared.decimal))
    ]
    if texts := [(line, word) for line, word in texts if not (word and declared.words_missing)]:
        message = describe_not_a_number(column.name, *min(texts))
        raise InputError("not_a_number", message, column.name)
    if not column.numbers:
        text = (
            "{name} holds no numbers. Set its {type} to category, or leave it out with {exclude}."
        )
        raise InputError("not_a_number", about(column.name, text), column.name)


def _check_range(column: ColumnSummary, declared: Declaration) -> None:
    """Refuse a least or greatest value that the model would refuse in a patient."""
    marks = [read_number(mark, declared.decimal) for mark in declared.missing_values]
    for value, line in (column.low, column.low_line), (column.high, column.high_line):
        if value is None or line is None or value in marks:
            continue
        for limit in (limit for limit, outside in declared.outside(value).items() if outside):
            message = describe_outside(column.name, line, limit)
            raise InputError("outside_limits", message, column.name)
