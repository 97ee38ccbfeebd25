"""Parquet files. They have no lines, so rows are numbered from 1."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from refclass.app.limits import check_shape, check_unpacked
from refclass.app.schemas.reading import ReadOptions
from refclass.app.tables.read.source import Source, unreadable
from refclass.app.tables.stored import BLOCK_CELLS, Block
from refclass.core.notices import InputError


def open_parquet(file: BinaryIO, options: ReadOptions) -> Source:
    """Open a Parquet file, once its own account of its size is within the limits."""
    with _refusing_damage():
        metadata = pq.read_metadata(file)
        check_shape(metadata.num_rows, metadata.num_columns)
        groups = list(map(metadata.row_group, range(metadata.num_row_groups)))
        check_unpacked(sum(group.total_byte_size for group in groups))
        schema = metadata.schema.to_arrow_schema()
        for column in schema:
            if pa.types.is_nested(column.type):
                raise _not_plain(column.name)
        # As dictionaries, repeated texts can be measured before they are spread out.
        repeated = [at for at in range(len(schema)) if _suits_dictionary(groups, at)]
        table = pq.ParquetFile(file, read_dictionary=repeated, pre_buffer=False)
    return Source("parquet", options, schema.names, _blocks(table, options.decimal or "."))


def _suits_dictionary(groups: list[pq.RowGroupMetaData], position: int) -> bool:
    """Return whether Arrow can read the column as a dictionary, as it cannot a delta encoding."""
    encodings = (name for group in groups for name in group.column(position).encodings)
    return not any(name.startswith("DELTA") for name in encodings)


def _blocks(table: pq.ParquetFile, decimal: str) -> Iterator[Block]:
    names, line = table.schema_arrow.names, 1
    with _refusing_damage():
        for batch in table.iter_batches(BLOCK_CELLS // max(len(names), 1), use_threads=False):
            batch.validate(full=True)  # Reading does not check that text is UTF-8.
            check_unpacked(sum(map(_spread_size, batch.columns)))
            columns = [_text(*pair, decimal) for pair in zip(names, batch.columns, strict=True)]
            yield Block(list(range(line, line + len(batch))), [None] * len(batch), columns)
            line += len(batch)


def _spread_size(column: pa.Array) -> int:
    if not pa.types.is_dictionary(column.type):
        return column.nbytes
    return pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0


def _text(name: str, column: pa.Array, decimal: str) -> pa.Array:
    if pa.types.is_boolean(column.type):
        column = pc.if_else(column, "True", "False")
    try:
        text = column.cast(pa.large_string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise _not_plain(name) from None
    if decimal != "." and (pa.types.is_floating(column.type) or pa.types.is_decimal(column.type)):
        text = pc.replace_substring(text, ".", decimal)
    return text.fill_null("")


def _not_plain(name: str) -> InputError:
    message = f"Column '{name[:80]}' holds lists, records or bytes. Export the file without it."
    return InputError("unreadable_file", message, "file")


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, UnicodeError):
        raise unreadable("a Parquet file") from None
