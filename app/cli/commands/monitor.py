"""`refclass monitor` and `refclass outcomes`."""

from enum import StrEnum
from typing import Annotated

import typer

from refclass.app.cli.client import Client
from refclass.app.cli.failure import Failure
from refclass.app.cli.interrupts import postponed
from refclass.app.cli.options import AsJson, Model, Version, with_groups
from refclass.app.cli.submission import Source
from refclass.app.cli.terminal import Json, heading, print_json, say, say_warning, table, warn
from refclass.app.cli.uploads import upload
from refclass.app.cli.wording import for_the_command_line
from refclass.core.present.figures import ABSENT, count, fixed, interval, percent, version_name


class Period(StrEnum):
    DAY, WEEK, MONTH = "day", "week", "month"


def monitor(
    model: Model,
    version: Version = None,
    period: Annotated[
        Period | None, typer.Option(help="Without it, what suits the ledger.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show a live model's alerts, and its volume and performance over time."""
    found = Client.from_environment().get(
        f"/models/{model}/monitor", version=version, period=period and period.value
    )
    if as_json:
        return print_json(found)
    if found["keep_days"] is None:
        say(f"{model} keeps no ledger. To begin one: refclass ledger on {model} --keep-days 365")
    else:
        _show_ledger(found)
    if any(cards := found["cards"].values()):
        say("Clinicians accepted {:,} of its cards, and overrode {:,}.".format(*cards))


@with_groups
def outcomes(
    model: Model,
    source: Source,
    reference_column: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Else 'reference', or training's id column."),
    ] = None,
    label_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Else 'label', or training's target.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Link a file of outcomes to the ledger's answers, by their references."""
    client, uploaded = Client.from_environment(), None
    if client.get(f"/models/{model}/ledger")["keep_days"] is None:
        raise Failure(f"{model} keeps no ledger. Turn it on with `refclass ledger on`.")
    try:
        if source.file is not None:
            with postponed() as stop_if_asked:
                uploaded = upload(client, source.file, source.fields(), stop_if_asked)["id"]
        body = {"reference_column": reference_column, "label_column": label_column}
        body["dataset_id"] = uploaded or source.dataset
        linked = client.call("POST", f"/models/{model}/outcomes", body)
    finally:
        if uploaded:
            _delete(client, uploaded)
    if as_json:
        return print_json(linked)
    say(f"Linked {count(linked['matched'], 'outcome')}.")
    if linked["unmatched"]:
        warn(f"The ledger has no answer for {count(linked['unmatched'], 'reference')}.")
    if linked["blank_rows"]:
        warn(f"Passed over {count(linked['blank_rows'], 'row')} without a reference or a label.")


def _delete(client: Client, dataset_id: str) -> None:
    """The file holds the references as written."""
    try:
        client.call("DELETE", f"/datasets/{dataset_id}")
    except Failure as failure:
        warn(f"Dataset {dataset_id} may be left on the service. {failure}")


def _show_ledger(found: Json) -> None:
    said = f"{count(found['predictions'], 'answer')}, {found['with_outcome']:,} with an outcome"
    say(f"{version_name(found['model'])}: {said}", "bold")
    say(f"Entries are kept for {count(found['keep_days'], 'day')}.")
    heading("Alerts")
    for alert in found["alerts"]:
        say_warning(for_the_command_line(alert["message"]), indent=2)
        if (effect := alert["effect"] or 0) >= 0.01:
            say(f"It moves a patient's risk by about {100 * effect:.0f} in 100.", indent=4)
    if not found["alerts"]:
        say(
            "None found. The monitor looks for a shift, another unit, a new level or more blanks "
            "in each column, and for a change in the positive share, calibration or AUC.",
            indent=2,
        )
    for note in found["notes"]:
        say(note, indent=2)
    heading(f"By {found['period']} (UTC)")
    card = found["card"]
    rows = [_row(period["start"], period) for period in found["periods"]]
    rows += [
        [*_row("all", found)[:-1], ""],
        [
            "card",
            "",
            interval(card["positive_share"]),
            "",
            "",
            "",
            interval(card["auc"], fixed),
            "",
        ],
    ]
    header = ["from", "answers", "positive", "outcomes", "observed", "expected", "AUC", "alerts"]
    table(header, rows, range(1, 7))


def _row(start: str, figures: Json) -> list[str]:
    share, auc = figures["positive_share"], (figures["performance"] or {}).get("auc")
    named = dict.fromkeys(alert["feature"] or alert["code"] for alert in figures["alerts"])
    return [
        start,
        f"{figures['predictions']:,}",
        percent(share["estimate"]) if share else ABSENT,
        f"{figures['with_outcome']:,}",
        interval(figures["observed"]),
        ABSENT if figures["expected"] is None else percent(figures["expected"]),
        interval(auc, fixed),
        ", ".join(named),
    ]
