"""`refclass evaluate` and `refclass evaluations`."""

from typing import Annotated

import typer

from refclass.app.cli.client import Client
from refclass.app.cli.columns import Mappings
from refclass.app.cli.fields import Fields, with_groups
from refclass.app.cli.options import AsJson, EveryVersion, Id, Model, Version, Yes
from refclass.app.cli.progress import follow
from refclass.app.cli.results import show_evaluated
from refclass.app.cli.submission import Source, submitted
from refclass.app.cli.terminal import Json, conclude, confirm, note, print_json, table
from refclass.core.present.figures import fixed, interval, local_time

evaluations = typer.Typer(
    name="evaluations", no_args_is_help=True, help="List, show or delete a model's evaluations."
)

Order = Annotated[Json, Fields("EvaluateRequest", "dataset_id", "version", "columns", "keep")]


@with_groups
def evaluate(
    model: Model,
    source: Source,
    order: Order,
    local: Mappings,
    version: Version = None,
    as_json: AsJson = False,
) -> None:
    """Measure a model on another file of patients whose outcomes are known.

    The service keeps the figures, for the model's report, and not the file.
    """
    client = Client.from_environment()
    order |= {"columns": local.merged(), "version": client.model(model, version)["version"]}
    if "compare_with" in order:
        client.model(model, order["compare_with"])
    with submitted(client, source, f"/models/{model}/evaluate", order | {"keep": True}) as job:
        evaluation = client.get(follow(client, job)["result_url"])
    show_evaluated(client, job, evaluation, as_json)


@evaluations.command("list")
def list_evaluations(model: Model, version: EveryVersion = None, as_json: AsJson = False) -> None:
    """List a model's evaluations, newest first."""
    found = list(Client.from_environment().items(f"/models/{model}/evaluations", version=version))
    if as_json:
        print_json(found)
    elif found:
        table(["id", "version", "file", "rows", "AUC", "warnings", "made"], map(_row, found))
    else:
        note("There are no evaluations. `refclass evaluate` makes one.")


@evaluations.command()
def show(job_id: Id, as_json: AsJson = False) -> None:
    """Show an evaluation again."""
    client = Client.from_environment()
    evaluation = client.get(f"/jobs/{job_id}/evaluation")
    show_evaluated(client, client.get(f"/jobs/{job_id}"), evaluation, as_json)


@evaluations.command()
def delete(job_id: Id, yes: Yes = False, as_json: AsJson = False) -> None:
    """Delete an evaluation, and so take it out of the report."""
    confirm(f"Delete evaluation {job_id}?", yes)
    Client.from_environment().call("DELETE", f"/jobs/{job_id}/evaluation")
    conclude({"job_id": job_id}, as_json, f"Deleted evaluation {job_id}.")


def _row(entry: Json) -> list[object]:
    return [
        entry["job_id"],
        entry["model"]["version"],
        entry["filename"] or "",
        f"{entry['rows']:,}",
        interval(entry["auc"], fixed),
        len(entry["warnings"]),
        local_time(entry["created_at"]),
    ]
