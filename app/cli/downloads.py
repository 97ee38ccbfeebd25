"""The service's CSV files: saved whole or not at all, and read back."""

import csv
import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from refclass.app.cli.failure import Failure
from refclass.app.cli.options import STANDARD_STREAM


@contextmanager
def destination(path: Path) -> Iterator[IO[bytes]]:
    """Give a file that becomes `path` if the block succeeds. A bad path fails before the block."""
    if path == STANDARD_STREAM:
        if sys.stdout.isatty():
            raise Failure("Name the file to write with -o, or redirect the output.")
        with tempfile.TemporaryFile() as file:
            yield file
            file.seek(0)
            shutil.copyfileobj(file, sys.stdout.buffer)
            sys.stdout.buffer.flush()
        return
    if path.exists() and not path.is_file():
        raise Failure(f"Cannot write {path}: it is a folder or a device. Name a file.")
    target = path.resolve()
    draft = target.with_name(f".refclass-{uuid.uuid4().hex}")
    try:
        draft.touch()
    except OSError as error:
        raise Failure(f"Cannot write {path}: {error.strerror}.") from None
    try:
        with suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        with draft.open("w+b") as opened:
            yield opened
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def rows_of(file: IO[bytes]) -> Iterator[dict[str, str]]:
    csv.field_size_limit(2**31 - 1)  # a robust model's rule has a term for every column
    file.seek(0)
    return csv.DictReader(line.decode("utf-8-sig") for line in file)
