"""A command's options: those that many share, groups of them, and the fields of a request.

The fields are read from the OpenAPI document, since importing the schemas would take a second.
"""

import functools
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, is_dataclass
from importlib.resources import files
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import typer

from refclass.app.cli.client import Client, segment
from refclass.app.cli.terminal import Failure, Result, inert
from refclass.app.cli.wording import flag
from refclass.core.present.figures import Json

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
STANDARD_STREAM = Path("-")

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
Model = Annotated[str, typer.Argument(metavar="MODEL", callback=segment, help="The model's name.")]
Id = Annotated[str, typer.Argument(metavar="ID", callback=segment)]
EveryVersion = Annotated[int | None, typer.Option(min=1, help="Without it, every version.")]
Output = Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")]
Reason = Annotated[str | None, typer.Option(metavar="TEXT", help="Why, for the model's history.")]
Limit = Annotated[int, typer.Option(min=1, help="How many to show.")]


@dataclass(frozen=True)
class Chosen:
    """The version that a command is about."""

    client: Client
    model: Model
    version: Annotated[int | None, typer.Option(min=1, help="Without it, the live version.")] = None

    def path(self, part: str = "") -> str:
        return f"/models/{self.model}{part}"

    def get(self, part: str = "", **params: object) -> Json:
        """Return its description, or a part. Ask before sending a file: a misspelling fails."""
        return self.client.get(self.path(part), version=self.version, **params)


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


class Commands(typer.Typer):
    """Typer has no groups of options. Here a parameter may be a dataclass, `Fields` or the client.

    A command that returns a `Result` gets `--json`.
    """

    def command(self, *names: Any, **settings: Any) -> Callable[[Any], Any]:
        register = super().command(*names, **settings)
        return lambda command: register(_flattened(command))

    def alone(self, command: Callable[..., Result]) -> None:
        """Run this if no subcommand is named. `models --json show` is `models show --json`."""
        flat = _flattened(command)

        @functools.wraps(flat)
        def callback(context: typer.Context, **given: Any) -> None:
            if context.invoked_subcommand:
                context.default_map = {context.invoked_subcommand: {"as_json": given["as_json"]}}
            else:
                flat(**given)

        own = Parameter("context", Parameter.KEYWORD_ONLY, annotation=typer.Context)
        self.callback(invoke_without_command=True)(_taking(callback, [own, *_offered(flat)]))


def _flattened(command: Callable[..., Result | None]) -> Callable[..., None]:
    @functools.wraps(command)
    def flat(**given: Any) -> None:
        if result := _call(command, given):
            result.print(given["as_json"])

    offered = {parameter.name: parameter for parameter in _offered(command)}
    if signature(command).return_annotation is Result:
        offered["as_json"] = Parameter(
            "as_json", Parameter.KEYWORD_ONLY, default=False, annotation=AsJson
        )
    return _taking(flat, list(offered.values()))


def _taking(function: Callable[..., None], parameters: list[Parameter]) -> Callable[..., None]:
    function.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    function.__annotations__ = {one.name: one.annotation for one in parameters}
    return function


def _group(parameter: Parameter) -> Any:
    if parameter.annotation is Client:
        return Client.from_environment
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


def read_object(path: Path) -> Json:
    """Return the JSON object in a file, or on standard input for `-`."""
    piped = path == STANDARD_STREAM
    where = "Standard input" if piped else path
    content = sys.stdin.buffer.read() if piped else path.read_bytes()
    try:
        found = json.loads(content, object_pairs_hook=each_once)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise Failure(f"{where} is not JSON: {error.msg.removesuffix(' at')} at {place}.") from None
    except (ValueError, RecursionError):
        raise Failure(f"{where} cannot be read as JSON. Save it as UTF-8.") from None
    if not isinstance(found, dict):
        raise Failure(f"{where} must hold one JSON object, with a key for each column.")
    return found


def each_once(pairs: Iterable[tuple[str, Any]]) -> Json:
    found: Json = {}
    for name, value in pairs:
        if name in found:
            raise Failure(f"'{name}' is given twice. Give it once.")
        found[name] = value
    return found
