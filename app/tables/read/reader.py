"""Reading an upload, once, into its stored form and its summary."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

import pyarrow as pa

from refclass.app.schemas.limits import MAX_HEADER_ROW, check_shape, check_unpacked
from refclass.app.schemas.reading import ReadOptions
from refclass.app.schemas.summary import ColumnSummary, TableSummary
from refclass.app.tables.read.decimals import choose_decimal, holds, with_commas, writes_points
from refclass.app.tables.read.formats.delimited import open_delimited
from refclass.app.tables.read.formats.packages import find_package, open_package
from refclass.app.tables.read.formats.parquet import open_parquet
from refclass.app.tables.read.formats.text import (
    ASSUMED_ENCODING,
    choose_encoding,
    count_lines,
    read_lines,
)
from refclass.app.tables.read.formats.weka import open_arff
from refclass.app.tables.read.formats.workbook import open_workbook
from refclass.app.tables.read.headings import Heading, name_columns
from refclass.app.tables.read.profile import summarise_column
from refclass.app.tables.read.redcap import without_unopened_forms
from refclass.app.tables.read.source import Source
from refclass.app.tables.stored import BLOCK_CELLS, Block, StoredTable, write_table
from refclass.core.data import pressures
from refclass.core.data.cells import Reading
from refclass.core.notices import (
    InputError,
    Notice,
    option,
    say,
)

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
            opened = _store(opened, headings, destination)
        with StoredTable(destination) as table:
            summary = _summarise(table, opened, headings, [*opened.warnings, *renamed])
        return _with_pressures_split(summary, destination)
    except BaseException:
        destination.unlink(missing_ok=True)
        raise


def _store(source: Source, headings: list[Heading], destination: Path) -> Source:
    """Store the cells, and return the source with its decimal mark settled."""
    has_comma, names = False, [heading.name for heading in headings]

    def watched() -> Iterator[Block]:
        nonlocal has_comma
        for block in without_unopened_forms(names, source.blocks, source.warnings):
            has_comma = has_comma or any(holds(cells, ",") for cells in block.columns)
            yield block

    write_table(destination, len(headings), watched() if headings else ())
    decimal = source.options.decimal
    with StoredTable(destination) as table:
        if decimal is None and (has_comma or not writes_points(source)):
            decimal, assumed = choose_decimal(table, names, source)
            source.warnings.extend(assumed)
    if decimal == "," and source.typed and headings:
        _rewrite(destination, len(headings), lambda table: with_commas(table, source))
    return replace(source, options=replace(source.options, decimal=decimal or "."))


def _rewrite(path: Path, width: int, blocks_of: Callable[[StoredTable], Iterator[Block]]) -> None:
    with (
        TemporaryDirectory(dir=path.parent) as folder,
        StoredTable(path.replace(Path(folder, "before"))) as table,
    ):
        write_table(path, width, blocks_of(table))


def _with_pressures_split(summary: TableSummary, path: Path) -> TableSummary:
    """Follow each column of blood pressures with its two halves, unless the table has them."""
    layout: list[tuple[int, ColumnSummary | Heading]] = []
    for at, column in enumerate(summary.columns):
        layout.append((at, column))
        parts = pressures.part_names(column.name)
        if column.type == "pressure" and not {*parts} & {*summary.names}:
            layout += (
                (at, Heading(own, unit=pressures.UNIT, part_of=column.name)) for own in parts
            )
    if len(layout) == len(summary.columns):
        return summary

    def blocks_of(table: StoredTable) -> Iterator[Block]:
        for block in table.blocks([at for at, _ in layout], BLOCK_CELLS // len(layout)):
            pairs = zip(block.columns, (own for _, own in layout), strict=True)
            columns = [_part(cells, own.name) if own.part_of else cells for cells, own in pairs]
            yield replace(block, columns=columns)

    _rewrite(path, len(layout), blocks_of)
    columns, warnings = [], list(summary.warnings)
    with StoredTable(path) as table:
        for at, (_, own) in enumerate(layout):
            if isinstance(own, Heading):
                reading = Reading(summary.decimal)
                own, found = summarise_column(own, table.column(at), reading, table.lines())
                warnings += found
            columns.append(own)
    return replace(summary, columns=tuple(columns), warnings=tuple(warnings))


def _part(cells: pa.Array, name: str) -> pa.Array:
    encoded = cells.dictionary_encode()
    parts = [pressures.part(cell, name) or "" for cell in encoded.dictionary.to_pylist()]
    return pa.array(parts, cells.type).take(encoded.indices)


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
    length = count_lines(path, encoding)
    check_shape(length - 1, 1)
    with closing(read_lines(path, encoding)) as lines:
        if _is_arff(path, encoding):
            source = open_arff(lines, replace(common, encoding=encoding))
        else:
            source = open_delimited(
                lines, replace(given, encoding=encoding, sheet=None, hidden_rows=None)
            )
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


def _is_arff(path: Path, encoding: str) -> bool:
    with closing(read_lines(path, encoding)) as lines:
        said = (text for line in lines if (text := line.strip()) and not text.startswith("%"))
        return next(said, "").lower().startswith("@relation")


def _summarise(
    table: StoredTable, source: Source, headings: list[Heading], warnings: list[Notice]
) -> TableSummary:
    lines, ragged = table.lines(), table.ragged_rows()
    if not len(lines) or not headings:
        message = "The file has no rows below its column names. Export it again, with its rows."
        raise InputError("empty_file", message, "file")
    if len(headings) == 1 and source.format == "csv":
        text = "The file was read as one column. If it has more, give its {mark}, such as space."
        message = say(text, mark=option("separator"))
        warnings.append(Notice("one_column", message))
    reading, columns = Reading(source.options.decimal or "."), []
    for position, heading in enumerate(headings):
        column, found = summarise_column(heading, table.column(position), reading, lines)
        columns.append(column)
        warnings += found
    first_ragged = int(lines[ragged[0]]) if len(ragged) else None
    if first_ragged:
        message = (
            f"Rows with too many or too few cells: {len(ragged):,}, from line {first_ragged}. "
            "Scoring will report them as bad rows, and this dataset cannot be trained on."
        )
        warnings.append(Notice("ragged_row", message))
    return TableSummary(
        source.format,
        len(lines),
        source.options,
        tuple(columns),
        tuple(warnings),
        first_ragged,
        reading.version,
    )
