"""`refclass revise` and `report`, and `refclass models history` and `describe`."""

from typing import Annotated

from refclass.app.cli.client import Client
from refclass.app.cli.columns import Mappings
from refclass.app.cli.downloads import destination
from refclass.app.cli.fields import Fields, with_groups
from refclass.app.cli.options import STANDARD_STREAM, AsJson, Model, Output, Version
from refclass.app.cli.progress import follow
from refclass.app.cli.results import show_training
from refclass.app.cli.submission import OptionalSource, submitted
from refclass.app.cli.terminal import Json, heading, note, print_json, say, table, warn
from refclass.app.cli.wording import flag
from refclass.core.present.figures import local_time, version_name
from refclass.core.present.report import ESSENTIAL

Revision = Annotated[Json, Fields("ReviseRequest", "dataset_id", "version", "columns")]
Statement = Annotated[Json, Fields("Statement")]


@with_groups
def revise(
    model: Model,
    source: OptionalSource,
    order: Revision,
    local: Mappings,
    version: Version = None,
    as_json: AsJson = False,
) -> None:
    """Add a version without training: another threshold or horizon, or recalibrated on FILE."""
    client = Client.from_environment()
    order |= {"columns": local.merged(), "version": client.model(model, version)["version"]}
    with submitted(client, source, f"/models/{model}/revise", order) as job:
        revised = client.get(follow(client, job)["result_url"])
    show_training(client, revised, as_json)


def report(model: Model, output: Output = STANDARD_STREAM, version: Version = None) -> None:
    """Write a version's report for a governance committee, as one HTML file."""
    client = Client.from_environment()
    found = client.model(model, version)
    stated = client.get(f"/models/{model}/statement")
    with destination(output) as file:
        client.download(f"/models/{model}/report", file, version=found["version"])
    if output != STANDARD_STREAM:
        note(f"Wrote the report of {version_name(found)} to {output}.")
    if gaps := [flag(part) for part in ESSENTIAL if not stated[part]]:
        warn(f"The report has gaps. `refclass models describe {model}` takes {', '.join(gaps)}.")


@with_groups
def describe(model: Model, statement: Statement, as_json: AsJson = False) -> None:
    """Show or change what the report says of use, population and outcome. '' clears a part."""
    client, path = Client.from_environment(), f"/models/{model}/statement"
    stated = client.get(path)
    if statement:
        stated = client.call("PUT", path, stated | statement)
    if as_json:
        return print_json(stated)
    say(model, "bold")
    for part, text in stated.items():
        heading(part.replace("_", " ").capitalize())
        for line in (text or f"Not stated. Give {flag(part)}.").splitlines():
            say(line, indent=2)


def history(model: Model, as_json: AsJson = False) -> None:
    """Show who trained, revised, promoted or deleted which version, when and why."""
    events = list(Client.from_environment().items(f"/models/{model}/history"))
    if as_json:
        return print_json(events)
    rows = (
        [local_time(one["at"]), one["text"], one["by"] or "", one["reason"] or ""] for one in events
    )
    table(["when", "what", "who", "why"], rows)
