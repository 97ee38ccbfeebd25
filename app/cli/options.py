"""The arguments and options that several commands share."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from refclass.app.cli.client import segment
from refclass.app.cli.failure import Failure
from refclass.app.cli.terminal import Json

STANDARD_STREAM = Path("-")

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
Model = Annotated[str, typer.Argument(metavar="MODEL", callback=segment, help="The model's name.")]
Id = Annotated[str, typer.Argument(metavar="ID", callback=segment)]
Version = Annotated[int | None, typer.Option(min=1, help="Without it, the live version.")]
EveryVersion = Annotated[int | None, typer.Option(min=1, help="Without it, every version.")]
Output = Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")]
Reason = Annotated[str | None, typer.Option(metavar="TEXT", help="Why, for the model's history.")]
Limit = Annotated[int, typer.Option(min=1, help="How many to show.")]


def leaves_it_to_a_subcommand(context: typer.Context) -> bool:
    """For a group that lists when it stands alone. `models --json show` is `models show --json`."""
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"as_json": context.params["as_json"]}}
    return bool(context.invoked_subcommand)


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
