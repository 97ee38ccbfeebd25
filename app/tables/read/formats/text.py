"""From a text file's bytes to its lines."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TextIO

import chardet
import numpy as np

from refclass.app.schemas.limits import MAX_ROW_CHARACTERS, check_limit
from refclass.core.notices import InputError, Notice, option, say

# Left free, detection takes a few accents for any of a dozen code pages.
_DETECTED = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
# Python's own codecs, some of which decode to halves of characters.
_NOT_FOR_FILES = {"unicode-escape", "raw-unicode-escape", "utf-7", "idna", "punycode"}
_PIECE = 2**17  # characters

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
        content = path.read_bytes()  # whole, since the first accent may be on the last line
        found = chardet.detect(content, include_encodings=_DETECTED, max_bytes=len(content) + 1)
        if (given := found["encoding"]) is None:
            message: str = say(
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


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    """Open the file so that every line ends in a line feed, and refuse what will not decode."""
    try:
        with path.open(encoding=encoding) as file:
            yield file
    except UnicodeError:
        text = "The file is not {tried} text throughout, or was cut short. Give its {encoding}."
        message = say(text, tried=encoding, encoding=option("encoding"))
        raise InputError("wrong_encoding", message, "encoding") from None


def count_lines(file: TextIO) -> int:
    """Return how many lines the file has, in a small part of the time that parsing them takes."""
    ends, last = 0, "\n"
    for text in iter(partial(file.read, _PIECE), ""):
        ends, last = ends + count_ends(text.encode()), text[-1]
    return ends + (last != "\n")


def count_ends(content: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord("\n")))


def next_lines(file: TextIO, characters: int = 0) -> str:
    """Return so many characters and the rest of their line, without the marks of joined files."""
    start, rest = file.read(characters), file.readline(MAX_ROW_CHARACTERS + 1)
    check_limit(len(rest), MAX_ROW_CHARACTERS, "characters in one row")
    return (start + rest).replace("\ufeff", "")


def from_start(file: TextIO) -> Iterator[str]:
    file.seek(0)
    return iter(partial(next_lines, file), "")
