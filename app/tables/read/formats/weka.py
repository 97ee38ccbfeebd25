"""Weka's ARFF files."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

import arff

from refclass.app.schemas.limits import check_shape
from refclass.app.schemas.reading import ReadOptions
from refclass.app.tables.read.header import Layout, Row
from refclass.app.tables.read.headings import Heading
from refclass.app.tables.read.source import Source, blocks_of_rows, text_of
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
    line = 0

    def fed() -> Iterator[str]:
        """Declare numbers and dates as strings, to be read by the rules of any other file.

        The library would refuse dates, and cut the fraction off an `integer`.
        """
        nonlocal line
        attributes = count(1)
        for text in lines:
            line += 1
            if attribute := _ATTRIBUTE.match(text):
                check_shape(0, next(attributes))
                name, kind = attribute.groups()
                kind = "string" if kind.lower().startswith(_PLAIN_TYPES) else kind
                text = f"@attribute {name} {kind}"
            elif text.lstrip().lower().startswith("@relation"):
                text = "@relation table"  # The name is not used, and is often not quoted.
            yield text

    @contextmanager
    def refusing_faults() -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (arff.ArffException, ValueError, IndexError, TypeError) as error:
            code, fault = _FAULTS.get(type(error), ("unreadable_file", "is not valid ARFF"))
            raise InputError(code, f"Line {line} {fault}. Correct it.", "file") from None

    def rows() -> Iterator[Row]:
        with refusing_faults():
            yield from (Row(line, list(map(text_of, values))) for values in table["data"])

    with refusing_faults():
        table = arff.load(fed(), return_type=arff.DENSE_GEN)
    headings = [Heading(name, nominal=isinstance(kind, list)) for name, kind in table["attributes"]]
    layout = Layout(0, [heading.name for heading in headings])
    return Source("arff", options, headings, blocks_of_rows(rows(), layout, options.keep_ragged))
