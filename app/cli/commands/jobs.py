"""`refclass jobs`."""

from itertools import islice
from typing import Annotated, Literal

import typer

from refclass.app.cli.client import Client
from refclass.app.cli.options import STANDARD_STREAM, AsJson, Commands, Id, Limit, Output
from refclass.app.cli.results import destination, result_of, scored
from refclass.app.cli.terminal import Failure, Result, listed, note, table
from refclass.app.cli.wording import in_terminal
from refclass.core.present.blocks import Line
from refclass.core.present.figures import Json, local_time, version_name

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]

jobs = Commands(name="jobs")


@jobs.alone
def list_jobs(
    client: Client,
    status: Annotated[Status | None, typer.Option(help="List only these.")] = None,
    model: Annotated[str | None, typer.Option(help="List only this model's.")] = None,
    kind: Annotated[str | None, typer.Option(help="List only this kind, such as score.")] = None,
    limit: Limit = 20,
) -> Result:
    """List the jobs, newest first; or show, wait for or cancel one."""
    found = list(islice(client.items("/jobs", status=status, model=model, kind=kind), limit + 1))
    if found and kind == "score":
        note("To fetch a scored file: refclass jobs wait ID -o FILE")
    if len(found) > limit:
        note("There are older jobs. Raise --limit to see them.")
    such = "such " if status or model or kind else ""
    return listed(found[:limit], _row, f"There are no {such}jobs.")


@jobs.command()
def show(client: Client, job_id: Id) -> Result:
    """Say how a job stands, and why it waits or failed."""
    job = client.get(f"/jobs/{job_id}")
    cause = in_terminal(job["error"]) if job["error"] else job["waiting_for"]
    return Result(job, [table([_row(job)]), *([Line(cause)] if cause else [])])


@jobs.command()
def wait(
    client: Client, job_id: Id, output: Output = STANDARD_STREAM, as_json: AsJson = False
) -> Result:
    """Follow a job to its end, and give its result. Ctrl-C leaves it running."""
    job = client.get(f"/jobs/{job_id}")
    if job["kind"] == "score":
        with destination(output, as_json) as file:
            return scored(client, job, file, output)
    if output != STANDARD_STREAM:
        raise Failure(f"Only a scoring job writes a file, and this is {job['kind']}. Leave out -o.")
    return result_of(client, job)


@jobs.command()
def cancel(client: Client, job_id: Id) -> Result:
    """Stop a job that is queued or running."""
    return Result(client.call("DELETE", f"/jobs/{job_id}"), f"Job {job_id} is cancelled.")


def _row(job: Json) -> Json:
    is_running = job["status"] == "running"
    return {
        "id": job["id"],
        "kind": job["kind"],
        "status": job["status"] + f", {job['progress']:.0%}" * is_running,
        "model": version_name(job["model"]),
        "created": local_time(job["created_at"]),
    }
