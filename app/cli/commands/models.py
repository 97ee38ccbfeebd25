"""`refclass models`."""

import tempfile
from collections.abc import Callable, Iterable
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
    EveryVersion,
    Limit,
    Model,
    Reason,
    Version,
    Yes,
    leaves_it_to_a_subcommand,
)
from refclass.app.cli.results import check_output, show_card
from refclass.app.cli.terminal import Json, conclude, confirm, heading, note, print_json, say, table
from refclass.core.present.blocks import Block, Note
from refclass.core.present.card import columns_table, subgroups_section
from refclass.core.present.chart import chart_blocks
from refclass.core.present.curves import curve_tables
from refclass.core.present.figures import count, local_time, version_name
from refclass.core.present.findings import (
    findings_section,
    is_suspect,
    most_suspect,
    set_aside,
    suspects_table,
)

Presenter = Callable[[Json, Json], Iterable[Block]]
"""From a part of a version, and the version's description."""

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
    found = client.model(model, version)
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


def _show_part(
    part: str, model: str, version: int | None, as_json: bool, presented: Presenter
) -> None:
    client = Client.from_environment()
    found = client.get(f"/models/{model}/{part}", version=version)
    if as_json:
        return print_json(found)
    blocks = presented(found, client.model(**found["model"]))
    say(version_name(found["model"]), "bold")
    terminal.show(blocks, whole=True)


@models.command()
def findings(model: Model, version: Version = None, as_json: AsJson = False) -> None:
    """Show the likely accidents in the training table, and what was looked for."""
    _show_part("findings", model, version, as_json, lambda found, _: [findings_section(found)])


@models.command()
def chart(model: Model, version: Version = None, as_json: AsJson = False) -> None:
    """Show the points chart: a few conditions to add up, and the risk at each total."""
    _show_part(
        "chart", model, version, as_json, lambda one, of: chart_blocks(one, of, one["population"])
    )


@models.command()
def subgroups(model: Model, version: Version = None, as_json: AsJson = False) -> None:
    """Show the groups of patients that a simple rule predicts best."""
    _show_part(
        "subgroups",
        model,
        version,
        as_json,
        lambda one, of: [subgroups_section(one["subgroups"], of)],
    )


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
    say(version_name(found["model"]), "bold")
    terminal.show(curve_tables(chosen, client.model(**found["model"])))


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
    conclude(entry, as_json, f"{model} version {entry['live_version']} is live.")


@models.command()
def delete(
    model: Model,
    version: EveryVersion = None,
    reason: Reason = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Delete a model or one version, with the training rows that it holds."""
    client, deleted = Client.from_environment(), {"name": model, "version": version}
    what = version_name(deleted) if version else f"every version of {model}"
    confirm(f"Delete {what}?", yes)
    client.call("DELETE", f"/models/{model}", version=version, reason=reason)
    conclude(deleted, as_json, f"Deleted {what}.")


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
    found = client.model(model, version)
    with destination(output) if output else tempfile.TemporaryFile() as file:
        client.download(f"/models/{model}/row-weights", file, version=found["version"])
        suspects = most_suspect(rows_of(file), limit)
    screening = found["card"]["screening"]
    if as_json:
        numbers = {"row": int, "line": int, "weight": float, "suspicion": float}
        print_json([{k: numbers.get(k, str)(v) for k, v in row.items()} for row in suspects])
    elif output:
        note(f"Wrote the weights of {count(screening['rows'], 'row')}.")
    else:
        say(set_aside(screening))
        if shown := list(filter(is_suspect, suspects)):
            terminal.show([Note(screening["note"]), suspects_table(shown)])


def _entry_row(entry: Json) -> list[object]:
    versions = {version["version"]: version for version in entry["versions"]}
    live, numbers = versions[entry["live_version"]], ", ".join(map(str, versions))
    return [entry["name"], live["version"], live["kind"], local_time(live["created_at"]), numbers]
