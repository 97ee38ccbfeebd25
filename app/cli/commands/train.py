"""`refclass train` and `robust-train`."""

from dataclasses import dataclass
from typing import Annotated

import typer

from refclass.app.cli.client import READING_TIMEOUT, Client, segment
from refclass.app.cli.columns import Declarations
from refclass.app.cli.failure import Failure
from refclass.app.cli.fields import SCHEMAS, Fields, with_groups
from refclass.app.cli.options import AsJson
from refclass.app.cli.progress import follow
from refclass.app.cli.results import show_training
from refclass.app.cli.submission import TRAINING_TELLS, Source, available, running
from refclass.app.cli.terminal import Json, note, print_json, say, say_warning, warn_of
from refclass.app.cli.wording import in_terminal

LEAKING = "The table gives the outcome away. Use --exclude or --known-in-advance."
ELSEWHERE = ("name", "dataset_id", "columns")
Personalized = Annotated[Json, Fields("TrainRequest", *ELSEWHERE)]
Robust = Annotated[Json, Fields("RobustTrainRequest", *ELSEWHERE)]


@dataclass(frozen=True)
class Training:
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


@with_groups
def train(training: Training, order: Personalized) -> None:
    """Train a model that gives each patient a short rule and a reference class."""
    _train("/train", order, training)


@with_groups
def robust_train(training: Training, order: Robust) -> None:
    """Learn one rule from a table that may be partly poisoned, and weigh every row."""
    _train("/robust-train", order, training)


def _train(route: str, order: Json, training: Training) -> None:
    client, source = Client.from_environment(), training.source
    body = order | {"name": training.name, "columns": training.declared.merged()}
    if training.check:
        with available(client, source, keep=False, told=TRAINING_TELLS) as dataset_id:
            checked = _check(client, dataset_id, body)
        return _show_check(checked, training.as_json)
    with available(client, source, keep=True, told=TRAINING_TELLS) as dataset_id:
        if not training.wait and (leaks := _leaks(_check(client, dataset_id, body))):
            warn_of(leaks)  # Nobody would be there to see the job fail.
            raise Failure(LEAKING)
        with running(client, route, body | {"dataset_id": dataset_id}) as job:
            model = client.get(follow(client, job)["result_url"]) if training.wait else None
    if model:
        show_training(client, model, training.as_json)
    elif training.as_json:
        print_json(job)
    else:
        say(job["id"])
        note(f"Queued. To follow it: refclass jobs wait {job['id']}")


def _check(client: Client, dataset_id: str | None, body: Json) -> Json:
    selection = {name: body.get(name) for name in SCHEMAS["CheckRequest"]["properties"]}
    path = f"/datasets/{segment(str(dataset_id))}/check"
    return client.call("POST", path, selection, timeout=READING_TIMEOUT)


def _leaks(checked: Json) -> list[Json]:
    return [warning for warning in checked["warnings"] if warning["code"] == "outcome_leak"]


def _show_check(checked: Json, as_json: bool) -> None:
    if as_json:
        print_json(checked)
    else:
        for warning in checked["warnings"]:
            say_warning(in_terminal(warning))
    if _leaks(checked):
        raise Failure(LEAKING)
    note("No leak was found. Only you know whether each column is known at the time of prediction.")
