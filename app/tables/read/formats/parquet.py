"""Parquet files. They have no lines, so rows are numbered from 1."""

import json
from collections.abc import Iterator
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from refclass.app.schemas.limits import check_shape, check_unpacked
from refclass.app.schemas.reading import ReadOptions
from refclass.app.tables.read.headings import Heading
from refclass.app.tables.read.source import Source, refusing_damage
from refclass.app.tables.stored import BLOCK_CELLS, Block
from refclass.core.notices import InputError

_TICKS_A_DAY = {"s": 86_400, "ms": 86_400e3, "us": 86_400e6, "ns": 86_400e9}


def open_parquet(file: BinaryIO, options: ReadOptions) -> Source:
    """Open a Parquet file, once its own account of its size is within the limits."""
    with refusing_damage("a Parquet file"):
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
    kinds = table.schema_arrow.types
    headings = [
        Heading(name, unit="days" if pa.types.is_duration(kind) else None)
        for name, kind in zip(schema.names, kinds, strict=True)
    ]
    numeric = [pa.types.is_primitive(kind) or pa.types.is_decimal(kind) for kind in kinds]
    return Source("parquet", options, headings, _blocks(table), typed=lambda at, _: numeric[at])


def _suits_dictionary(groups: list[pq.RowGroupMetaData], position: int) -> bool:
    """Return whether Arrow can read the column as a dictionary, as it cannot a delta encoding."""
    encodings = (name for group in groups for name in group.column(position).encodings)
    return not any(name.startswith("DELTA") for name in encodings)


def _blocks(table: pq.ParquetFile) -> Iterator[Block]:
    names, line = table.schema_arrow.names, 1
    with refusing_damage("a Parquet file"):
        for batch in table.iter_batches(BLOCK_CELLS // max(len(names), 1), use_threads=False):
            batch.validate(full=True)  # Reading does not check that text is UTF-8.
            check_unpacked(sum(map(_spread_size, batch.columns)))
            columns = list(map(_text, table.schema_arrow, batch.columns))
            yield Block.from_line(line, columns)
            line += len(batch)


def _spread_size(column: pa.Array) -> int:
    if not pa.types.is_dictionary(column.type):
        return column.nbytes
    return pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0


def _text(field: pa.Field, column: pa.Array) -> pa.Array:
    if pa.types.is_boolean(column.type):
        column = pc.if_else(column, "True", "False")
    elif pa.types.is_duration(column.type):
        ticks = column.cast(pa.int64()).cast(pa.float64(), safe=False)
        column = pc.divide(ticks, _TICKS_A_DAY[column.type.unit])
    elif frequency := _period_frequency(field):
        ordinals = column.cast(pa.int64()).fill_null(pd.NaT.value).to_numpy()
        starts = pd.PeriodIndex.from_ordinals(ordinals, freq=frequency).start_time
        column = pa.array(starts.astype(str), from_pandas=True)
    try:
        text = column.cast(pa.large_string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise _not_plain(field.name) from None
    return text.fill_null("")


def _period_frequency(field: pa.Field) -> str | None:
    """pandas stores a period as a count of months or the like, and says which beside it."""
    if getattr(field.type, "extension_name", None) == "pandas.period":
        return str(field.type.freq)
    about = field.metadata or {}
    if about.get(b"ARROW:extension:name") == b"pandas.period":
        return str(json.loads(about[b"ARROW:extension:metadata"])["freq"])
    return None


def _not_plain(name: str) -> InputError:
    message = f"Column '{name[:80]}' holds lists, records or bytes. Export the file without it."
    return InputError("unreadable_file", message, "file")
