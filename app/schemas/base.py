"""What all requests and replies share."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from refclass.app.schemas.limits import MAX_COLUMNS, MAX_NAME_CHARACTERS

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"
LARGEST_INTEGER = 2**31 - 1  # what both databases hold
Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]
Version = Annotated[int, Field(ge=1, le=LARGEST_INTEGER)]
Text = Annotated[str, StringConstraints(max_length=2 * MAX_NAME_CHARACTERS)]
Names = Annotated[list[Text], Field(max_length=MAX_COLUMNS)]


def _is_whole(given: object) -> bool:
    """From 2**53, a float may have lost an identifier's last digits."""
    return type(given) is int or (type(given) is float and given % 1 == 0 and abs(given) < 2**53)


def _with_one_error(given: object, read: ValidatorFunctionWrapHandler) -> object:
    """A union gives an error for each of its types, under a field that the caller never wrote."""
    try:
        return read(given)
    except ValidationError:
        most = f"{2 * MAX_NAME_CHARACTERS:,} characters"
        raise ValueError(f"Give a number, true, false, or a text of up to {most}") from None


Cell = Annotated[Text | bool | int | float, WrapValidator(_with_one_error)]
Reference = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=200),
    BeforeValidator(
        lambda given: str(int(given)) if _is_whole(given) else given,
        json_schema_input_type=Annotated[str, Field(min_length=1, max_length=200)] | int,
    ),
]
"""A caller's name for an encounter. 123 and "123" are one."""


def tidied(text: str | None) -> str | None:
    """Blank text is none. PostgreSQL stores no NUL."""
    return (text or "").replace("\0", "").strip() or None


Reason = Annotated[Annotated[str, Field(max_length=2000)] | None, AfterValidator(tidied)]


class Strict(BaseModel):
    """A request body. A misspelt option is refused, or it would be ignored in silence."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class Reply(BaseModel):
    model_config = ConfigDict(
        use_attribute_docstrings=True, json_schema_serialization_defaults_required=True
    )


class Page(Reply):
    next_cursor: str | None
    """Send this as `cursor` for the next page. Null on the last."""


@dataclass(frozen=True)
class ModelVersion:
    name: str
    version: int
