"""`refclass ledger`."""

from typing import Annotated

import typer

from refclass.app.cli.client import Client
from refclass.app.cli.downloads import destination
from refclass.app.cli.options import STANDARD_STREAM, AsJson, Model, Output, Yes
from refclass.app.cli.terminal import Json, conclude, confirm, note, print_json, table
from refclass.core.present.figures import count, local_time, percent

ledger = typer.Typer(
    name="ledger", no_args_is_help=True, help="Keep a record of a model's answers."
)

Reference = Annotated[
    str, typer.Argument(metavar="REFERENCE", help="As it was sent with the patient.")
]


@ledger.command()
def on(
    model: Model,
    keep_days: Annotated[int, typer.Option(min=1, help="For how long an answer is kept.")],
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Record each answer from now on, or change for how long."""
    client, path = Client.from_environment(), f"/models/{model}/ledger"
    if keep_days < (client.get(path)["keep_days"] or 0):
        confirm(f"Delete the entries of {model} older than {count(keep_days, 'day')}?", yes)
    state = client.call("PUT", path, {"keep_days": keep_days})
    conclude(state, as_json, f"{model} keeps each answer for {count(keep_days, 'day')}.")


@ledger.command()
def off(model: Model, yes: Yes = False, as_json: AsJson = False) -> None:
    """Stop recording, and delete the entries and outcomes."""
    client = Client.from_environment()
    confirm(f"Delete the ledger of {model}, with its outcomes?", yes)
    client.call("DELETE", f"/models/{model}/ledger")
    conclude({"name": model, "keep_days": None}, as_json, f"{model} keeps no ledger.")


@ledger.command()
def export(model: Model, output: Output = STANDARD_STREAM) -> None:
    """Write every entry, as CSV."""
    with destination(output) as file:
        Client.from_environment().download(f"/models/{model}/ledger/entries", file)


@ledger.command()
def show(model: Model, reference: Reference, as_json: AsJson = False) -> None:
    """Show the answers for one encounter."""
    asked = {"reference": reference}
    found = Client.from_environment().call("POST", f"/models/{model}/ledger/lookup", asked)
    if as_json:
        return print_json(found)
    if not found["entries"]:
        return note("The ledger has no answer with this reference.")
    header = ["time", "key", "version", "risk", "prediction", "rule on", "warnings", "outcome"]
    table(header, map(_row, found["entries"]), range(2, 4))


@ledger.command()
def erase(model: Model, reference: Reference, yes: Yes = False, as_json: AsJson = False) -> None:
    """Delete one encounter's entries and its outcome."""
    client, asked = Client.from_environment(), {"reference": reference}
    confirm(f"Erase this encounter from the ledger of {model}?", yes)
    found = client.call("POST", f"/models/{model}/ledger/erase", asked)
    conclude(found, as_json, f"Erased {count(found['erased'], 'answer')}.")


def _row(entry: Json) -> list[object]:
    return [
        local_time(entry["time"]),
        entry["key"] or "",
        entry["version"],
        percent(entry["risk"]),
        entry["prediction"],
        ", ".join(entry["rule_columns"]),
        ", ".join(entry["warnings"]),
        entry["outcome"] or "",
    ]
