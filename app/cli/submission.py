"""A job on a user's file. It leaves no rows on the service that nobody asked to keep."""

import os
import shutil
import sys
import tempfile
import uuid
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Annotated, ClassVar

import typer

from refclass.app.cli.client import Client, NoAnswer, Refusal
from refclass.app.cli.options import STANDARD_STREAM, Chosen, Fields
from refclass.app.cli.progress import bar, postponed
from refclass.app.cli.terminal import Failure, Misuse, note, warn, warn_of
from refclass.app.cli.wording import flag
from refclass.core.present.figures import Json

FORMATS = "CSV, TSV, xlsx, Parquet, ARFF, SPSS, Stata or SAS; - is standard input."
Reading = Annotated[Json, Fields("Upload", "file", "keep_ragged")]
JOBS_TELL = ("ragged_row", "not_a_number")  # a job that these affect says so itself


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


class _Watched:
    """A file that says how much of it has been read."""

    def __init__(self, file: IO[bytes], on_read: Callable[[float], None]) -> None:
        self._file, self._on_read = file, on_read
        self._size = file.seek(0, os.SEEK_END)
        self.seek, self.tell = file.seek, file.tell

    def read(self, size: int) -> bytes:
        block = self._file.read(size)
        if block:
            self._on_read(self.tell() / self._size)
        return block


def upload(
    client: Client,
    path: Path,
    fields: Json,
    stop_if_asked: Callable[[], None],
    route: str = "/datasets",
) -> Json:
    """Return the dataset. stop_if_asked: called only while stopping would leave none behind."""
    with ExitStack() as stack:
        piped = path == STANDARD_STREAM
        file: IO[bytes] = sys.stdin.buffer if piped else stack.enter_context(path.open("rb"))
        if not file.seekable():  # a request states its length first
            pipe, file = file, stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(pipe, file)
        move = stack.enter_context(bar("Uploading"))

        def on_read(share: float) -> None:
            stop_if_asked()
            move("Uploading" if share < 1 else "Reading", share)

        name = os.fsencode(path.name).decode(errors="replace")
        return client.upload(name, _Watched(file, on_read), fields, route)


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
    chosen: Chosen, part: str, source: Source, order: Json, **reading: object
) -> Iterator[Json]:
    """Give a version's job on a table, as `available` and `running` do. No upload stays."""
    client, order = chosen.client, order | {"version": chosen.get()["version"]}
    with (
        available(client, source, False, JOBS_TELL, **reading) as dataset_id,
        running(client, chosen.path(part), order | {"dataset_id": dataset_id}) as job,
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
