"""What a job that has succeeded made."""

from pathlib import Path
from typing import IO

from refclass.app.cli.client import Client
from refclass.app.cli.downloads import rows_of
from refclass.app.cli.failure import Failure, Refusal
from refclass.app.cli.options import STANDARD_STREAM
from refclass.app.cli.terminal import Json, note, print_json, say, say_unbroken, show, warn
from refclass.core.present.card import card_blocks
from refclass.core.present.evaluation import evaluation_blocks
from refclass.core.present.figures import count, version_name

MOST_PROBLEMS = 10  # the file's `error` column has them all


def findings_of(client: Client, model: Json) -> Json | None:
    """Return None for a version that was never audited, or a key that may not see findings."""
    try:
        return client.get(f"/models/{model['name']}/findings", version=model["version"])
    except Refusal as refusal:
        if refusal.code not in ("not_audited", "admin_only"):
            raise
        return None


def show_card(client: Client, model: Json) -> None:
    live = "live" if model["version"] == model["live_version"] else "not live"
    say(f"{version_name(model)}: {model['kind']}, {live}", "bold")
    show(card_blocks(model, findings_of(client, model)))


def show_training(client: Client, model: Json, as_json: bool) -> None:
    if as_json:
        return print_json(model)
    show_card(client, model)
    if model["version"] != model["live_version"]:
        say()
        say(f"Version {model['live_version']} still answers. To make this one live:")
        say_unbroken(f"  refclass models promote {model['name']} {model['version']}")


def show_evaluated(client: Client, job: Json, evaluation: Json, as_json: bool) -> None:
    if as_json:
        return print_json({"model": job["model"], "job_id": job["id"], **evaluation})
    say(version_name(job["model"]), "bold")
    show(evaluation_blocks(evaluation, client.model(**job["model"])))


def check_output(output: Path, as_json: bool) -> None:
    if as_json and output == STANDARD_STREAM:
        raise Failure("--json and the CSV file cannot share the output. Name a file with -o.")


def save_scores(client: Client, job: Json, file: IO[bytes]) -> Json:
    """Download a scoring job's file, and return its summary."""
    client.download(job["result_url"], file)
    rows = failed = warned = 0
    problems: list[Json] = []
    for row in rows_of(file):
        rows += 1
        warned += bool(row["warnings"])
        failed += bool(row["error"])
        if row["error"] and len(problems) < MOST_PROBLEMS:
            place = {name: int(row[name]) for name in ("row", "line") if name in row}
            problems.append(place | {"message": row["error"]})
    if failed and failed == rows:
        raise Failure(f"No row could be scored. {problems[0]['message']}")
    counts = {"rows": rows, "scored": rows - failed, "failed": failed, "with_warnings": warned}
    return {"model": job["model"], **counts, "first_errors": problems}


def show_scored(summary: Json, output: Path, as_json: bool) -> None:
    if as_json:
        return print_json(summary)
    for problem in summary["first_errors"]:
        warn(f"Not scored. {problem['message']}")
    where = "" if output == STANDARD_STREAM else f", into {output}"
    said = f"Scored {summary['scored']:,} of {count(summary['rows'], 'row')}"
    note(f"{said} with {version_name(summary['model'])}{where}.")
    if summary["failed"]:
        note(f"The error column gives the cause for the other {summary['failed']:,}.")
    if summary["with_warnings"]:
        note(f"Read the warnings column for {count(summary['with_warnings'], 'row')}.")
