"""What all requests and replies share."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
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


class Bounded(BaseModel):
    """What a caller sends. Each of its collections is read only as far as its first bad item.

    Otherwise a million bad items would be a million errors, of a kilobyte each.
    """

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> Any:
        schema, followed = handler(source), set()
        nodes: list[Any] = [schema]
        while nodes:
            match node := nodes.pop():
                case {"type": "definition-ref", "schema_ref": name} if name not in followed:
                    followed.add(name)
                    with suppress(LookupError):  # a model that holds itself
                        nodes.append(handler.resolve_ref_schema(node))
                case dict():
                    if node.get("type") in ("list", "tuple", "dict"):
                        node["fail_fast"] = True
                    nodes += node.values()
                case list():
                    nodes += node
        return schema


class Strict(Bounded):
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
