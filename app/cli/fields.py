"""A command's options, from groups of them and from the fields of the API's requests.

The fields are read from the OpenAPI document, since importing the schemas would take a second.
"""

import functools
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import is_dataclass
from importlib.resources import files
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, Literal, get_args

import typer

from refclass.app.cli.terminal import Json, inert
from refclass.app.cli.wording import flag

SCHEMAS = json.loads((files("refclass") / "openapi.json").read_bytes())["components"]["schemas"]
TYPES = {"array": list[str], "string": str, "number": float, "integer": int, "boolean": bool}
PANELS = {
    "Time to an event": r"time_.*|start_column|horizon|competing_labels",
    "For a study": r"max_columns|chart_lines|existing_score|outcome_rate",
    "Columns": r"features|exclude|.*_column|(.*_)?by",
    "For a file that leaves doubt": r"encoding|separator|decimal|header_row|sheet|hidden_rows",
    "For --method paper": r"list_rows|shortlist|margin|radius|failure_probability|standardize",
}
NAMES_A_COLUMN = r"target|features|exclude|existing_score|.*_column|(.*_)?by"


class Fields:
    """In `Annotated[Json, Fields(…)]`: an option for each field of a request, but for some.

    The parameter gets those that have a value. What is left out is the service's to set.
    """

    def __init__(self, request: str, *but: str) -> None:
        schema = SCHEMAS[request]
        names = [name for name in schema["properties"] if name not in but]
        self.__signature__ = Signature([_option(name, schema) for name in names])

    def __call__(self, **given: Any) -> Json:
        return {name: value for name, value in given.items() if value is not None}


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Offer a command's `Fields`, and those of its dataclass parameters: Typer has no groups."""

    @functools.wraps(command)
    def flat(**given: Any) -> None:
        _call(command, given)

    offered = list(_offered(command))
    flat.__signature__ = Signature(offered)  # type: ignore[attr-defined]
    flat.__annotations__ = {parameter.name: parameter.annotation for parameter in offered}
    return flat


def _group(parameter: Parameter) -> Any:
    marks = (parameter.annotation, *get_args(parameter.annotation))
    return next((one for one in marks if is_dataclass(one) or isinstance(one, Fields)), None)


def _offered(taker: Callable[..., Any]) -> Iterator[Parameter]:
    for one in signature(taker).parameters.values():
        yield from _offered(_group(one)) if _group(one) else [one.replace(kind=one.KEYWORD_ONLY)]


def _call(taker: Callable[..., Any], given: Json) -> Any:
    groups = {name: _group(one) for name, one in signature(taker).parameters.items()}
    return taker(**{k: _call(group, given) if group else given[k] for k, group in groups.items()})


def _option(name: str, schema: Json) -> Parameter:
    field = schema["properties"][name]
    forms = {form["type"]: form for form in field.get("anyOf", [field])}
    kind = next(kind for kind in TYPES if kind in forms)
    taken: Any = Literal[*forms[kind]["enum"]] if "enum" in forms[kind] else TYPES[kind]
    usual = field.get("default")
    words = re.sub(  # a name in backticks may be another field's
        r"`([^`]+)`",
        lambda named: flag(named[1]) if named[1] in schema["properties"] else named[1],
        field.get("description", ""),
    )
    option = typer.Option(
        flag(name) + (f"/{flag(f'no_{name}')}" if usual is True else ""),
        help=inert(words + (" May be repeated." if kind == "array" else "")),
        metavar="COLUMN" if re.fullmatch(NAMES_A_COLUMN, name) else None,
        show_default=usual is True or (str(usual) if usual else False),
        rich_help_panel=next((one for one in PANELS if re.fullmatch(PANELS[one], name)), None),
    )
    default = Parameter.empty if name in schema.get("required", ()) else None
    return Parameter(
        name,
        Parameter.KEYWORD_ONLY,
        default=usual if kind == "boolean" else default,
        annotation=Annotated[taken | None, option],
    )
