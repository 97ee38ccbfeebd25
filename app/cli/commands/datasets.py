"""`refclass datasets`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from refclass.app.cli import submission
from refclass.app.cli.client import Client
from refclass.app.cli.options import AsJson, Commands, Id, Yes
from refclass.app.cli.progress import postponed
from refclass.app.cli.terminal import Result, confirm, listed, table, warn_of
from refclass.core.present.blocks import Block, Heading
from refclass.core.present.figures import Json, count, local_time, number, version_name

NAMED_LEVELS = 6

datasets = Commands(name="datasets")


@datasets.alone
def list_datasets(client: Client) -> Result:
    """List the uploaded tables, newest first; or upload, show or delete one."""

    def row(one: Json) -> Json:
        when = local_time(one["created_at"])
        return {"id": one["id"], "file": one["filename"], "rows": one["rows"], "uploaded": when}

    return listed(list(client.items("/datasets")), row, "There are no datasets.")


@datasets.command()
def upload(
    client: Client,
    file: Annotated[Path, typer.Argument(metavar="FILE", help=submission.FORMATS)],
    reading: submission.Reading,
    as_json: AsJson = False,
) -> None:
    """Store a table, for use with --dataset, and show how each column was read."""
    with postponed() as stop_if_asked:  # its id is printed, even after Ctrl-C
        dataset = submission.upload(client, file, reading, stop_if_asked)
        Result(dataset, _described(dataset)).print(as_json)


@datasets.command()
def show(client: Client, dataset_id: Id) -> Result:
    """Show how each column of a dataset was read."""
    dataset = client.get(f"/datasets/{dataset_id}")
    return Result(dataset, _described(dataset))


@datasets.command()
def delete(client: Client, dataset_id: Id, yes: Yes = False) -> Result:
    """Delete a dataset, and the scores and evaluations made from it."""
    confirm(f"Delete dataset {dataset_id}?", yes)
    deletion = client.call("DELETE", f"/datasets/{dataset_id}")
    said = f"Deleted dataset {dataset_id}."
    if holders := ", ".join(map(version_name, deletion["versions_holding_rows"])):
        said += f" Its rows are still held by {holders}. `refclass models delete` removes those."
    return Result(deletion, said)


def _described(dataset: Json) -> Iterator[Block | str]:
    columns = dataset["columns"]
    size = f"{count(dataset['rows'], 'row')} of {count(len(columns), 'column')}"
    yield Heading(f"Dataset {dataset['id']}: {dataset['filename']}, {size}")
    used = (f"{name} {value!r}" for name, value in dataset["options"].items() if value)
    yield ", ".join([f"Read as {dataset['format']}", *used]).replace("header_row", "header on line")
    yield ""
    label = "label" if any(column["label"] for column in columns) else ""
    yield table(
        {"column": c["name"], "type": c["type"], "missing": c["missing"]}
        | {"values": _values(c), label: c["label"]}
        for c in columns
    )
    warn_of(dataset["warnings"])


def _values(column: Json) -> str:
    if column["low"] is not None:
        return f"{number(column['low'], 6)} to {number(column['high'], 6)} {column['unit'] or ''}"
    if column["type"] == "category" and 0 < len(column["levels"]) <= NAMED_LEVELS:
        return ", ".join(f"{level['name']} ({level['count']:,})" for level in column["levels"])
    return f"{column['distinct']:,} different"
