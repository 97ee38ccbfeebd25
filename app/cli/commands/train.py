"""`refclass train`, `robust-train` and `revise`: adding a version."""

from dataclasses import dataclass
from typing import Annotated

import typer

from refclass.app.cli.client import READING_TIMEOUT, Client, segment
from refclass.app.cli.columns import Declarations, Mappings
from refclass.app.cli.options import SCHEMAS, AsJson, Chosen, Fields
from refclass.app.cli.results import result_of
from refclass.app.cli.submission import (
    JOBS_TELL,
    OptionalSource,
    Source,
    available,
    running,
    submitted,
)
from refclass.app.cli.terminal import Failure, Result, note, warn_of
from refclass.core.present.blocks import Caution, said
from refclass.core.present.figures import Json

LEAKING = "The table gives the outcome away. Use --exclude or --known-in-advance."
# Training repeats these, unless a declaration has dealt with them.
TRAINING_TELLS = (*JOBS_TELL, "levels_merged", "maybe_missing_code", "read_as_bound")
ELSEWHERE = ("name", "dataset_id", "columns")
Personalized = Annotated[Json, Fields("TrainRequest", *ELSEWHERE)]
Robust = Annotated[Json, Fields("RobustTrainRequest", *ELSEWHERE)]
Revision = Annotated[Json, Fields("ReviseRequest", "dataset_id", "version", "columns")]


@dataclass(frozen=True)
class Training:
    client: Client
    source: Source
    declared: Declarations
    name: Annotated[str, typer.Option(callback=segment, help="The model to add a version to.")]
    check: Annotated[
        bool, typer.Option("--check", help="Only look for a leak and the like. Fail at a leak.")
    ] = False
    wait: Annotated[
        bool, typer.Option(help="With --no-wait, print the job's id and leave it to run.")
    ] = True
    as_json: AsJson = False


def train(training: Training, order: Personalized) -> Result:
    """Train a model that gives each patient a short rule and a reference class."""
    return _train("/train", order, training)


def robust_train(training: Training, order: Robust) -> Result:
    """Learn one rule from a table that may be partly poisoned, and weigh every row."""
    return _train("/robust-train", order, training)


def revise(chosen: Chosen, source: OptionalSource, order: Revision, local: Mappings) -> Result:
    """Add a version without training: another threshold or horizon, or recalibrated on FILE."""
    with submitted(chosen, "/revise", source, order | {"columns": local.merged()}) as job:
        return result_of(chosen.client, job)


def _train(route: str, order: Json, training: Training) -> Result:
    client, source = training.client, training.source
    body = order | {"name": training.name, "columns": training.declared.merged()}
    with available(client, source, keep=not training.check, told=TRAINING_TELLS) as dataset_id:
        if training.check:
            return _verdict(_check(client, dataset_id, body), training.as_json)
        if not training.wait and (leaks := _leaks(_check(client, dataset_id, body))):
            warn_of(leaks)  # Nobody would be there to see the job fail.
            raise Failure(LEAKING)
        with running(client, route, body | {"dataset_id": dataset_id}) as job:
            if training.wait:
                return result_of(client, job)
    note(f"Queued. To follow it: refclass jobs wait {job['id']}")
    return Result(job, job["id"])


def _check(client: Client, dataset_id: str | None, body: Json) -> Json:
    selection = {name: body.get(name) for name in SCHEMAS["CheckRequest"]["properties"]}
    path = f"/datasets/{segment(str(dataset_id))}/check"
    return client.call("POST", path, selection, timeout=READING_TIMEOUT)


def _leaks(checked: Json) -> list[Json]:
    return [warning for warning in checked["warnings"] if warning["code"] == "outcome_leak"]


def _verdict(checked: Json, as_json: bool) -> Result:
    result = Result(checked, [Caution(said(warning)) for warning in checked["warnings"]])
    if _leaks(checked):
        result.print(as_json)
        raise Failure(LEAKING)
    note("No leak was found. Only you know whether each column is known at the time of prediction.")
    return result
