"""A job on a user's file. It leaves no rows on the service that nobody asked to keep."""

import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar

import typer

from refclass.app.cli.client import Client
from refclass.app.cli.failure import Failure, Misuse, NoAnswer, Refusal
from refclass.app.cli.interrupts import postponed
from refclass.app.cli.terminal import Json, note, warn, warn_of
from refclass.app.cli.uploads import FORMATS, Reading, upload
from refclass.app.cli.wording import flag

JOBS_TELL = ("ragged_row", "not_a_number")  # a job that these affect says so itself
# Training repeats these, unless a declaration has dealt with them.
TRAINING_TELLS = (*JOBS_TELL, "levels_merged", "maybe_missing_code", "read_as_bound")


class _Unfollowed(NoAnswer):
    """The service went away with a job, which still needs its dataset."""


@dataclass(frozen=True)
class Source:
    TABLES: ClassVar[tuple[int, ...]] = (1,)
    """How many may be given."""

    reading: Reading
    file: Annotated[Path | None, typer.Argument(metavar="FILE", help=FORMATS)] = None
    dataset: Annotated[
        str | None, typer.Option(metavar="ID", help="In place of FILE: one that is uploaded.")
    ] = None

    def __post_init__(self) -> None:
        if self.file is None and self.reading:
            named = flag(next(iter(self.reading)))
            raise Misuse(f"{named} is for a FILE: a dataset has been read already.")
        if sum(one is not None for one in (self.file, self.dataset)) not in self.TABLES:
            raise Misuse("Give either FILE or --dataset.")


class OptionalSource(Source):
    TABLES = (0, 1)


@contextmanager
def available(
    client: Client, source: Source, keep: bool, told: Collection[str], **reading: object
) -> Iterator[str | None]:
    """Give the table's dataset id. If the block fails or is interrupted, delete the upload.

    keep: whether the upload stays after a success. told: the file's warnings to leave out.
    """
    if source.file is None:
        yield source.dataset
        return
    uploaded = None
    try:
        with postponed() as stop_if_asked:
            dataset = upload(client, source.file, source.reading | reading, stop_if_asked)
            uploaded = dataset["id"]
            warn_of(found for found in dataset["warnings"] if found["code"] not in told)
        yield uploaded
    except _Unfollowed:
        raise
    except NoAnswer as failure:
        if uploaded:
            raise NoAnswer(f"{failure} Your file is kept there as dataset {uploaded}.") from None
        raise
    except BaseException:
        if uploaded:
            _delete(client, uploaded)
        raise
    if not keep:
        _delete(client, uploaded)


@contextmanager
def running(client: Client, route: str, body: Json) -> Iterator[Json]:
    """Give the accepted job. If the block fails or is interrupted, cancel it."""
    job = None
    try:
        with postponed():
            job = client.call("POST", route, body, {"Idempotency-Key": uuid.uuid4().hex})
        yield job
    except NoAnswer as failure:
        if job:
            raise _Unfollowed(f"{failure} Then: refclass jobs wait {job['id']}") from None
        raise
    except BaseException:
        if job:
            _cancel(client, job["id"])
        raise


@contextmanager
def submitted(
    client: Client, source: Source, route: str, order: Json, **reading: object
) -> Iterator[Json]:
    """Give the accepted job on a table, as `available` and `running` do. No upload stays."""
    with (
        available(client, source, False, JOBS_TELL, **reading) as dataset_id,
        running(client, route, order | {"dataset_id": dataset_id}) as job,
    ):
        yield job


def _cancel(client: Client, job_id: str) -> None:
    try:
        if client.get(f"/jobs/{job_id}")["status"] == "cancelled":
            return
        client.call("DELETE", f"/jobs/{job_id}")
    except Refusal:  # it has ended
        return
    except Failure as failure:
        return warn(f"Job {job_id} may be left on the service. {failure}")
    with suppress(OSError):  # the terminal may be gone, and the upload is still to be deleted
        note(f"Job {job_id} was cancelled.")


def _delete(client: Client, dataset_id: str) -> None:
    try:
        client.call("DELETE", f"/datasets/{dataset_id}")
    except Failure as failure:
        warn(f"Dataset {dataset_id} may be left on the service. {failure}")
