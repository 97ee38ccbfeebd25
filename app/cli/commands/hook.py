"""`refclass hook`: how a FHIR record fills a model's columns."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from refclass.app.cli.client import Client
from refclass.app.cli.options import Chosen, Commands, EveryVersion, Model, Yes, read_object
from refclass.app.cli.terminal import Result, confirm, note, table, warn_of
from refclass.core.present.blocks import Block, Caution, Heading, Line, Note, Table
from refclass.core.present.figures import Json, count, number, version_name

hook = Commands(name="hook", help="Answer record systems: set, show, try or remove a hook.")


@hook.command("set")
def set_hook(
    chosen: Chosen,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The hook, as JSON. - is stdin.")],
    if_match: Annotated[
        str | None,
        typer.Option(metavar="ETAG", help="Fail if the hook has changed since `show` gave this."),
    ] = None,
) -> Result:
    """Say how a FHIR record fills the model's columns."""
    path, headers = chosen.path("/hook"), {"If-Match": if_match}
    found = chosen.client.call("PUT", path, read_object(file), headers, version=chosen.version)
    return Result(found, _described(found))


@hook.command()
def show(chosen: Chosen) -> Result:
    """Show the hook. What --json prints can be edited and set again."""
    found = chosen.get("/hook")
    return Result(found, _described(found))


@hook.command()
def preview(
    chosen: Chosen,
    record: Annotated[Path, typer.Argument(metavar="RECORD", help="A FHIR Bundle. - is stdin.")],
    draft: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Try this hook, without setting it.")
    ] = None,
) -> Result:
    """Show the card that a clinician would get for a record."""
    asked = {"record": read_object(record), "hook": draft and read_object(draft)}
    found = chosen.client.call("POST", chosen.path("/hook/preview"), asked, version=chosen.version)
    if not found["shown"]:
        note("A record system would get no card: the hook asks for cards only above the threshold.")
    card, parts = found["card"], map(_block, found["blocks"])
    return Result(found, [Heading(card["summary"]), *parts, "", Note(card["source"]["label"])])


@hook.command()
def remove(client: Client, model: Model, version: EveryVersion = None, yes: Yes = False) -> Result:
    """Stop answering record systems for this model."""
    removed = {"name": model, "version": version}
    confirm(f"Remove the hook of {version_name(removed)}?", yes)
    client.call("DELETE", f"/models/{model}/hook", version=version)
    return Result(removed, f"Removed the hook of {version_name(removed)}.")


def _described(found: Json) -> Iterator[Block]:
    above = found["only_above_threshold"]
    when = "only at or above the threshold" if above else "for every patient"
    yield Heading(f"{found['title']}: the hook of {version_name(found['model'])}")
    yield Line(f"It gives a card {when}, at /cds-services/{found['model']['name']}.")
    yield Line(f"Its ETag is {found['etag']}.")
    yield Heading("Columns")
    yield table(
        {"name": name, "from": source["source"], "codes": ", ".join(source.get("codes", []))}
        | {"read as": "; ".join(_terms(source))}
        for name, source in found["columns"].items()
    )
    yield Heading("Prefetch")
    yield Table(["key", "query"], list(found["prefetch"].items()))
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
    match part["kind"]:
        case "table":
            return Table(part["header"], part["rows"], part["numbers"])
        case "heading":
            return Heading(part["text"])
    return Caution(part["text"]) if part["kind"] == "caution" else Line(part["text"])
