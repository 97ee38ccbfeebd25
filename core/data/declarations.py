"""What a user may say about a column, in a request and to an estimator alike."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal, get_args

from pydantic import ConfigDict, Field, with_config

from refclass.core.data.cells import READING_VERSION, DecimalMark, Reading
from refclass.core.notices import InputError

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
    missing_values: Annotated[tuple[Text | float, ...], Field(max_length=100)] = ()
    """Values that stand for "not measured", such as 0 or 999."""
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

    @cached_property
    def reading(self) -> Reading:
        return Reading(self.decimal, self.reading_version, self.exact)


def check_declaration(name: str, declared: ColumnDeclaration) -> None:
    """Refuse a declaration that contradicts itself."""
    limits = [limit for limit in (declared.min, declared.max) if limit is not None]
    if declared.type not in (None, *get_args(ColumnType)):
        message = f"The type of '{name}' must be 'number' or 'category'."
    elif declared.type == "category" and limits:
        message = f"'{name}' is a category, so it cannot have a min or a max. Remove them."
    elif declared.type == "number" and declared.exact:
        message = f"'{name}' is a number, so it has no spellings to keep. Remove exact or the type."
    elif declared.direction not in (None, *get_args(Direction)):
        message = f"The direction of '{name}' must be 'increasing' or 'decreasing'."
    elif declared.type == "category" and declared.direction:
        message = f"'{name}' is a category, so it has no direction. Remove that, or use numbers."
    elif not all(map(math.isfinite, limits)) or limits != sorted(limits):
        message = f"The min and max of '{name}' must be finite, and the min not above the max."
    else:
        return
    raise InputError("invalid_declaration", message, name)
