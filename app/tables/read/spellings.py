"""The warnings that a column earns by how its cells are written, at upload and in training."""

from refclass.core.data.arrays import Ints
from refclass.core.data.measures import Measures
from refclass.core.data.values import Values
from refclass.core.notices import Notice


def level_warnings(name: str, values: Values, lines: Ints) -> list[Notice]:
    """Return what to be wary of in a category."""
    if (rows := values.merged_rows()) is None:
        return []
    message = (
        f"Lines {lines[rows[0]]} and {lines[rows[1]]}, column '{name}' are spelt differently, but "
        "count as one level, and others may too. If they are different codes, declare the "
        "column exact."
    )
    return [Notice("levels_merged", message, name)]


def number_warnings(name: str, measures: Measures, lines: Ints) -> list[Notice]:
    """Return what to be wary of in a column of numbers."""
    values = measures.values
    doubts = [
        (
            "read_as_bound",
            measures.is_bound,
            "a number after < or >",
            "Each was read as its bound, though the true value lies beyond it.",
        ),
        (
            "leading_zeros",
            values.has_leading_zeros,
            "leading zeros",
            "A number has none: if these are codes, declare the column a category.",
        ),
    ]
    if measures.unit:
        bare = measures.is_bare & (values.numbers != 0)
        doubts.append(("unit_assumed", bare, "no unit", f"They were read as {measures.unit}."))
    return [
        Notice(
            code,
            f"'{name}' has {what} in {values.count(chosen):,} of the rows, first on line "
            f"{lines[values.first_row(chosen)]}. {effect}",
            name,
        )
        for code, chosen, what, effect in doubts
        if chosen.any()
    ]
