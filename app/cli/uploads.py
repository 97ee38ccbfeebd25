"""Sending a file to the service."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Annotated, Any, Literal

import typer

from refclass.app.cli.client import Client
from refclass.app.cli.options import STANDARD_STREAM
from refclass.app.cli.progress import bar
from refclass.app.cli.terminal import Json

FORMATS = "CSV, TSV, xlsx, Parquet, ARFF, SPSS, Stata or SAS; - is standard input."


def _option(text: str) -> Any:
    return typer.Option(help=text, rich_help_panel="For a file that leaves doubt")


@dataclass(frozen=True)
class Reading:
    encoding: Annotated[str | None, _option("Such as utf-8, utf-16 or cp1252.")] = None
    separator: Annotated[str | None, _option("One character, or tab or space.")] = None
    decimal: Annotated[str | None, _option("The decimal mark: . or ,")] = None
    header_row: Annotated[int | None, _option("The line of column names; 0 for none.")] = None
    sheet: Annotated[str | None, _option("A workbook's sheet, by name or number.")] = None
    hidden_rows: Annotated[
        Literal["keep", "skip"] | None, _option("The rows that a sheet's filter hides: keep.")
    ] = None

    def fields(self) -> Json:
        """Return the options that the user gave."""
        given = {name: getattr(self, name) for name in Reading.__dataclass_fields__}
        return {name: value for name, value in given.items() if value is not None}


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
