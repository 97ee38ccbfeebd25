"""What a user may say about a column, in a request and to an estimator alike."""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, get_args

from pydantic import ConfigDict, Field, with_config

from refclass.core.data.cells import READING_VERSION, DecimalMark, Reading, read_number
from refclass.core.notices import InputError, Message, option, quoted, say

MOST_MARKS = 100

ColumnType = Literal["number", "category"]
Direction = Literal["increasing", "decreasing"]
Text = Annotated[str, Field(max_length=2_000)]


@with_config(ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True))
@dataclass(frozen=True, kw_only=True)
class ColumnDeclaration:
    """What you know about a column."""

    type: ColumnType | None = None
    """Overrides how the cells read, as for levels that are coded 1, 2, 3."""
    label: Text | None = None
    """The column's name in rules and forms."""
    unit: Text | None = None
    """Shown in rules and forms. A value may be written with it, and with no other."""
    min: float | None = None
    """Lower values are refused."""
    max: float | None = None
    """Higher values are refused."""
    required: bool = False
    """A patient who lacks this value is refused."""
    direction: Direction | None = None
    """The risk may move only this way as the number rises."""
    missing_values: Annotated[tuple[Text | float, ...], Field(max_length=MOST_MARKS)] = ()
    """Values that stand for "not measured", such as 0 or 999."""
    words_missing: bool = False
    """In a column of numbers, any text with no digit, such as `haemolysed`, is "not measured"."""
    exact: bool = False
    """The column is a category, and every spelling of a level is a level of its own."""
    known_in_advance: bool = False
    """The value is known when a prediction is made, though the column looks like a leak."""


@with_config(
    ConfigDict(use_attribute_docstrings=True, json_schema_serialization_defaults_required=True)
)
@dataclass(frozen=True, kw_only=True)
class Declaration(ColumnDeclaration):
    """A column's declaration, with how its table is written."""

    decimal: DecimalMark = "."
    """The decimal mark of numbers that are given as text."""
    reading_version: int = READING_VERSION
    """1 reads no bounds or units, ignores leading zeros, and knows only English missing marks."""
    codes: tuple[tuple[str, str], ...] = ()
    """Each code that an SPSS or Stata file has for a level, with that level. Either is taken."""
    missing_ranges: tuple[tuple[float, float], ...] = ()
    """The ranges of numbers that the file declares "not measured", with both ends."""
    part_of: str | None = None
    """The column of blood pressures that this is one half of. A patient may give that instead."""

    @cached_property
    def reading(self) -> Reading:
        return Reading(self.decimal, self.reading_version, self.exact)

    def outside(self, numbers: Any) -> dict[str, Any]:
        """Return which numbers pass each declared limit, by its name: `min` or `max`."""
        below = {} if self.min is None else {"min": numbers < self.min}
        return below | ({} if self.max is None else {"max": numbers > self.max})


def check_declaration(name: str, declared: Declaration) -> None:
    """Refuse a declaration that contradicts itself."""
    limits = [limit for limit in (declared.min, declared.max) if limit is not None]
    if declared.type not in (None, *get_args(ColumnType)):
        fault = "For {name}, {type} must be 'number' or 'category'."
    elif declared.type == "category" and limits:
        fault = "{name} is a category, so it cannot have {min} or {max}. Remove them."
    elif declared.type == "category" and declared.words_missing:
        fault = "{name} is a category, so its words are levels. Remove {words_missing}."
    elif declared.type == "number" and declared.exact:
        fault = "{name} is a number, so it has no spellings to keep. Remove {exact} or {type}."
    elif declared.type == "number" and _lists_numbers(declared):
        fault = "{name} has several numbers as one of its {missing_values}. Give each by itself."
    elif declared.direction not in (None, *get_args(Direction)):
        fault = "For {name}, {direction} must be 'increasing' or 'decreasing'."
    elif declared.type == "category" and declared.direction:
        fault = "{name} is a category, so it has no order. Remove {direction}, or use numbers."
    elif not all(map(math.isfinite, limits)) or limits != sorted(limits):
        fault = "{name} needs finite limits, and {min} must not be above {max}."
    else:
        return
    raise InputError("invalid_declaration", about(name, fault), name)


def about(name: str, template: str, **facts: object) -> Message:
    """Return `say` of a template that may name the column, and any field of its declaration."""
    return say(template, name=quoted(name), **_OPTIONS | facts)


_OPTIONS: dict[str, object] = {
    name: option(name) for name in ("exclude", *ColumnDeclaration.__dataclass_fields__)
}


def _lists_numbers(declared: Declaration) -> bool:
    """Return whether a mark for "not measured" is such as `0, 999`, which no cell would match."""
    return any(
        re.fullmatch(r"\s*-?[\d.]+(\s*[,; ]\s*-?[\d.]+)+\s*", str(mark))
        for mark in declared.missing_values
        if read_number(mark, declared.decimal) is None
    )
