"""`refclass predict` and `score`: putting a model to use."""

from pathlib import Path
from typing import Annotated

import typer

from refclass.app.cli import options
from refclass.app.cli.options import STANDARD_STREAM, Chosen, Fields, each_once, read_object
from refclass.app.cli.results import destination, scored
from refclass.app.cli.submission import Source, submitted
from refclass.app.cli.terminal import Failure, Misuse, Result
from refclass.core.present.answer import answer_blocks
from refclass.core.present.blocks import Block
from refclass.core.present.figures import Json, version_name


def predict(
    chosen: Chosen,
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
) -> Result:
    """Explain one patient's prediction."""
    if not values and not patient:
        raise Misuse("Give the patient, as COLUMN=VALUE or with --patient FILE.")
    known = (read_object(patient) if patient else {}) | _typed(values or [])
    question = {"model": chosen.model, "version": chosen.version, "reference": reference}
    answer = chosen.client.call("POST", "/predict", question | {"patient": known})
    return Result(answer, answered(answer))


def score(
    chosen: Chosen,
    source: Source,
    order: Annotated[Json, Fields("ScoreRequest", "dataset_id", "version")],
    output: options.Output = STANDARD_STREAM,
    as_json: options.AsJson = False,
) -> Result:
    """Answer every row of a file. A bad row is reported, and does not fail the rest."""
    if source.file and output.exists() and source.file.exists() and output.samefile(source.file):
        raise Failure(f"The scores would replace the patients in {output}. Choose another -o.")
    with (
        destination(output, as_json) as file,
        submitted(chosen, "/score", source, order, keep_ragged=True) as job,
    ):
        return scored(chosen.client, job, file, output)


def answered(answer: Json) -> list[Block | str]:
    return [*answer_blocks(answer), "", f"Answered by {version_name(answer['model'])}."]


def _typed(values: list[str]) -> Json:
    """Values stay text, so that the service reads them as it read the training file."""
    pairs = [value.partition("=") for value in values]
    for position, (name, sign, _) in enumerate(pairs, start=1):
        if not (name and sign):
            raise Misuse(f"Value {position} is not COLUMN=VALUE. Quote a pair that has spaces.")
    return each_once((name.strip(), value) for name, _, value in pairs)
