"""Whether a column can be learnt from as it is declared, by what its summary shows."""

from refclass.app.schemas import limits
from refclass.app.schemas.summary import ColumnSummary, checksum
from refclass.app.tables.read.profile import describe_not_a_number, describe_outside
from refclass.core.data.cells import read_number
from refclass.core.data.columns import SELDOM_MISSING
from refclass.core.data.declarations import Declaration, check_declaration
from refclass.core.data.measures import settle_unit
from refclass.core.data.quantities import read_quantity
from refclass.core.notices import InputError


def checked_width(column: ColumnSummary, declared: Declaration, rows: int) -> int:
    """Return how many features the column makes in a table of `rows`, or refuse it."""
    check_declaration(column.name, declared)
    flag = column.missing >= SELDOM_MISSING * rows or bool(declared.missing_values)
    if declared.type == "category":
        check_levels(column, "Exclude it, or merge its rare levels.", column.name)
        return (1 if column.distinct == 2 else column.distinct) + flag
    if not declared.missing_values:  # or else the cells in other units may be among those
        settle_unit(column.name, column.units, None)
    _check_numbers(column, declared)
    _check_range(column, declared)
    return 1 + flag


def check_levels(column: ColumnSummary, remedy: str, part: str) -> None:
    if column.distinct > limits.MAX_LEVELS:
        message = (
            f"'{column.name}' has {column.distinct:,} levels, and the limit is "
            f"{limits.MAX_LEVELS:,}. {remedy}"
        )
        raise InputError("too_many_levels", message, part)


def _check_numbers(column: ColumnSummary, declared: Declaration) -> None:
    marks = {checksum(mark, declared.reading) for mark in declared.missing_values}
    lines = [problem.line for problem in column.problems if problem.checksum not in marks]
    if declared.unit and declared.reading_version > 1:
        lines = []  # They may be written in that unit, which training will see.
    lines += [
        level.line
        for level in column.known_levels(declared)
        if read_number(level.name, declared.decimal) is None
        and (declared.reading_version == 1 or not read_quantity(level.name, declared.decimal))
    ]
    if lines:
        message = describe_not_a_number(column.name, min(lines))
        raise InputError("not_a_number", message, column.name)
    if not column.numbers:
        message = f"'{column.name}' holds no numbers. Declare it a category, or exclude it."
        raise InputError("not_a_number", message, column.name)


def _check_range(column: ColumnSummary, declared: Declaration) -> None:
    """Refuse a least or greatest value that the model would refuse in a patient."""
    marks = [read_number(mark, declared.decimal) for mark in declared.missing_values]
    for value, line in (column.low, column.low_line), (column.high, column.high_line):
        if value is None or line is None or value in marks:
            continue
        below = declared.min is not None and value < declared.min
        if below or (declared.max is not None and value > declared.max):
            message = describe_outside(column.name, line, "min" if below else "max")
            raise InputError("outside_limits", message, column.name)
