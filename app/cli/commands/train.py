"""`refclass train` and `robust-train`. An option that is left out is the service's to set."""

from dataclasses import asdict, dataclass, fields
from typing import Annotated, Any, Literal

import typer

from refclass.app.cli.client import Client, segment
from refclass.app.cli.declarations import Declarations
from refclass.app.cli.failure import Failure
from refclass.app.cli.options import AsJson, Reason, with_groups
from refclass.app.cli.progress import follow
from refclass.app.cli.results import show_training
from refclass.app.cli.submission import TRAINING_TELLS, Source, available, running
from refclass.app.cli.terminal import Json, note, print_json, say, say_warning, warn_of
from refclass.app.cli.wording import in_terminal

LEAKING = "The table gives the outcome away. Use --exclude or --known-in-advance."


def _column(text: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar="COLUMN", help=text, rich_help_panel="Columns")


def _learner(text: str) -> Any:
    return typer.Option(help=text, rich_help_panel="The learner")


def _timed(text: str, *flags: str, metavar: str | None = None) -> Any:
    return typer.Option(*flags, metavar=metavar, help=text, rich_help_panel="Time to an event")


def _study(text: str, metavar: str | None = None) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="For a study")


def _paper(text: str, *flags: str) -> Any:
    return typer.Option(*flags, help=text, rich_help_panel="For --method paper")


@dataclass(frozen=True)
class Table:
    """What both kinds of training take, and a check too."""

    name: Annotated[str, typer.Option(callback=segment, help="The model to add a version to.")]
    target: Annotated[str, typer.Option(metavar="COLUMN", help="The outcome, or the status.")]
    positive_label: Annotated[str, typer.Option(help="The outcome whose risk is predicted.")]
    promote: Annotated[bool, typer.Option("--promote", help="Make the version live.")] = False
    reason: Reason = None
    features: Annotated[
        list[str] | None, _column("Learn from these alone. Repeat it for each.", "--feature")
    ] = None
    exclude: Annotated[list[str] | None, _column("Do not learn from this. May be repeated.")] = None
    id_column: Annotated[str | None, _column("Names each row in reports.")] = None
    group_column: Annotated[str | None, _column("The patient, if no id shows that.")] = None
    report_by: Annotated[str | None, _column("Audit the table by this: a site, or a date.")] = None
    validate_by: Annotated[str | None, _column("Hold out each site, or each later period.")] = None
    time_column: Annotated[
        str | None, _timed("Follow-up, as a number or an end date.", metavar="COLUMN")
    ] = None
    start_column: Annotated[str | None, _timed("When follow-up began.", metavar="COLUMN")] = None
    horizon: Annotated[float | None, _timed("The time by which the risk is given.")] = None
    time_unit: Annotated[
        Literal["days", "months", "years"] | None, _timed("Of the horizon and the follow-up.")
    ] = None
    competing_labels: Annotated[
        list[str] | None,
        _timed("A status that rules the event out. May be repeated.", "--competing-label"),
    ] = None
    existing_score: Annotated[str | None, _study("A score to compare with.", "COLUMN")] = None


@dataclass(frozen=True)
class Training(Table):
    max_columns: Annotated[int | None, _study("Use at most so many columns.")] = None
    chart_lines: Annotated[int | None, _study("The most lines of the points chart: 8.")] = None
    outcome_rate: Annotated[
        float | None, _study("The population's rate, if the table was sampled by outcome.")
    ] = None
    remedy: Annotated[
        bool, _learner("With --no-remedy, accidents are reported but still learnt from.")
    ] = True
    decision_threshold: Annotated[
        float | None, _learner("The risk from which it predicts the positive label: 0.5.")
    ] = None
    max_noise_rate: Annotated[
        float | None,
        _learner("Screen for poisoned rows, of which there is up to this share."),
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
    shortlist: Annotated[int | None, _paper("Keep only this many rules; 0 keeps all.")] = None
    steps: Annotated[int | None, _learner("The descent's steps.")] = None
    step_size: Annotated[float | None, _learner("Their size.")] = None


@dataclass(frozen=True)
class Robust(Training):
    margin: Annotated[float | None, _paper("The margin, gamma.")] = None
    radius: Annotated[float | None, _paper("The bound on the clusters' means, r.")] = None
    failure_probability: Annotated[float | None, _paper("The paper's delta.")] = None
    standardize: Annotated[bool, _paper("Scale the columns first.")] = True


@dataclass(frozen=True)
class Manner:
    check: Annotated[
        bool, typer.Option("--check", help="Only look for a leak and the like. Fail at a leak.")
    ] = False
    wait: Annotated[
        bool, typer.Option(help="With --no-wait, print the job's id and leave it to run.")
    ] = True
    as_json: AsJson = False


@with_groups
def train(source: Source, order: Personalized, declared: Declarations, manner: Manner) -> None:
    """Train a model that gives each patient a short rule and a reference class."""
    _train("/train", source, asdict(order) | {"columns": declared.merged()}, manner)


@with_groups
def robust_train(source: Source, order: Robust, declared: Declarations, manner: Manner) -> None:
    """Learn one rule from a table that may be partly poisoned, and weigh every row."""
    _train("/robust-train", source, asdict(order) | {"columns": declared.merged()}, manner)


def _train(route: str, source: Source, body: Json, manner: Manner) -> None:
    client = Client.from_environment()
    selection = {one.name: body[one.name] for one in fields(Table)} | {"columns": body["columns"]}
    if manner.check:
        with available(client, source, keep=False, told=TRAINING_TELLS) as dataset_id:
            checked = client.check(dataset_id, selection)
        return _show_check(checked, manner.as_json)
    with available(client, source, keep=True, told=TRAINING_TELLS) as dataset_id:
        if not manner.wait and (leaks := _leaks(client.check(dataset_id, selection))):
            warn_of(leaks)  # Nobody would be there to see the job fail.
            raise Failure(LEAKING)
        with running(client, route, body | {"dataset_id": dataset_id}) as job:
            model = client.get(follow(client, job)["result_url"]) if manner.wait else None
    if model:
        show_training(client, model, manner.as_json)
    elif manner.as_json:
        print_json(job)
    else:
        say(job["id"])
        note(f"Queued. To follow it: refclass jobs wait {job['id']}")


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
