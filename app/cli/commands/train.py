"""`refclass train` and `robust-train`. An option that is left out is the service's to set."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from refclass.app.cli.client import Client, segment
from refclass.app.cli.options import AsJson, read_object, with_groups
from refclass.app.cli.progress import follow
from refclass.app.cli.results import show_training
from refclass.app.cli.submission import Source, submitted
from refclass.app.cli.terminal import Json, note, print_json, say


def _column(text: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar="COLUMN", help=text, rich_help_panel="Columns")


def _learner(text: str) -> Any:
    return typer.Option(help=text, rich_help_panel="The learner")


def _paper(text: str, *flags: str) -> Any:
    return typer.Option(*flags, help=text, rich_help_panel="For --method paper")


@dataclass(frozen=True)
class Training:
    name: Annotated[str, typer.Option(callback=segment, help="The model to add a version to.")]
    target: Annotated[str, typer.Option(metavar="COLUMN", help="The outcome. It has two values.")]
    positive_label: Annotated[str, typer.Option(help="The outcome whose risk is predicted.")]
    promote: Annotated[bool, typer.Option("--promote", help="Make the version live.")] = False
    features: Annotated[
        list[str] | None, _column("Learn from these alone. Repeat it for each.", "--feature")
    ] = None
    exclude: Annotated[list[str] | None, _column("Do not learn from this. May be repeated.")] = None
    id_column: Annotated[str | None, _column("Names each row in reports.")] = None
    group_column: Annotated[str | None, _column("Rows that share it are never split.")] = None
    report_by: Annotated[str | None, _column("Report the screened weight by this.")] = None
    columns: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="JSON: each column's type, label, unit, min, max, required, missing_values.",
            rich_help_panel="Columns",
        ),
    ] = None
    decision_threshold: Annotated[
        float | None, _learner("The risk from which it predicts the positive label: 0.5.")
    ] = None
    max_noise_rate: Annotated[
        float | None, _learner("Screen the rows, of which this share may be poisoned.")
    ] = None
    method: Annotated[
        Literal["tuned", "paper"] | None, _learner("paper is as published, for comparison.")
    ] = None
    seed: Annotated[int | None, _learner("Of the samples and the folds.")] = None


@dataclass(frozen=True)
class Personalized(Training):
    min_sensitivity: Annotated[
        float | None, _learner("Find the threshold that catches this share of positives.")
    ] = None
    sparsity: Annotated[int | None, _learner("A rule's variables: 1, 2 or 3.")] = None
    class_terms: Annotated[int | None, _learner("The most variables of a reference class.")] = None
    list_rows: Annotated[int | None, _paper("The rows that the list is drawn through.")] = None
    steps: Annotated[int | None, _paper("The descent's steps.")] = None
    step_size: Annotated[float | None, _paper("Their size.")] = None


@dataclass(frozen=True)
class Robust(Training):
    margin: Annotated[float | None, _paper("The margin, gamma.")] = None
    radius: Annotated[float | None, _paper("The bound on the clusters' means, r.")] = None
    failure_probability: Annotated[float | None, _paper("The paper's delta.")] = None
    standardize: Annotated[bool, _paper("Scale the columns first.")] = True


Wait = Annotated[bool, typer.Option(help="With --no-wait, print the job's id and leave it to run.")]


@with_groups
def train(source: Source, order: Personalized, wait: Wait = True, as_json: AsJson = False) -> None:
    """Train a model that gives each patient a short rule and a reference class."""
    _train("/train", source, order, wait, as_json)


@with_groups
def robust_train(source: Source, order: Robust, wait: Wait = True, as_json: AsJson = False) -> None:
    """Learn one rule from a table that may be partly poisoned, and weigh every row."""
    _train("/robust-train", source, order, wait, as_json)


def _train(route: str, source: Source, order: Training, wait: bool, as_json: bool) -> None:
    body: Json = asdict(order) | {"columns": order.columns and read_object(order.columns)}
    client = Client.from_environment()
    with submitted(client, source, route, body, keep=True) as job:
        model = client.get(follow(client, job)["result_url"]) if wait else None
    if model:
        show_training(model, as_json)
    elif as_json:
        print_json(job)
    else:
        say(job["id"])
        note(f"Queued. To follow it: refclass jobs wait {job['id']}")
