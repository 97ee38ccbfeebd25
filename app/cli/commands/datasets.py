"""`refclass datasets`."""

from pathlib import Path
from typing import Annotated

import typer

from refclass.app.cli import uploads
from refclass.app.cli.client import Client
from refclass.app.cli.fields import with_groups
from refclass.app.cli.interrupts import postponed
from refclass.app.cli.options import (
    AsJson,
    Id,
    Yes,
    leaves_it_to_a_subcommand,
)
from refclass.app.cli.terminal import Json, confirm, note, print_json, say, table, warn_of
from refclass.core.present.figures import count, local_time, number, version_name

NAMED_LEVELS = 6

datasets = typer.Typer(name="datasets")


@datasets.callback(invoke_without_command=True)
def list_datasets(context: typer.Context, as_json: AsJson = False) -> None:
    """List the uploaded tables, newest first; or upload, show or delete one."""
    if leaves_it_to_a_subcommand(context):
        return
    found = list(Client.from_environment().items("/datasets"))
    if as_json:
        print_json(found)
    elif found:
        rows = (
            [d["id"], d["filename"], f"{d['rows']:,}", local_time(d["created_at"])] for d in found
        )
        table(["id", "file", "rows", "uploaded"], rows, range(2, 3))
    else:
        note("There are no datasets.")


@datasets.command()
@with_groups
def upload(
    file: Annotated[Path, typer.Argument(metavar="FILE", help=uploads.FORMATS)],
    reading: uploads.Reading,
    as_json: AsJson = False,
) -> None:
    """Store a table, for use with --dataset, and show how each column was read."""
    with postponed() as stop_if_asked:
        dataset = uploads.upload(Client.from_environment(), file, reading, stop_if_asked)
        _report(dataset, as_json)


@datasets.command()
def show(dataset_id: Id, as_json: AsJson = False) -> None:
    """Show how each column of a dataset was read."""
    _report(Client.from_environment().get(f"/datasets/{dataset_id}"), as_json)


@datasets.command()
def delete(dataset_id: Id, yes: Yes = False, as_json: AsJson = False) -> None:
    """Delete a dataset, and the scores and evaluations made from it."""
    client = Client.from_environment()
    confirm(f"Delete dataset {dataset_id}?", yes)
    deletion = client.call("DELETE", f"/datasets/{dataset_id}")
    if as_json:
        return print_json(deletion)
    say(f"Deleted dataset {dataset_id}.")
    if holders := ", ".join(map(version_name, deletion["versions_holding_rows"])):
        say(f"Its rows are still held by {holders}. `refclass models delete` removes those.")


def _report(dataset: Json, as_json: bool) -> None:
    if as_json:
        return print_json(dataset)
    size = f"{count(dataset['rows'], 'row')} of {count(len(dataset['columns']), 'column')}"
    say(f"Dataset {dataset['id']}: {dataset['filename']}, {size}", "bold")
    used = (f"{name} {value!r}" for name, value in dataset["options"].items() if value)
    say(", ".join([f"Read as {dataset['format']}", *used]).replace("header_row", "header on line"))
    say()
    columns = dataset["columns"]
    rows = (
        [c["name"], c["type"], f"{c['missing']:,}", _values(c), c["label"] or ""] for c in columns
    )
    labelled = "label" if any(column["label"] for column in columns) else ""
    table(["column", "type", "missing", "values", labelled], rows, range(2, 3))
    warn_of(dataset["warnings"])


def _values(column: Json) -> str:
    if column["low"] is not None:
        return f"{number(column['low'], 6)} to {number(column['high'], 6)} {column['unit'] or ''}"
    if column["type"] == "category" and 0 < len(column["levels"]) <= NAMED_LEVELS:
        return ", ".join(f"{level['name']} ({level['count']:,})" for level in column["levels"])
    return f"{column['distinct']:,} different"
