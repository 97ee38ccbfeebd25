"""A job on a user's file. It leaves no rows on the service that nobody asked to keep."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from refclass.app.cli.client import Client
from refclass.app.cli.failure import Failure, Misuse, NoAnswer, Refusal
from refclass.app.cli.interrupts import postponed
from refclass.app.cli.terminal import Json, note, warn, warn_of
from refclass.app.cli.uploads import FORMATS, Reading, upload

JOBS_TELL = ("ragged_row", "not_a_number")  # a job that these affect says so itself


@dataclass(frozen=True)
class Source(Reading):
    file: Annotated[Path | None, typer.Argument(metavar="FILE", help=FORMATS)] = None
    dataset: Annotated[
        str | None, typer.Option(metavar="ID", help="In place of FILE: one that is uploaded.")
    ] = None

    def __post_init__(self) -> None:
        if (self.file is None) == (self.dataset is None):
            raise Misuse("Give either FILE or --dataset.")
        if self.dataset is not None and self.fields():
            flag = next(iter(self.fields())).replace("_", "-")
            raise Misuse(f"--{flag} is for a FILE: a dataset has been read already.")


@contextmanager
def submitted(
    client: Client, source: Source, route: str, order: Json, keep: bool, **reading: object
) -> Iterator[Json]:
    """Give the accepted job. If the block fails or is interrupted, cancel it and delete the upload.

    keep: whether the upload stays after a success.
    """
    uploaded = job = None
    try:
        with postponed() as stop_if_asked:
            if source.file is not None:
                dataset = upload(client, source.file, source.fields() | reading, stop_if_asked)
                uploaded = dataset["id"]
                warn_of(found for found in dataset["warnings"] if found["code"] not in JOBS_TELL)
            stop_if_asked()
            body = order | {"dataset_id": uploaded or source.dataset}
            job = client.call("POST", route, body, key=uuid.uuid4().hex)
        yield job
    except NoAnswer as failure:
        if job:
            raise NoAnswer(f"{failure} Then: refclass jobs wait {job['id']}") from None
        if uploaded:
            raise NoAnswer(f"{failure} Your file is kept there as dataset {uploaded}.") from None
        raise
    except BaseException:
        _withdraw(client, job, uploaded)
        raise
    if not keep:
        _withdraw(client, None, uploaded)


def _withdraw(client: Client, job: Json | None, dataset_id: str | None) -> None:
    cancelled = False
    try:
        if job:
            with suppress(Refusal):  # it has ended
                if client.get(f"/jobs/{job['id']}")["status"] != "cancelled":
                    cancelled = bool(client.call("DELETE", f"/jobs/{job['id']}"))
        if dataset_id:
            client.call("DELETE", f"/datasets/{dataset_id}")
    except Failure as failure:
        left = f"Dataset {dataset_id}" if dataset_id else "The job"
        warn(f"{left} may be left on the service. {failure}")
    if job and cancelled:
        note(f"Job {job['id']} was cancelled.")
