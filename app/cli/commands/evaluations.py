"""`refclass evaluate` and `refclass evaluations`."""

from typing import Annotated

from refclass.app.cli.client import Client
from refclass.app.cli.columns import Mappings
from refclass.app.cli.options import Chosen, Commands, EveryVersion, Fields, Id, Model, Yes
from refclass.app.cli.results import evaluated, result_of
from refclass.app.cli.submission import Source, submitted
from refclass.app.cli.terminal import Result, confirm, listed
from refclass.core.present.figures import Json, fixed, interval, local_time

evaluations = Commands(
    name="evaluations", no_args_is_help=True, help="List, show or delete a model's evaluations."
)

Order = Annotated[Json, Fields("EvaluateRequest", "dataset_id", "version", "columns", "keep")]


def evaluate(chosen: Chosen, source: Source, order: Order, local: Mappings) -> Result:
    """Measure a model on another file of patients whose outcomes are known.

    The service keeps the figures, for the model's report, and not the file.
    """
    order |= {"columns": local.merged(), "keep": True}
    if "compare_with" in order:
        chosen.client.get(chosen.path(), version=order["compare_with"])
    with submitted(chosen, "/evaluate", source, order) as job:
        return result_of(chosen.client, job)


@evaluations.command("list")
def list_evaluations(client: Client, model: Model, version: EveryVersion = None) -> Result:
    """List a model's evaluations, newest first."""
    found = list(client.items(f"/models/{model}/evaluations", version=version))
    return listed(found, _row, "There are no evaluations. `refclass evaluate` makes one.")


@evaluations.command()
def show(client: Client, job_id: Id) -> Result:
    """Show an evaluation again."""
    evaluation = client.get(f"/jobs/{job_id}/evaluation")
    return evaluated(client, client.get(f"/jobs/{job_id}"), evaluation)


@evaluations.command()
def delete(client: Client, job_id: Id, yes: Yes = False) -> Result:
    """Delete an evaluation, and so take it out of the report."""
    confirm(f"Delete evaluation {job_id}?", yes)
    client.call("DELETE", f"/jobs/{job_id}/evaluation")
    return Result({"job_id": job_id}, f"Deleted evaluation {job_id}.")


def _row(entry: Json) -> Json:
    return {
        "id": entry["job_id"],
        "version": entry["model"]["version"],
        "file": entry["filename"],
        "rows": entry["rows"],
        "AUC": interval(entry["auc"], fixed),
        "warnings": len(entry["warnings"]),
        "made": local_time(entry["created_at"]),
    }
