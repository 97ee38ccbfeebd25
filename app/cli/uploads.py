"""Sending a file to the service."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Annotated

from refclass.app.cli.client import Client
from refclass.app.cli.fields import Fields
from refclass.app.cli.options import STANDARD_STREAM
from refclass.app.cli.progress import bar
from refclass.app.cli.terminal import Json

FORMATS = "CSV, TSV, xlsx, Parquet, ARFF, SPSS, Stata or SAS; - is standard input."
Reading = Annotated[Json, Fields("Upload", "file", "keep_ragged")]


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
