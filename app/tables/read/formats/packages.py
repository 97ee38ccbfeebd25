"""The files of SPSS, Stata and SAS. They have no lines, so rows are numbered from 1."""

import codecs
import mmap
import re
import sys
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
from refclass.app.tables.read.formats.calendars import Calendar, Duration, meaning_of
from refclass.app.tables.read.headings import Heading
from refclass.app.tables.read.source import Source, text_of, unreadable
from refclass.app.tables.stored import BLOCK_CELLS, Block
from refclass.core.data.cautions import rows_warning
from refclass.core.data.cells import level_key, spelling
from refclass.core.notices import InputError, Notice, option, say

Columns = list[Sequence[Any]]

_ERRORS = pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError
_RECORD, _HEADER = 80, b"HEADER RECORD*******"  # of a SAS transport file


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
                path,
                encoding=options.encoding and _for_iconv(options.encoding),
                output_format="dict",
                disable_datetime_conversion=True,
                **part,
            )
        except _ERRORS as error:
            raise _refusal(package, error) from None
        for name, kind in about.readstat_variable_types.items():
            if kind == "float" and name in table:
                table[name] = list(map(_as_typed, table[name]))
        return list(table.values()), about

    # Only SPSS has missing values that are numbers, and it lists them only if asked.
    _, about = read(
        metadataonly=True, **({"user_missing": True} if package.format == "spss" else {})
    )
    stated = max(about.number_rows or 0, 0)
    check_shape(stated, about.number_columns)
    if package.read is pyreadstat.read_xport:
        _check_transport(path, sum(about.variable_storage_width.values()))
    size = BLOCK_CELLS // max(about.number_columns, 1)

    def parts() -> Iterator[Columns]:
        for start in count(0, size):
            columns, _ = read(row_offset=start, row_limit=size)
            rows = len(columns[0]) if columns else 0
            if rows < size and start + rows < stated:
                raise _cut_short(start + rows)
            if rows:
                yield columns
            if rows < size or start + size == stated:
                return

    rest = parts()
    no_rows: Columns = [() for _ in about.column_names]
    first = next(rest, no_rows)
    variables = [
        _variable(package, about, name, cells)
        for name, cells in zip(about.column_names, first, strict=True)
    ]
    warnings: list[Notice] = []
    blocks = _blocks(chain([first], rest), variables, warnings)
    headings = [variable.heading for variable in variables]
    return Source(
        package.format, options, headings, blocks, warnings, lambda at, _: variables[at].is_number
    )


@dataclass(frozen=True)
class _Variable:
    heading: Heading
    levels: dict[Any, str]
    time: Calendar | Duration | None
    is_number: bool

    def texts(self, cells: Sequence[Any]) -> list[str]:
        if self.time is None:
            return [self.levels.get(cell) or text_of(cell) for cell in cells]
        numbers = np.array(cells, dtype=float)
        if isinstance(self.time, Calendar):
            return self.time.texts(numbers)
        return list(map(text_of, (numbers / self.time.seconds).round(6).tolist()))


def _variable(package: Package, about: Any, name: str, cells: Sequence[Any]) -> _Variable:
    labels = dict(about.variable_value_labels.get(name, {}))
    numeric = about.readstat_variable_types[name] != "string"
    # Stata and SAS mark a kind of missing number by a letter, as in .a, which may have a label.
    letters = [code for code in labels if numeric and isinstance(code, str)]
    lettered = [text for code in letters for text in (f".{code}", labels.pop(code))]
    time = meaning_of(package.format, about.original_variable_types[name]) if numeric else None
    levels = {} if time else _level_names(labels, cells)
    spans = [(one["lo"], one["hi"]) for one in about.missing_ranges.get(name, ()) if not time]
    named = (labels[code] for code in labels if any(low <= code <= high for low, high in spans))
    # A label that reads as another level's code would leave a patient's 1 in doubt.
    doubtful = {
        level_key(level) for code, level in levels.items() if level_key(level) != level_key(code)
    }
    heading = Heading(
        name,
        about.column_names_to_labels.get(name),
        time.unit if isinstance(time, Duration) else None,
        nominal=bool(levels),
        codes=()
        if doubtful & set(map(level_key, levels))
        else tuple((spelling(code), level) for code, level in levels.items()),
        missing_values=(*(low for low, high in spans if low == high), *named, *lettered),
        missing_ranges=tuple(
            (max(-sys.float_info.max, low), min(sys.float_info.max, high))
            for low, high in spans
            if low != high
        ),
    )
    return _Variable(heading, levels, time, numeric and not levels)


def _level_names(labels: dict[Any, str], cells: Sequence[Any]) -> dict[Any, str]:
    """Return each code's level, or nothing if only some are labelled, as a scale's ends are."""
    if not labels:
        return {}
    found = {cell for cell in cells if text_of(cell)}
    if len(labels) < 2 or 2 * len(found & labels.keys()) <= len(found):
        return {}
    uses = Counter(label.casefold() for label in labels.values())
    return {
        code: label if label and uses[label.casefold()] == 1 else f"{label} ({spelling(code)})"
        for code, label in labels.items()
    }


def _blocks(
    parts: Iterator[Columns], variables: list[_Variable], warnings: list[Notice]
) -> Iterator[Block]:
    line = 1
    impossible: dict[str, list[int]] = {}
    for columns in parts:
        texts = []
        for variable, cells in zip(variables, columns, strict=True):
            own = variable.texts(cells)
            texts.append(pa.array(own, pa.large_string()))
            if isinstance(variable.time, Calendar):
                lost = (line + at for at, cell in enumerate(cells) if not own[at] and text_of(cell))
                impossible.setdefault(variable.heading.name, []).extend(lost)
        yield Block.from_line(line, texts)
        line += len(texts[0])
    text = "{name} has an impossible date in {rows}{first}. It was read as blank."
    for name, lines in impossible.items():
        warnings += rows_warning("impossible_date", text, lines, name)


def _check_transport(path: Path, row_bytes: int) -> None:
    """Refuse a file that stops within a record or a row, lacks rows, or holds a second table.

    The reader takes as many rows as there happen to be. The format is records of 80 bytes, and the
    last is padded with spaces. Version 8 counts its rows.
    """
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        start = content.find(_HEADER + b"OBS") + _RECORD
        if content.find(_HEADER + b"MEMB", start) >= 0:
            message = "The transport file holds several tables. Export the one that you need."
            raise InputError("unreadable_file", message, "file")
        rows, rest = divmod(len(content) - start, max(row_bytes, 1))
        stated = content[start - 32 : start - 17].strip()
        lacks_rows = stated.isdigit() and int(stated) > rows
        if len(content) % _RECORD or content[len(content) - rest :].strip(b" \0") or lacks_rows:
            raise _cut_short(rows)


def _cut_short(rows: int) -> InputError:
    message = f"The file was cut short or is damaged: it stops after row {rows:,}. Export it again."
    return InputError("unreadable_file", message, "file")


def _for_iconv(encoding: str) -> str:
    """The C reader knows `iso8859-1` and `euc-kr`, but not Python's `latin-1` and `euc_kr`."""
    try:
        return codecs.lookup(encoding).name.replace("_", "-")
    except (LookupError, ValueError):
        return encoding


def _as_typed(cell: Any) -> Any:
    """Stata's usual type has single precision, in which 4.3 would read as 4.300000190734863."""
    is_fraction = isinstance(cell, float) and not cell.is_integer()
    return float(str(np.float32(cell))) if is_fraction else cell


def _refusal(package: Package, error: Exception) -> InputError:
    if isinstance(error, UnicodeError) or re.search("encoding|character set", str(error)):
        text = "The file's texts are in another encoding. Give it as {encoding}, such as cp1252."
        message = say(text, encoding=option("encoding"))
        return InputError("wrong_encoding", message, "encoding")
    return unreadable(package.title)
