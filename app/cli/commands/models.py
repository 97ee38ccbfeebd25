"""`refclass models`."""

import heapq
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from refclass.app.cli import terminal
from refclass.app.cli.client import Client
from refclass.app.cli.commands.governance import describe, history
from refclass.app.cli.downloads import destination, rows_of
from refclass.app.cli.failure import Failure
from refclass.app.cli.options import (
    AsJson,
    Limit,
    Model,
    Reason,
    Version,
    Yes,
    leaves_it_to_a_subcommand,
)
from refclass.app.cli.results import check_output, show_card
from refclass.app.cli.terminal import Json, confirm, heading, note, print_json, say, table
from refclass.core.present.card import columns_table, subgroups_section
from refclass.core.present.chart import chart_blocks
from refclass.core.present.curves import curve_tables
from refclass.core.present.figures import (
    count,
    local_time,
    version_name,
)
from refclass.core.present.findings import findings_section, set_aside

models = typer.Typer(name="models")
models.command()(describe)
models.command()(history)


@models.callback(invoke_without_command=True)
def list_models(context: typer.Context, as_json: AsJson = False) -> None:
    """List the models; or show, promote or delete one."""
    if leaves_it_to_a_subcommand(context):
        return
    found = list(Client.from_environment().items("/models"))
    if as_json:
        print_json(found)
    elif found:
        table(["name", "live", "kind", "trained", "versions"], map(_entry_row, found))
    else:
        note("There are no models. `refclass train` makes one.")


@models.command()
def show(model: Model, version: Version = None, as_json: AsJson = False) -> None:
    """Show a version's findings, card and columns."""
    client = Client.from_environment()
    found = client.get(f"/models/{model}", version=version)
    if as_json:
        return print_json(found)
    show_card(client, found)
    heading("Columns")
    terminal.show([columns_table(found)])
    heading("Versions")
    rows = (
        [
            f"{entry['version']}{' (live)' if entry['version'] == found['live_version'] else ''}",
            entry["kind"],
            local_time(entry["created_at"]),
            entry["dataset_id"],
        ]
        for entry in found["versions"]
    )
    table(["version", "kind", "made", "dataset"], rows)


@models.command()
def findings(model: Model, version: Version = None, as_json: AsJson = False) -> None:
    """Show the likely accidents in the training table, and what was looked for."""
    found = Client.from_environment().get(f"/models/{model}/findings", version=version)
    if as_json:
        return print_json(found)
    say(version_name(found["model"]), "bold")
    terminal.show([findings_section(found)], whole=True)


@models.command()
def curves(
    model: Model,
    columns: Annotated[
        list[str] | None, typer.Argument(metavar="[COLUMN]...", help="Without any, all.")
    ] = None,
    version: Version = None,
    as_json: AsJson = False,
) -> None:
    """Show the points that each column adds to the risk, by its value."""
    client = Client.from_environment()
    found = client.get(f"/models/{model}/curves", version=version)
    by_name = {curve["feature"]: curve for curve in found["curves"]}
    if unknown := [f"'{name}'" for name in columns or () if name not in by_name]:
        raise Failure(f"There is no curve for {', '.join(unknown)}. Name no column to see all.")
    chosen = [by_name[name] for name in columns or by_name]
    if as_json:
        return print_json(found | {"curves": chosen})
    described = client.get(f"/models/{model}", version=found["model"]["version"])
    say(version_name(found["model"]), "bold")
    terminal.show(curve_tables(chosen, described))


@models.command()
def chart(model: Model, version: Version = None, as_json: AsJson = False) -> None:
    """Show the points chart: a few conditions to add up, and the risk at each total."""
    client = Client.from_environment()
    found = client.get(f"/models/{model}/chart", version=version)
    if as_json:
        return print_json(found)
    described = client.get(f"/models/{model}", version=found["model"]["version"])
    say(f"Points chart of {version_name(found['model'])}", "bold")
    terminal.show(chart_blocks(found, described, found["population"]))


@models.command()
def promote(
    model: Model,
    version: Annotated[int, typer.Argument(metavar="VERSION", min=1)],
    reason: Reason = None,
    as_json: AsJson = False,
) -> None:
    """Make a version the one that answers. An older one is a rollback."""
    entry = Client.from_environment().call(
        "PUT", f"/models/{model}/live", {"version": version, "reason": reason}
    )
    if as_json:
        return print_json(entry)
    say(f"{model} version {entry['live_version']} is live.")


@models.command()
def delete(
    model: Model,
    version: Annotated[int | None, typer.Option(min=1, help="Without it, every version.")] = None,
    reason: Reason = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Delete a model or one version, with the training rows that it holds."""
    client, deleted = Client.from_environment(), {"name": model, "version": version}
    what = version_name(deleted) if version else f"every version of {model}"
    confirm(f"Delete {what}?", yes)
    client.call("DELETE", f"/models/{model}", version=version, reason=reason)
    if as_json:
        return print_json(deleted)
    say(f"Deleted {what}.")


@models.command()
def row_weights(
    model: Model,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write every row there, as CSV."),
    ] = None,
    limit: Limit = 20,
    version: Version = None,
    as_json: AsJson = False,
) -> None:
    """Show the training rows that screening trusted least, with the reasons."""
    if output:
        check_output(output, as_json)
    client = Client.from_environment()
    found = client.get(f"/models/{model}", version=version)
    with destination(output) if output else tempfile.TemporaryFile() as file:
        client.download(f"/models/{model}/row-weights", file, version=found["version"])
        suspects = heapq.nlargest(limit, map(_weighed, rows_of(file)), _suspicion)
    if as_json:
        print_json(suspects)
    elif output:
        note(f"Wrote the weights of {count(found['card']['screening']['rows'], 'row')}.")
    else:
        say(set_aside(found["card"]["screening"]))
        if shown := [_for_people(row) for row in suspects if row["suspicion"] or row["reason"]]:
            say(found["card"]["screening"]["note"])
            say()
            table(list(shown[0]), (list(row.values()) for row in shown), range(1))


@models.command()
def subgroups(model: Model, version: Version = None, as_json: AsJson = False) -> None:
    """Show the groups of patients that a simple rule predicts best."""
    client = Client.from_environment()
    found = client.get(f"/models/{model}/subgroups", version=version)
    if as_json:
        return print_json(found)
    described = client.get(f"/models/{model}", version=found["model"]["version"])
    say(version_name(found["model"]), "bold")
    terminal.show([subgroups_section(found["subgroups"], described)])


def _entry_row(entry: Json) -> list[object]:
    versions = {version["version"]: version for version in entry["versions"]}
    live, numbers = versions[entry["live_version"]], ", ".join(map(str, versions))
    return [entry["name"], live["version"], live["kind"], local_time(live["created_at"]), numbers]


def _suspicion(row: Json) -> tuple[float, bool]:
    return row["suspicion"], bool(row["reason"])


def _weighed(row: dict[str, str]) -> Json:
    numbers = {name: float(row[name]) for name in ("weight", "suspicion")}
    return {**row, **{name: int(row[name]) for name in ("row", "line") if name in row}, **numbers}


def _for_people(row: Json) -> Json:
    """People know a row by its line in the file. A version in format 1 has only its position."""
    place = {"line": row["line"]} if "line" in row else {"row from 0": row["row"]}
    rest = {name: cell for name, cell in row.items() if name not in ("row", "line")}
    return place | rest | {name: f"{row[name]:.3f}" for name in ("weight", "suspicion")}
