"""`refclass demo`: the whole product on a public table, with nothing to set up."""

import io
import json
import shlex
import socket
from contextlib import suppress
from typing import Annotated
from urllib.request import getproxies

import typer

from refclass.app.cli.client import DEFAULT_PORT, Client
from refclass.app.cli.commands.predict import answered
from refclass.app.cli.demo_service import HOST, started
from refclass.app.cli.progress import follow
from refclass.app.cli.terminal import Failure, note, show
from refclass.core.present.blocks import Block, Heading
from refclass.core.present.figures import Json, interval

MODEL, TARGET, POSITIVE_LABEL = "breast-cancer", "diagnosis", "malignant"
HELD_OUT_ROW = 10  # a tumour of middling size, where the table's first is an extreme one


def demo(
    port: Annotated[
        int | None,
        typer.Option(
            min=0, max=65535, help=f"Without it, {DEFAULT_PORT} if that is free. 0 takes any."
        ),
    ] = None,
) -> None:
    """Start a throwaway service, train on a public table, and explain one patient."""
    note("Starting a service with a temporary data folder.")
    with started(choose_port(port, DEFAULT_PORT)) as service:
        table, patient, outcome = _example()
        client = Client(service.url())
        error = interval(_train(client, table, patient)["performance"]["error"])
        question = {"model": MODEL, "patient": patient}
        tour: list[Block | str] = [
            f"Trained {MODEL}. Its error out of fold is {error}.",
            Heading(f"A patient who was held out of training, and whose tumour was {outcome}"),
            *answered(client.call("POST", "/predict", question)),
            Heading("Ask it yourself"),
            _curl(client.url, question),
            "",
            f"The page:          {client.url}/",
            f"The API:           {client.url}/docs",
            f"The command line:  REFCLASS_URL={client.url} refclass models show {MODEL}",
            Heading("Serving until Ctrl-C. All that you upload or train here is then deleted."),
        ]
        with suppress(KeyboardInterrupt):
            show(tour)
            service.wait()


def choose_port(asked: int | None, usual: int) -> int:
    try:
        with socket.create_server((HOST, usual if asked is None else asked)) as trial:
            return 0 if asked == 0 else int(trial.getsockname()[1])
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        if asked is not None:
            raise Failure(f"Cannot listen on port {asked}: {cause}. Try --port 0.") from None
    note(f"Port {usual} is taken, so the demo uses another.")
    return 0


def _example() -> tuple[bytes, Json, str]:
    """Return the table without one patient, that patient, and their outcome."""
    from sklearn.datasets import load_breast_cancer  # slow, and the service starts meanwhile

    source = load_breast_cancer(as_frame=True)
    measures = source.data.rename(columns=lambda name: name.replace(" ", "_"))
    outcomes = source.target_names[source.target]
    past = measures.assign(**{TARGET: outcomes}).drop(index=HELD_OUT_ROW)
    patient = measures.loc[HELD_OUT_ROW].to_dict()
    return past.to_csv(index=False).encode(), patient, str(outcomes[HELD_OUT_ROW])


def _train(client: Client, table: bytes, patient: Json) -> Json:
    """Return the card."""
    dataset = client.upload(f"{MODEL}.csv", io.BytesIO(table), {})
    note(f"Training on {dataset['rows']} patients of the Wisconsin diagnostic breast cancer table.")
    order: Json = {"name": MODEL, "target": TARGET, "positive_label": POSITIVE_LABEL}
    order["columns"] = {name: {"label": name.replace("_", " ")} for name in patient}
    order["dataset_id"] = dataset["id"]
    job = client.call("POST", "/train", order, {"Idempotency-Key": MODEL})
    card: Json = client.get(follow(client, job)["result_url"])["card"]
    return card


def _curl(url: str, question: Json) -> str:
    direct = ["--noproxy", HOST] if getproxies().keys() & {"http", "all"} else []
    header, body = "Content-Type: application/json", json.dumps(question, separators=(",", ":"))
    return shlex.join(["curl", *direct, f"{url}/predict", "-H", header, "-d", body])
