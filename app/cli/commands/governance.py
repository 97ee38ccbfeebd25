"""`refclass revise` and `report`, and `refclass models history` and `describe`."""

from contextlib import nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from refclass.app.cli.client import Client
from refclass.app.cli.downloads import destination
from refclass.app.cli.failure import Misuse
from refclass.app.cli.local_table import LocalTable
from refclass.app.cli.options import STANDARD_STREAM, AsJson, Model, Reason, Version, with_groups
from refclass.app.cli.progress import follow
from refclass.app.cli.results import show_training
from refclass.app.cli.submission import JOBS_TELL, Source, available, running
from refclass.app.cli.terminal import heading, note, print_json, say, table, warn
from refclass.app.cli.wording import flag
from refclass.core.present.figures import local_time, version_name
from refclass.core.present.report import ESSENTIAL


@dataclass(frozen=True)
class LocalSource(Source):
    """A revision may go without a table."""

    def __post_init__(self) -> None:
        if self.is_given:
            super().__post_init__()
        elif self.fields():
            raise Misuse(f"{flag(next(iter(self.fields())))} is for a FILE.")

    @property
    def is_given(self) -> bool:
        return self.file is not None or self.dataset is not None


@dataclass(frozen=True)
class Revision:
    decision_threshold: Annotated[
        float | None, typer.Option(help="The risk from which it alerts, such as 0.15.")
    ] = None
    min_sensitivity: Annotated[
        float | None, typer.Option(help="Find the threshold that catches this share of positives.")
    ] = None
    recalibrate: Annotated[
        bool, typer.Option(help="With --no-recalibrate, FILE only sets and measures the threshold.")
    ] = True
    horizon: Annotated[
        float | None, typer.Option(help="For a time-to-event model, give the risk by this time.")
    ] = None
    promote: Annotated[bool, typer.Option("--promote", help="Make the version live.")] = False
    reason: Reason = None
    version: Version = None


def _passage(text: str) -> Any:
    return typer.Option(metavar="TEXT", help=text)


@dataclass(frozen=True)
class Statement:
    intended_use: Annotated[str | None, _passage("Who uses the risk, when, and for what.")] = None
    population: Annotated[str | None, _passage("The patients that it is meant for.")] = None
    outcome: Annotated[str | None, _passage("How the outcome is defined and established.")] = None
    data_source: Annotated[str | None, _passage("Where and when the rows were collected.")] = None
    limitations: Annotated[str | None, _passage("What is known to limit the model.")] = None
    oversight: Annotated[str | None, _passage("Approval, funding and who answers for it.")] = None


@with_groups
def revise(
    model: Model, source: LocalSource, order: Revision, local: LocalTable, as_json: AsJson = False
) -> None:
    """Add a version without training: another threshold or horizon, or recalibrated on FILE."""
    client, changes = Client.from_environment(), asdict(order) | local.request()
    # A misspelt name fails here, before a large file is sent.
    version = client.get(f"/models/{model}", version=order.version)["version"]
    upload = available(client, source, False, JOBS_TELL) if source.is_given else nullcontext()
    with upload as dataset_id:
        body = changes | {"version": version, "dataset_id": dataset_id}
        with running(client, f"/models/{model}/revise", body) as job:
            revised = client.get(follow(client, job)["result_url"])
    show_training(client, revised, as_json)


def report(
    model: Model,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The HTML file to write.")
    ] = STANDARD_STREAM,
    version: Version = None,
) -> None:
    """Write a version's report for a governance committee, as one HTML file."""
    client = Client.from_environment()
    found = client.get(f"/models/{model}", version=version)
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
    if changes := {part: text for part, text in asdict(statement).items() if text is not None}:
        stated = client.call("PUT", path, stated | changes)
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
