"""Weka's ARFF files."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import arff

from refclass.app.schemas.limits import check_shape
from refclass.app.schemas.reading import ReadOptions
from refclass.app.tables.read.header import Layout, Row
from refclass.app.tables.read.headings import Heading
from refclass.app.tables.read.source import Source, blocks_of_rows
from refclass.core.notices import InputError

_ATTRIBUTE = re.compile(r"""\s*@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(.*)""", re.IGNORECASE)
_PLAIN_TYPES = ("numeric", "real", "integer", "date")
# The library's own messages quote the row.
_FAULTS = {
    arff.BadDataFormat: ("ragged_row", "does not have one value for each attribute"),
    arff.BadNominalValue: ("unreadable_file", "has a value that its attribute does not list"),
    arff.BadAttributeName: ("unreadable_file", "repeats the name of an attribute"),
}


def is_arff(lines: Iterator[str]) -> bool:
    said = (text for line in lines if (text := line.strip()) and not text.startswith("%"))
    return next(said, "").lower().startswith("@relation")


def open_arff(lines: Iterator[str], options: ReadOptions) -> Source:
    """Open an ARFF file, dense or sparse."""
    feed = _Feed(lines)
    with feed.refusing_faults():
        table = arff.load(feed, return_type=arff.DENSE_GEN)
    names = [name for name, _ in table["attributes"]]
    headings = [Heading(name, nominal=isinstance(kind, list)) for name, kind in table["attributes"]]

    def rows() -> Iterator[Row]:
        with feed.refusing_faults():
            for values in table["data"]:
                yield Row(feed.line, ["" if value is None else value for value in values])

    blocks = blocks_of_rows(rows(), Layout(0, names), options.keep_ragged)
    return Source("arff", options, headings, blocks)


class _Feed:
    """The lines as the library gets them, counted.

    Numbers and dates are declared to it as strings, to be read by the same rules as in any other
    file. It would refuse dates, and cut the fraction off an `integer`.
    """

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines = lines
        self.line = 0

    def __iter__(self) -> Iterator[str]:
        attributes = 0
        for text in self._lines:
            self.line += 1
            if attribute := _ATTRIBUTE.match(text):
                attributes += 1
                check_shape(0, attributes)
                name, kind = attribute.groups()
                kind = "string" if kind.lower().startswith(_PLAIN_TYPES) else kind
                text = f"@attribute {name} {kind}"
            elif text.lstrip().lower().startswith("@relation"):
                text = "@relation table"  # The name is not used, and is often not quoted.
            yield text

    @contextmanager
    def refusing_faults(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (arff.ArffException, ValueError, IndexError, TypeError) as error:
            code, fault = _FAULTS.get(type(error), ("unreadable_file", "is not valid ARFF"))
            raise InputError(code, f"Line {self.line} {fault}. Correct it.", "file") from None
