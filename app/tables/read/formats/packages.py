"""The files of SPSS, Stata and SAS. They have no lines, so rows are numbered from 1."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyreadstat

from refclass.app.schemas.limits import check_shape
from refclass.app.schemas.reading import ReadOptions
from refclass.app.tables.read.headings import Heading
from refclass.app.tables.read.source import Source, unreadable
from refclass.app.tables.stored import BLOCK_CELLS, Block
from refclass.core.data.cells import spelling
from refclass.core.notices import InputError

Columns = list[Sequence[Any]]


@dataclass(frozen=True)
class Package:
    format: str
    title: str
    start: bytes
    """The pattern of a file's first bytes."""
    read: Callable[..., Any]


_PACKAGES = (
    Package("spss", "an SPSS file", rb"\$FL[23]", pyreadstat.read_sav),
    Package("stata", "a Stata file", rb"<stata_dta>|[h-s][\x01\x02]\x01", pyreadstat.read_dta),
    Package("sas", "a SAS file", rb"\x00{12}\xc2\xea\x81\x60", pyreadstat.read_sas7bdat),
    Package("sas", "a SAS transport file", rb"HEADER RECORD\*{7}LIB", pyreadstat.read_xport),
)


def find_package(start: bytes) -> Package | None:
    return next((package for package in _PACKAGES if re.match(package.start, start)), None)


def open_package(path: Path, package: Package, options: ReadOptions) -> Source:
    """Open a file. The values that it declares missing are blank, and codes give their labels."""

    def read(**part: Any) -> tuple[Columns, Any]:
        try:
            table, about = package.read(
                path, encoding=options.encoding, output_format="dict", **part
            )
        except (
            pyreadstat.ReadstatError,
            pyreadstat.PyreadstatError,
            ValueError,
            OverflowError,
        ) as error:
            raise _refusal(package, error) from None
        for name, kind in about.readstat_variable_types.items():
            if kind == "float" and name in table:
                table[name] = list(map(_as_typed, table[name]))
        return list(table.values()), about

    _, about = read(metadataonly=True)
    check_shape(about.number_rows or 0, about.number_columns)
    size = BLOCK_CELLS // max(about.number_columns, 1)

    def parts() -> Iterator[Columns]:
        for start in count(0, size):
            columns, _ = read(row_offset=start, row_limit=size)
            rows = len(columns[0]) if columns else 0
            if rows:
                yield columns
            if rows < size or start + size == about.number_rows:
                return

    rest = parts()
    no_rows: Columns = [() for _ in about.column_names]
    first = next(rest, no_rows)
    levels = [
        _level_names(about.variable_value_labels.get(name, {}), cells)
        for name, cells in zip(about.column_names, first, strict=True)
    ]
    headings = [
        Heading(name, label, nominal=bool(named))
        for name, label, named in zip(about.column_names, about.column_labels, levels, strict=True)
    ]
    numeric = [
        about.readstat_variable_types[heading.name] != "string" and not heading.nominal
        for heading in headings
    ]
    blocks = _blocks(chain([first], rest), levels)
    return Source(package.format, options, headings, blocks, typed=lambda at, _: numeric[at])


def _level_names(labels: dict[Any, str], cells: Sequence[Any]) -> dict[Any, str]:
    """Return each code's level, or nothing if only some are labelled, as a scale's ends are."""
    if not labels:
        return {}
    found = {cell for cell in cells if _text(cell)}
    if len(labels) < 2 or 2 * len(found & labels.keys()) <= len(found):
        return {}
    uses = Counter(label.casefold() for label in labels.values())
    return {
        code: label if label and uses[label.casefold()] == 1 else f"{label} ({spelling(code)})"
        for code, label in labels.items()
    }


def _blocks(parts: Iterator[Columns], levels: list[dict[Any, str]]) -> Iterator[Block]:
    line = 1
    for columns in parts:
        texts = [
            pa.array([names.get(cell) or _text(cell) for cell in cells], pa.large_string())
            for cells, names in zip(columns, levels, strict=True)
        ]
        if rows := len(texts[0]) if texts else 0:
            yield Block(list(range(line, line + rows)), [None] * rows, texts)
        line += rows


def _as_typed(cell: Any) -> Any:
    """Stata's usual type has single precision, in which 4.3 would read as 4.300000190734863."""
    is_fraction = isinstance(cell, float) and not cell.is_integer()
    return float(str(np.float32(cell))) if is_fraction else cell


def _text(cell: Any) -> str:
    if cell is None or cell != cell:
        return ""
    return spelling(cell) if isinstance(cell, float) else str(cell)


def _refusal(package: Package, error: Exception) -> InputError:
    if isinstance(error, UnicodeError) or re.search("encoding|character set", str(error)):
        message = "The file's texts are in another encoding. Upload it with that, such as cp1252."
        return InputError("wrong_encoding", message, "encoding")
    return unreadable(package.title)
