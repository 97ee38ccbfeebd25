"""`refclass predict` and `score`: putting a model to use."""

from pathlib import Path
from typing import Annotated

import typer

from refclass.app.cli.client import Client
from refclass.app.cli.downloads import destination
from refclass.app.cli.failure import Failure, Misuse
from refclass.app.cli.fields import Fields, with_groups
from refclass.app.cli.options import (
    STANDARD_STREAM,
    AsJson,
    Model,
    Output,
    Version,
    each_once,
    read_object,
)
from refclass.app.cli.progress import follow
from refclass.app.cli.results import check_output, save_scores, show_scored
from refclass.app.cli.submission import Source, submitted
from refclass.app.cli.terminal import Json, print_json, say, show
from refclass.core.present.answer import answer_blocks
from refclass.core.present.figures import version_name


def predict(
    model: Model,
    values: Annotated[
        list[str] | None,
        typer.Argument(metavar="COLUMN=VALUE...", help="What is left out or empty is missing."),
    ] = None,
    patient: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A JSON object of values, which arguments override. - is stdin."
        ),
    ] = None,
    reference: Annotated[
        str | None, typer.Option(help="Your name for the encounter, for the model's ledger.")
    ] = None,
    version: Version = None,
    as_json: AsJson = False,
) -> None:
    """Explain one patient's prediction."""
    if not values and not patient:
        raise Misuse("Give the patient, as COLUMN=VALUE or with --patient FILE.")
    known = (read_object(patient) if patient else {}) | _typed(values or [])
    question = {"model": model, "version": version, "patient": known, "reference": reference}
    answer = Client.from_environment().call("POST", "/predict", question)
    (print_json if as_json else show_answer)(answer)


@with_groups
def score(
    model: Model,
    source: Source,
    order: Annotated[Json, Fields("ScoreRequest", "dataset_id", "version")],
    output: Output = STANDARD_STREAM,
    version: Version = None,
    as_json: AsJson = False,
) -> None:
    """Answer every row of a file. A bad row is reported, and does not fail the rest."""
    check_output(output, as_json)
    if source.file and output.exists() and source.file.exists() and output.samefile(source.file):
        raise Failure(f"The scores would replace the patients in {output}. Choose another -o.")
    client = Client.from_environment()
    order["version"] = client.model(model, version)["version"]
    with (
        destination(output) as file,
        submitted(client, source, f"/models/{model}/score", order, keep_ragged=True) as job,
    ):
        summary = save_scores(client, follow(client, job), file)
    show_scored(summary, output, as_json)


def show_answer(answer: Json) -> None:
    show(answer_blocks(answer))
    say()
    say(f"Answered by {version_name(answer['model'])}.", "dim")


def _typed(values: list[str]) -> Json:
    """Values stay text, so that the service reads them as it read the training file."""
    pairs = [value.partition("=") for value in values]
    for position, (name, sign, _) in enumerate(pairs, start=1):
        if not (name and sign):
            raise Misuse(f"Value {position} is not COLUMN=VALUE. Quote a pair that has spaces.")
    return each_once((name.strip(), value) for name, _, value in pairs)
