"""`refclass jobs`."""

from itertools import islice
from typing import Annotated, Literal

import typer

from refclass.app.cli.client import Client
from refclass.app.cli.downloads import destination
from refclass.app.cli.failure import Failure
from refclass.app.cli.options import (
    STANDARD_STREAM,
    AsJson,
    Id,
    Limit,
    Output,
    leaves_it_to_a_subcommand,
)
from refclass.app.cli.progress import follow
from refclass.app.cli.results import (
    check_output,
    save_scores,
    show_evaluated,
    show_scored,
    show_training,
)
from refclass.app.cli.terminal import Json, conclude, note, print_json, say, table
from refclass.app.cli.wording import in_terminal
from refclass.core.present.figures import local_time, version_name

HEADER = ["id", "kind", "status", "model", "created"]

jobs = typer.Typer(name="jobs")


@jobs.callback(invoke_without_command=True)
def list_jobs(
    context: typer.Context,
    status: Annotated[
        Literal["queued", "running", "succeeded", "failed", "cancelled"] | None,
        typer.Option(help="List only these."),
    ] = None,
    model: Annotated[str | None, typer.Option(help="List only this model's.")] = None,
    kind: Annotated[str | None, typer.Option(help="List only this kind, such as score.")] = None,
    limit: Limit = 20,
    as_json: AsJson = False,
) -> None:
    """List the jobs, newest first; or show, wait for or cancel one."""
    if leaves_it_to_a_subcommand(context):
        return
    listed = Client.from_environment().items("/jobs", status=status, model=model, kind=kind)
    found = list(islice(listed, limit + 1))
    if as_json:
        print_json(found[:limit])
    elif found:
        table(HEADER, map(_row, found[:limit]))
        if kind == "score":
            note("To fetch a scored file: refclass jobs wait ID -o FILE")
    else:
        note(f"There are no {'such ' if status or model or kind else ''}jobs.")
    if len(found) > limit:
        note("There are older jobs. Raise --limit to see them.")


@jobs.command()
def show(job_id: Id, as_json: AsJson = False) -> None:
    """Say how a job stands, and why it waits or failed."""
    job = Client.from_environment().get(f"/jobs/{job_id}")
    if as_json:
        return print_json(job)
    table(HEADER, [_row(job)])
    if cause := in_terminal(job["error"]) if job["error"] else job["waiting_for"]:
        say()
        say(cause, indent=2)


@jobs.command()
def wait(job_id: Id, output: Output = STANDARD_STREAM, as_json: AsJson = False) -> None:
    """Follow a job to its end, and give its result. Ctrl-C leaves it running."""
    client = Client.from_environment()
    job = client.get(f"/jobs/{job_id}")
    if job["kind"] == "score":
        check_output(output, as_json)
        with destination(output) as file:
            summary = save_scores(client, follow(client, job), file)
        return show_scored(summary, output, as_json)
    if output != STANDARD_STREAM:
        raise Failure(f"Only a scoring job writes a file, and this is {job['kind']}. Leave out -o.")
    result = client.get(follow(client, job)["result_url"])
    if job["kind"] == "evaluate":
        show_evaluated(client, job, result, as_json)
    else:
        show_training(client, result, as_json)


@jobs.command()
def cancel(job_id: Id, as_json: AsJson = False) -> None:
    """Stop a job that is queued or running."""
    job = Client.from_environment().call("DELETE", f"/jobs/{job_id}")
    conclude(job, as_json, f"Job {job_id} is cancelled.")


def _row(job: Json) -> list[str]:
    status = f"running, {job['progress']:.0%}" if job["status"] == "running" else job["status"]
    return [
        job["id"],
        job["kind"],
        status,
        version_name(job["model"]),
        local_time(job["created_at"]),
    ]
