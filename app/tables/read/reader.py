"""Reading an upload, once, into its stored form and its summary."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

import pyarrow as pa

from refclass.app.schemas.limits import MAX_HEADER_ROW, check_shape, check_unpacked
from refclass.app.schemas.reading import ReadOptions
from refclass.app.schemas.summary import ColumnSummary, TableSummary
from refclass.app.tables.read.decimals import choose_decimal, with_commas, writes_points
from refclass.app.tables.read.formats.delimited import open_delimited
from refclass.app.tables.read.formats.packages import find_package, open_package
from refclass.app.tables.read.formats.parquet import open_parquet
from refclass.app.tables.read.formats.text import (
    ASSUMED_ENCODING,
    choose_encoding,
    count_lines,
    from_start,
    open_text,
)
from refclass.app.tables.read.formats.weka import is_arff, open_arff
from refclass.app.tables.read.formats.workbook import open_workbook
from refclass.app.tables.read.headings import Heading, name_columns
from refclass.app.tables.read.profile import summarise_column
from refclass.app.tables.read.redcap import without_unopened_forms
from refclass.app.tables.read.source import Source
from refclass.app.tables.stored import BLOCK_CELLS, Block, StoredTable, write_table
from refclass.core.data import pressures
from refclass.core.data.cells import Reading
from refclass.core.notices import InputError, Notice, option, say

# Files that users do send, and that deserve a better answer than a complaint about their text.
_FOREIGN_STARTS = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password",
    b"\x1f\x8b": "compressed with gzip",
    b"%PDF": "a PDF",
    b"<?xml": "XML",
    b"<html": "a web page",
    b"<!DOCTYPE": "a web page",
}
_FOREIGN_SUFFIXES = {".json": "JSON", ".jsonl": "JSON"}


def ingest(source: Path, filename: str, options: ReadOptions, destination: Path) -> TableSummary:
    """Store the table in `source` at `destination`, and return how it was read.

    A refused file leaves nothing at `destination`.
    """
    if not 0 <= (options.header_row or 0) <= MAX_HEADER_ROW:
        text = "{row} is a line from 1 to {most:,}, or 0 if there is no header."
        message = say(text, row=option("header_row"), most=MAX_HEADER_ROW)
        raise InputError("invalid_option", message, "header_row")
    if options.decimal not in (None, ".", ","):
        message = say("{decimal} must be '.' or ','.", decimal=option("decimal"))
        raise InputError("invalid_option", message, "decimal")
    try:
        with _open(source, filename, options) as opened:
            headings, renamed = name_columns(opened.headings)
            if not headings:
                raise _no_rows()
            names = [heading.name for heading in headings]
            blocks = without_unopened_forms(names, opened.blocks, opened.warnings)
            has_comma = write_table(destination, len(names), blocks)
        decimal = options.decimal
        if decimal is None and (has_comma or opened.format == "xlsx" or not writes_points(opened)):
            with StoredTable(destination) as table:
                decimal = choose_decimal(table, names, opened)
        if decimal == "," and opened.typed:
            _rewrite(destination, range(len(names)), partial(with_commas, opened))
        opened.warnings.extend(renamed)
        read_by = replace(opened.options, decimal=decimal or ".")
        return _summarise(destination, replace(opened, headings=headings, options=read_by))
    except BaseException:
        destination.unlink(missing_ok=True)
        raise


def _rewrite(path: Path, positions: Sequence[int], changed: Callable[[Block], Block]) -> None:
    """Store the table again, with these of its columns."""
    with (
        TemporaryDirectory(dir=path.parent) as folder,
        StoredTable(path.replace(Path(folder, "before"))) as table,
    ):
        blocks = table.blocks(positions, BLOCK_CELLS // len(positions))
        write_table(path, len(positions), map(changed, blocks))


@contextmanager
def _open(path: Path, filename: str, given: ReadOptions) -> Iterator[Source]:
    """Open the file by what it holds, with those of the options that apply to its format."""
    check_unpacked(path.stat().st_size)
    common = ReadOptions(decimal=given.decimal, keep_ragged=given.keep_ragged)
    with path.open("rb") as file, ExitStack() as stack:
        start = file.peek(32)
        if start.startswith(b"PK\x03\x04"):
            yield open_workbook(file, replace(given, encoding=None, separator=None), stack)
            return
        if start.startswith(b"PAR1\x15"):
            yield open_parquet(file, common)
            return
    if package := find_package(start):
        yield open_package(path, package, replace(common, encoding=given.encoding))
        return
    _refuse_foreign(start, filename)
    encoding = choose_encoding(path, given.encoding)
    with open_text(path, encoding) as text:
        length = count_lines(text)
        check_shape(length - 1, 1)
        if is_arff(from_start(text)):
            source = open_arff(from_start(text), replace(common, encoding=encoding))
        else:
            options = replace(given, encoding=encoding, sheet=None, hidden_rows=None)
            source = open_delimited(text, options)
        check_shape(length - (source.options.header_row or 0), len(source.headings))
        if given.encoding is None and encoding == "cp1252":
            source.warnings.append(ASSUMED_ENCODING)
        yield source


def _refuse_foreign(start: bytes, filename: str) -> None:
    by_name = _FOREIGN_SUFFIXES.get(PurePath(filename).suffix.lower())
    kind = next((kind for mark, kind in _FOREIGN_STARTS.items() if start.startswith(mark)), by_name)
    if kind:
        message = f"The file is {kind}. Export the table as CSV, xlsx or Parquet."
        raise InputError("unsupported_format", message, "file")


def _summarise(path: Path, source: Source) -> TableSummary:
    """Follow each column of blood pressures with its two halves, unless the table has them."""
    reading, warnings = Reading(source.options.decimal or "."), source.warnings
    names = {heading.name for heading in source.headings}
    if len(names) == 1 and source.format == "csv":
        text = "The file was read as one column. If it has more, give its {mark}, such as space."
        warnings.append(Notice("one_column", say(text, mark=option("separator"))))
    columns, origins = [], list[int]()
    with StoredTable(path) as table:
        lines, ragged = table.lines(), table.ragged_rows()
        if not len(lines):
            raise _no_rows()
        for at, (heading, cells) in enumerate(zip(source.headings, table.columns(), strict=True)):
            columns.append(summarise_column(heading, cells, reading, lines, warnings))
            halves = pressures.part_names(heading.name)
            for name in halves * (columns[-1].type == "pressure" and names.isdisjoint(halves)):
                half = Heading(name, unit=pressures.UNIT, part_of=heading.name)
                columns.append(summarise_column(half, _half(cells, name), reading, lines, warnings))
            origins += [at] * (len(columns) - len(origins))
    if len(columns) > len(names):
        _rewrite(path, origins, partial(_with_halves, columns))
    first_ragged = int(lines[ragged[0]]) if len(ragged) else None
    if first_ragged:
        message = (
            f"Rows with too many or too few cells: {len(ragged):,}, from line {first_ragged}. "
            "Scoring will report them as bad rows, and this dataset cannot be trained on."
        )
        warnings.append(Notice("ragged_row", message))
    found = tuple(columns), tuple(warnings), first_ragged
    return TableSummary(source.format, len(lines), source.options, *found, reading.version)


def _with_halves(columns: list[ColumnSummary], block: Block) -> Block:
    pairs = zip(block.columns, columns, strict=True)
    return replace(block, columns=[_half(own, c.name) if c.part_of else own for own, c in pairs])


def _half(cells: pa.Array, name: str) -> pa.Array:
    encoded = cells.dictionary_encode()
    halves = [pressures.part(cell, name) or "" for cell in encoded.dictionary.to_pylist()]
    return pa.array(halves, cells.type).take(encoded.indices)


def _no_rows() -> InputError:
    message = "The file has no rows below its column names. Export it again, with its rows."
    return InputError("empty_file", message, "file")
