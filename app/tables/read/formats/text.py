"""From a text file's bytes to its lines."""

import codecs
import io
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TextIO

import chardet

from refclass.app.schemas.limits import MAX_ROW_CHARACTERS, check_limit
from refclass.core.notices import (
    InputError,
    Notice,
    option,
    say,
)

# Left free, detection takes a few accents for any of a dozen code pages.
_DETECTED = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
# Python's own codecs, some of which decode to halves of characters.
_NOT_FOR_FILES = {"unicode-escape", "raw-unicode-escape", "utf-7", "idna", "punycode"}
_PIECE = 2**17  # characters
# The byte order mark, and what `splitlines` alone takes for the end of a line.
_RARE_MARKS = "\ufeff\v\f\x1c\x1d\x1e\x85\u2028\u2029"

ASSUMED_ENCODING = Notice(
    "encoding_assumed",
    say(
        "The file is not UTF-8 throughout, and was read as Windows-1252. If its accents look "
        "wrong, upload it with {encoding}, or export it as UTF-8.",
        encoding=option("encoding"),
    ),
)


def choose_encoding(path: Path, given: str | None) -> str:
    """Return the standard name of the encoding that was given, or else of the file's own."""
    if given is None:
        content = _telling_bytes(path)
        found = chardet.detect(content, include_encodings=_DETECTED, max_bytes=len(content) + 1)
        if (given := found["encoding"]) is None:
            message = say(
                "The file is not text in UTF-8, UTF-16 or Windows-1252, nor xlsx or Parquet. "
                "Export it as one of these, or upload it with {encoding}.",
                encoding=option("encoding"),
            )
            raise InputError("unreadable_file", message, "file")
    try:
        name = codecs.lookup(given).name
        "a".encode(name)  # This refuses codecs that are not for text, such as base64.
    except (LookupError, ValueError):
        name = None
    if name is None or name in _NOT_FOR_FILES:
        message = "This encoding is not known. Give one such as utf-8, utf-16 or cp1252."
        raise InputError("invalid_option", message, "encoding")
    return name


def _telling_bytes(path: Path) -> bytes:
    """Return the whole file, as its first accent may be on the last line, or its start if none."""
    with path.open("rb") as file:
        plain = all(piece.isascii() for piece in iter(partial(file.read, _PIECE), b""))
        file.seek(0)
        return file.read(_PIECE if plain else -1)


def count_lines(path: Path, encoding: str) -> int:
    """Return how many lines the file has, in a small part of the time that parsing them takes."""
    ends, last = 0, "\n"
    with _opened(path, encoding, newline=None) as file:
        for text in iter(partial(file.read, _PIECE), ""):
            ends, last = ends + text.count("\n"), text[-1]
    return ends + (last != "\n")


def read_lines(path: Path, encoding: str) -> Generator[str, None, None]:
    """Yield the file's lines with their ends, and without a byte order mark."""
    with _opened(path, encoding, newline="") as file:
        while text := file.read(_PIECE) + file.readline(MAX_ROW_CHARACTERS + 1):
            if any(mark in text for mark in _RARE_MARKS):
                lines = [line.removeprefix("\ufeff") for line in io.StringIO(text, newline="")]
            else:
                lines = text.splitlines(keepends=True)
            check_limit(max(map(len, lines)), MAX_ROW_CHARACTERS, "characters in one row")
            yield from lines


@contextmanager
def _opened(path: Path, encoding: str, newline: str | None) -> Iterator[TextIO]:
    try:
        with path.open(encoding=encoding, newline=newline) as file:
            yield file
    except UnicodeError:
        text = "The file is not {tried} text throughout, or was cut short. Give its {encoding}."
        message = say(text, tried=encoding, encoding=option("encoding"))
        raise InputError("wrong_encoding", message, "encoding") from None
