"""`refclass monitor` and `refclass outcomes`."""

from typing import Annotated, Literal

import typer

from refclass.app.cli.client import Client
from refclass.app.cli.failure import Failure
from refclass.app.cli.fields import Fields, with_groups
from refclass.app.cli.options import AsJson, Model, Version
from refclass.app.cli.submission import Source
from refclass.app.cli.terminal import Json, print_json, say, show, warn
from refclass.app.cli.uploads import upload
from refclass.core.present.figures import count, version_name
from refclass.core.present.monitor import monitor_blocks

Period = Annotated[
    Literal["day", "week", "month"] | None, typer.Option(help="Without it, what suits the ledger.")
]


def monitor(
    model: Model, version: Version = None, period: Period = None, as_json: AsJson = False
) -> None:
    """Show a live model's alerts, and its volume and performance over time."""
    found = Client.from_environment().get(
        f"/models/{model}/monitor", version=version, period=period
    )
    if as_json:
        return print_json(found)
    say(f"Monitor of {version_name(found['model'])}", "bold")
    if found["keep_days"] is None:
        say(f"{model} keeps no ledger. To begin one: refclass ledger on {model} --keep-days 365")
    show(monitor_blocks(found), whole=True)


@with_groups
def outcomes(
    model: Model,
    source: Source,
    columns: Annotated[Json, Fields("OutcomesRequest", "outcomes", "dataset_id")],
    as_json: AsJson = False,
) -> None:
    """Link a file of outcomes to the ledger's answers, by their references."""
    client, path = Client.from_environment(), f"/models/{model}/outcomes"
    if client.get(f"/models/{model}/ledger")["keep_days"] is None:
        raise Failure(f"{model} keeps no ledger. Turn it on with `refclass ledger on`.")
    if source.file is None:
        linked = client.call("POST", path, columns | {"dataset_id": source.dataset})
    else:
        linked = upload(client, source.file, source.reading | columns, lambda: None, f"{path}/file")
    if as_json:
        return print_json(linked)
    say(f"Linked {count(linked['matched'], 'outcome')}.")
    if unknown := linked["unmatched"] - linked["ambiguous"]:
        warn(f"The ledger has no answer for {count(unknown, 'reference')}.")
    if linked["ambiguous"]:
        ids, kinds = count(linked["ambiguous"], "id"), "Encounter/ID or Patient/ID"
        warn(f"Passed over {ids} of both an encounter and a patient. Write {kinds}.")
    if linked["blank_rows"]:
        warn(f"Passed over {count(linked['blank_rows'], 'row')} with a blank.")
