"""The warnings that a column earns by how its cells are written, at upload and in training."""

from refclass.core.data.arrays import Ints
from refclass.core.data.declarations import about
from refclass.core.data.measures import Measures
from refclass.core.data.values import Values
from refclass.core.notices import Notice, counted, on_line


def level_warnings(name: str, values: Values, lines: Ints) -> list[Notice]:
    """Return what to be wary of in a category."""
    if (rows := values.merged_rows()) is None:
        return []
    message = about(
        name,
        "{name} has different spellings that count as one level{first}{second}. If they are "
        "different codes, keep them apart with {exact}.",
        first=on_line(lines[rows[0]], ", as on lines {}"),
        second=on_line(lines[rows[1]], " and {}"),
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
            "A number has none: if these are codes, set its {type} to category.",
        ),
    ]
    if measures.unit:
        bare = measures.is_bare & (values.numbers != 0)
        doubts.append(("unit_assumed", bare, "no unit", "They were read as {own}."))
    return [
        Notice(
            code,
            about(
                name,
                "{name} has {what} in {count} of the rows{first}. " + effect,
                what=what,
                count=counted(values.count(chosen)),
                first=on_line(lines[values.first_row(chosen)], ", first on line {}"),
                own=measures.unit,
            ),
            name,
        )
        for code, chosen, what, effect in doubts
        if chosen.any()
    ]
