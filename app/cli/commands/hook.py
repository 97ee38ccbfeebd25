"""`refclass hook`: how a FHIR record fills a model's columns."""

from pathlib import Path
from typing import Annotated, Any

import typer

from refclass.app.cli import terminal
from refclass.app.cli.client import Client
from refclass.app.cli.options import AsJson, EveryVersion, Model, Version, Yes, read_object
from refclass.app.cli.terminal import (
    Json,
    conclude,
    confirm,
    heading,
    note,
    print_json,
    say,
    table,
    warn_of,
)
from refclass.core.present.blocks import Block, Caution, Heading, Line, Table
from refclass.core.present.figures import count, number, version_name

hook = typer.Typer(name="hook", help="Answer record systems: set, show, try or remove a hook.")

TEXTS: dict[str, Any] = {"heading": Heading, "line": Line, "caution": Caution}


@hook.command("set")
def set_hook(
    model: Model,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The hook, as JSON. - is stdin.")],
    version: Version = None,
    if_match: Annotated[
        str | None,
        typer.Option(metavar="ETAG", help="Fail if the hook has changed since `show` gave this."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Say how a FHIR record fills the model's columns."""
    client, path = Client.from_environment(), f"/models/{model}/hook"
    found = client.call("PUT", path, read_object(file), {"If-Match": if_match}, version=version)
    (print_json if as_json else _show)(found)


@hook.command()
def show(model: Model, version: Version = None, as_json: AsJson = False) -> None:
    """Show the hook. What --json prints can be edited and set again."""
    found = Client.from_environment().get(f"/models/{model}/hook", version=version)
    (print_json if as_json else _show)(found)


@hook.command()
def preview(
    model: Model,
    record: Annotated[Path, typer.Argument(metavar="RECORD", help="A FHIR Bundle. - is stdin.")],
    draft: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Try this hook, without setting it.")
    ] = None,
    version: Version = None,
    as_json: AsJson = False,
) -> None:
    """Show the card that a clinician would get for a record."""
    question = {"record": read_object(record), "hook": draft and read_object(draft)}
    path = f"/models/{model}/hook/preview"
    found = Client.from_environment().call("POST", path, question, version=version)
    if as_json:
        return print_json(found)
    if not found["shown"]:
        note("A record system would get no card: the hook asks for cards only above the threshold.")
    terminal.show([Heading(found["card"]["summary"]), *map(_block, found["blocks"])])
    say()
    say(found["card"]["source"]["label"], "dim")


@hook.command()
def remove(
    model: Model, version: EveryVersion = None, yes: Yes = False, as_json: AsJson = False
) -> None:
    """Stop answering record systems for this model."""
    removed = {"name": model, "version": version}
    confirm(f"Remove the hook of {version_name(removed)}?", yes)
    Client.from_environment().call("DELETE", f"/models/{model}/hook", version=version)
    conclude(removed, as_json, f"Removed the hook of {version_name(removed)}.")


def _show(found: Json) -> None:
    say(f"{found['title']}: the hook of {version_name(found['model'])}", "bold")
    when = (
        "only at or above the threshold" if found["only_above_threshold"] else "for every patient"
    )
    say(f"It gives a card {when}, at /cds-services/{found['model']['name']}.", indent=2)
    say(f"Its ETag is {found['etag']}.", indent=2)
    heading("Columns")
    rows = (
        [name, source["source"], ", ".join(source.get("codes", [])), "; ".join(_terms(source))]
        for name, source in found["columns"].items()
    )
    table(["name", "from", "codes", "read as"], rows)
    heading("Prefetch")
    table(["key", "query"], found["prefetch"].items())
    warn_of(found["warnings"])


def _terms(source: Json) -> list[str]:
    terms = [source["unit"]] if "unit" in source else []
    for listed in source.get("units", []):
        factor = f" × {number(listed['factor'], 12)}" if listed["factor"] != 1 else ""
        offset = f" {listed['offset']:+.12g}" if listed["offset"] else ""
        terms.append(listed["unit"] + factor + offset)
    for answer, level in source.get("levels", {}).items():
        terms.append(f"{answer} is {'missing' if level is None else level}")
    if "max_age_days" in source:
        terms.append(f"at most {count(source['max_age_days'], 'day')} old")
    return terms


def _block(part: Json) -> Block:
    if part["kind"] in TEXTS:
        text: Block = TEXTS[part["kind"]](part["text"])
        return text
    return Table(part["header"], part["rows"], part["numbers"])
