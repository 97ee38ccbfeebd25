"""`refclass monitor`, `outcomes` and `ledger`."""

from typing import Annotated, Literal

import typer

from refclass.app.cli.client import Client
from refclass.app.cli.options import STANDARD_STREAM, Chosen, Commands, Fields, Model, Output, Yes
from refclass.app.cli.results import destination
from refclass.app.cli.submission import Source, upload
from refclass.app.cli.terminal import Failure, Result, confirm, listed, warn
from refclass.core.present.blocks import Block, Heading, Line
from refclass.core.present.figures import Json, count, local_time, percent, version_name
from refclass.core.present.layout import unfolded
from refclass.core.present.monitor import monitor_blocks

Period = Annotated[
    Literal["day", "week", "month"] | None, typer.Option(help="Without it, what suits the ledger.")
]
Reference = Annotated[
    str, typer.Argument(metavar="REFERENCE", help="As it was sent with the patient.")
]
Columns = Annotated[Json, Fields("OutcomesRequest", "outcomes", "dataset_id")]

ledger = Commands(name="ledger", no_args_is_help=True, help="Keep a record of a model's answers.")


def monitor(chosen: Chosen, period: Period = None) -> Result:
    """Show a live model's alerts, and its volume and performance over time."""
    found = chosen.get("/monitor", period=period)
    head: list[Block] = [Heading(f"Monitor of {version_name(found['model'])}")]
    if found["keep_days"] is None:
        begin = f"refclass ledger on {chosen.model} --keep-days 365"
        head.append(Line(f"{chosen.model} keeps no ledger. To begin one: {begin}"))
    return Result(found, [*head, *unfolded(monitor_blocks(found), whole=True)])


def outcomes(client: Client, model: Model, source: Source, columns: Columns) -> Result:
    """Link a file of outcomes to the ledger's answers, by their references."""
    path = f"/models/{model}/outcomes"
    if client.get(f"/models/{model}/ledger")["keep_days"] is None:
        raise Failure(f"{model} keeps no ledger. Turn it on with `refclass ledger on`.")
    if source.file is None:
        linked = client.call("POST", path, columns | {"dataset_id": source.dataset})
    else:
        linked = upload(client, source.file, source.reading | columns, lambda: None, f"{path}/file")
    if unknown := linked["unmatched"] - linked["ambiguous"]:
        warn(f"The ledger has no answer for {count(unknown, 'reference')}.")
    if linked["ambiguous"]:
        ids, kinds = count(linked["ambiguous"], "id"), "Encounter/ID or Patient/ID"
        warn(f"Passed over {ids} of both an encounter and a patient. Write {kinds}.")
    if linked["blank_rows"]:
        warn(f"Passed over {count(linked['blank_rows'], 'row')} with a blank.")
    return Result(linked, f"Linked {count(linked['matched'], 'outcome')}.")


@ledger.command()
def on(
    client: Client,
    model: Model,
    keep_days: Annotated[int, typer.Option(min=1, help="For how long an answer is kept.")],
    yes: Yes = False,
) -> Result:
    """Record each answer from now on, or change for how long."""
    path, days = f"/models/{model}/ledger", count(keep_days, "day")
    if keep_days < (client.get(path)["keep_days"] or 0):
        confirm(f"Delete the entries of {model} older than {days}?", yes)
    state = client.call("PUT", path, {"keep_days": keep_days})
    return Result(state, f"{model} keeps each answer for {days}.")


@ledger.command()
def off(client: Client, model: Model, yes: Yes = False) -> Result:
    """Stop recording, and delete the entries and outcomes."""
    confirm(f"Delete the ledger of {model}, with its outcomes?", yes)
    client.call("DELETE", f"/models/{model}/ledger")
    return Result({"name": model, "keep_days": None}, f"{model} keeps no ledger.")


@ledger.command()
def export(client: Client, model: Model, output: Output = STANDARD_STREAM) -> None:
    """Write every entry, as CSV."""
    with destination(output) as file:
        client.download(f"/models/{model}/ledger/entries", file)


@ledger.command()
def show(client: Client, model: Model, reference: Reference) -> Result:
    """Show the answers for one encounter."""
    found = client.call("POST", f"/models/{model}/ledger/lookup", {"reference": reference})
    entries = listed(found["entries"], _row, "The ledger has no answer with this reference.")
    return Result(found, entries.shown)


@ledger.command()
def erase(client: Client, model: Model, reference: Reference, yes: Yes = False) -> Result:
    """Delete one encounter's entries and its outcome."""
    confirm(f"Erase this encounter from the ledger of {model}?", yes)
    found = client.call("POST", f"/models/{model}/ledger/erase", {"reference": reference})
    return Result(found, f"Erased {count(found['erased'], 'answer')}.")


def _row(entry: Json) -> Json:
    return {
        "time": local_time(entry["time"]),
        "key": entry["key"],
        "version": entry["version"],
        "risk": percent(entry["risk"]),
        "prediction": entry["prediction"],
        "rule on": ", ".join(entry["rule_columns"]),
        "warnings": ", ".join(entry["warnings"]),
        "outcome": entry["outcome"],
    }
