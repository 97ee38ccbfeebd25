"""`refclass models`, and `refclass report`."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from refclass.app.cli import options
from refclass.app.cli.client import Client
from refclass.app.cli.options import STANDARD_STREAM, Chosen, Commands, Fields, Model, Reason
from refclass.app.cli.results import card_of, destination, rows_of
from refclass.app.cli.terminal import Failure, Result, confirm, listed, note, table, warn
from refclass.app.cli.wording import flag
from refclass.core.present import findings as audit
from refclass.core.present.blocks import Block, Heading, Line, Note
from refclass.core.present.card import columns_table, subgroups_section
from refclass.core.present.chart import chart_blocks
from refclass.core.present.curves import curve_tables
from refclass.core.present.figures import Json, count, local_time, version_name
from refclass.core.present.layout import unfolded
from refclass.core.present.report import ESSENTIAL

Columns = Annotated[
    list[str] | None, typer.Argument(metavar="[COLUMN]...", help="Without any, all.")
]

models = Commands(name="models")


@models.alone
def list_models(client: Client) -> Result:
    """List the models; or show, promote or delete one."""

    def row(entry: Json) -> Json:
        versions = {one["version"]: one for one in entry["versions"]}
        live = versions[entry["live_version"]]
        return {
            "name": entry["name"],
            "live": live["version"],
            "kind": live["kind"],
            "trained": local_time(live["created_at"]),
            "versions": ", ".join(map(str, versions)),
        }

    found = list(client.items("/models"))
    return listed(found, row, "There are no models. `refclass train` makes one.")


@models.command()
def show(chosen: Chosen) -> Result:
    """Show a version's findings, card and columns."""
    found = chosen.get()

    def row(one: Json) -> Json:
        version = f"{one['version']}{' (live)' * (one['version'] == found['live_version'])}"
        made = local_time(one["created_at"])
        return {"version": version, "kind": one["kind"], "made": made, "dataset": one["dataset_id"]}

    def shown() -> Iterator[Block | str]:
        yield from card_of(chosen.client, found)
        yield from (Heading("Columns"), columns_table(found))
        yield from (Heading("Versions"), table(map(row, found["versions"])))

    return Result(found, shown())


def _part(chosen: Chosen, found: Json, presented: Callable[[Json], Iterable[Block]]) -> Result:
    """found: a part of a version. presented: takes the version's description."""
    model = chosen.client.get(chosen.path(), version=found["model"]["version"])
    return Result(found, [Heading(version_name(model)), *unfolded(presented(model), whole=True)])


@models.command()
def findings(chosen: Chosen) -> Result:
    """Show the likely accidents in the training table, and what was looked for."""
    found = chosen.get("/findings")
    return _part(chosen, found, lambda _: [audit.findings_section(found)])


@models.command()
def chart(chosen: Chosen) -> Result:
    """Show the points chart: a few conditions to add up, and the risk at each total."""
    found = chosen.get("/chart")
    return _part(chosen, found, lambda model: chart_blocks(found, model, found["population"]))


@models.command()
def subgroups(chosen: Chosen) -> Result:
    """Show the groups of patients that a simple rule predicts best."""
    found = chosen.get("/subgroups")
    return _part(chosen, found, lambda model: [subgroups_section(found["subgroups"], model)])


@models.command()
def curves(chosen: Chosen, columns: Columns = None) -> Result:
    """Show the points that each column adds to the risk, by its value."""
    found = chosen.get("/curves")
    by_name = {curve["feature"]: curve for curve in found["curves"]}
    if unknown := [f"'{name}'" for name in columns or () if name not in by_name]:
        raise Failure(f"There is no curve for {', '.join(unknown)}. Name no column to see all.")
    found["curves"] = [by_name[name] for name in columns or by_name]
    return _part(chosen, found, lambda model: curve_tables(found["curves"], model))


@models.command()
def row_weights(
    chosen: Chosen,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write every row there, as CSV."),
    ] = None,
    limit: options.Limit = 20,
    as_json: options.AsJson = False,
) -> Result:
    """Show the training rows that screening trusted least, with the reasons."""
    with destination(output, as_json) if output else tempfile.TemporaryFile() as file:
        found = chosen.get()
        chosen.client.download(chosen.path("/row-weights"), file, version=found["version"])
        suspects = audit.most_suspect(rows_of(file), limit)
    screening = found["card"]["screening"]
    types = {"row": int, "line": int, "weight": float, "suspicion": float}
    document = [{k: types.get(k, str)(v) for k, v in row.items()} for row in suspects]
    if output:
        note(f"Wrote the weights of {count(screening['rows'], 'row')}.")
        return Result(document, [])
    shown: list[Block] = [Line(audit.set_aside(screening))]
    if suspects := list(filter(audit.is_suspect, suspects)):
        shown += [Note(screening["note"]), audit.suspects_table(suspects)]
    return Result(document, shown)


@models.command()
def promote(
    client: Client,
    model: Model,
    version: Annotated[int, typer.Argument(metavar="VERSION", min=1)],
    reason: Reason = None,
) -> Result:
    """Make a version the one that answers. An older one is a rollback."""
    entry = client.call("PUT", f"/models/{model}/live", {"version": version, "reason": reason})
    return Result(entry, f"{model} version {entry['live_version']} is live.")


@models.command()
def delete(
    client: Client,
    model: Model,
    version: options.EveryVersion = None,
    reason: Reason = None,
    yes: options.Yes = False,
) -> Result:
    """Delete a model or one version, with the training rows that it holds."""
    deleted = {"name": model, "version": version}
    what = version_name(deleted) if version else f"every version of {model}"
    confirm(f"Delete {what}?", yes)
    client.call("DELETE", f"/models/{model}", version=version, reason=reason)
    return Result(deleted, f"Deleted {what}.")


@models.command()
def history(client: Client, model: Model) -> Result:
    """Show who trained, revised, promoted or deleted which version, when and why."""

    def row(event: Json) -> Json:
        when = local_time(event["at"])
        return {"when": when, "what": event["text"], "who": event["by"], "why": event["reason"]}

    return listed(list(client.items(f"/models/{model}/history")), row, "It has no history.")


@models.command()
def describe(client: Client, model: Model, parts: Annotated[Json, Fields("Statement")]) -> Result:
    """Show or change what the report says of use, population and outcome. '' clears a part."""
    stated = client.get(path := f"/models/{model}/statement")
    if parts:
        stated = client.call("PUT", path, stated | parts)
    shown: list[Block] = [Heading(model)]
    for part, text in stated.items():
        lines = (text or f"Not stated. Give {flag(part)}.").splitlines()
        shown += [Heading(part.replace("_", " ").capitalize()), *map(Line, lines)]
    return Result(stated, shown)


def report(chosen: Chosen, output: options.Output = STANDARD_STREAM) -> None:
    """Write a version's report for a governance committee, as one HTML file."""
    found, stated = chosen.get(), chosen.client.get(chosen.path("/statement"))
    with destination(output) as file:
        chosen.client.download(chosen.path("/report"), file, version=found["version"])
    if output != STANDARD_STREAM:
        note(f"Wrote the report of {version_name(found)} to {output}.")
    if gaps := ", ".join(flag(part) for part in ESSENTIAL if not stated[part]):
        warn(f"The report has gaps. `refclass models describe {chosen.model}` takes {gaps}.")
