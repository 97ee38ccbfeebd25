"""The stored form of a dataset: a Parquet file of its cells, as text.

`line` is each row's line in the upload. `ragged` is null, or the number of cells of a row that had
too many or too few. The cells follow, without their padding, in columns named by position from
`0`, because users' names could be anything; the names are in the summary.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from refclass.app.schemas.limits import check_shape, check_unpacked
from refclass.core.data.arrays import Ints
from refclass.core.data.cells import PADDING
from refclass.core.data.values import bytes_of, joined_bytes

FORMAT_VERSION = "1"  # in the file's metadata, so that a later layout can be told from this one
BLOCK_CELLS = 2_000_000  # to a row group: some 40 MB, and few enough groups to keep the index small


@dataclass(frozen=True)
class Block:
    """Consecutive rows of a table."""

    lines: Ints
    ragged: Ints
    """The number of cells of a row that had too many or too few, and 0 for any other."""
    columns: Sequence[pa.Array]

    @classmethod
    def from_line(cls, first: int, columns: Sequence[pa.Array]) -> "Block":
        lines = first + np.arange(len(columns[0]))
        return cls(lines, np.zeros_like(lines), columns)

    def __getitem__(self, rows: slice) -> "Block":
        return Block(self.lines[rows], self.ragged[rows], [cells[rows] for cells in self.columns])


def trimmed(cells: pa.Array) -> pa.Array:
    """Return the cells without their padding. In most columns no cell starts or ends with any."""
    starts, ends, data = bytes_of(cells)
    edges = data.view(np.int8).take([starts, ends - 1], mode="clip")
    return cells if edges.min(initial=127) > ord(" ") else pc.utf8_trim(cells, PADDING)


def write_table(path: Path, width: int, blocks: Iterable[Block]) -> bool:
    """Store the blocks, unless they pass a limit, and return whether any cell has a comma."""
    cells = [pa.field(str(at), pa.large_string(), nullable=False) for at in range(width)]
    schema = pa.schema([("line", pa.int64()), ("ragged", pa.int64()), *cells])
    schema = schema.with_metadata({"refclass_table": FORMAT_VERSION})
    rows, size, has_comma = 0, 0, False
    # Compression would halve the file, and add a sixth to the time of an upload.
    with pq.ParquetWriter(
        path, schema, compression="none", use_dictionary=False, write_statistics=False
    ) as writer:
        group: list[pa.RecordBatch] = []
        for block in blocks:
            columns = list(block.columns)
            for at, content in enumerate(map(joined_bytes, block.columns)):
                size += len(content)
                if content.view(np.int8).min(initial=127) <= ord(","):  # no plain number has any
                    columns[at] = trimmed(columns[at])
                    has_comma = has_comma or ord(",") in content
            rows += len(block.lines)
            check_shape(rows, width)
            check_unpacked(size)
            ragged = pa.array(block.ragged, mask=block.ragged == 0)
            group.append(pa.record_batch([block.lines, ragged, *columns], schema=schema))
            if sum(map(len, group)) >= BLOCK_CELLS // width:
                writer.write_table(pa.Table.from_batches(group))
                group.clear()
        if group:
            writer.write_table(pa.Table.from_batches(group))
    return has_comma


class StoredTable:
    """A stored dataset, read a column or a block at a time."""

    def __init__(self, path: Path) -> None:
        self._file = pq.ParquetFile(path, pre_buffer=False)

    def __enter__(self) -> "StoredTable":
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def lines(self) -> Ints:
        return self._read("line").to_numpy()

    def ragged_rows(self) -> Ints:
        """Return the positions of the rows with too many or too few cells."""
        return np.flatnonzero(self._read("ragged").is_valid())

    def column(self, position: int) -> pa.Array:
        return self._read(str(position))

    def columns(self) -> Iterator[pa.Array]:
        """Yield every column. Short ones are read several at a time."""
        names = self._file.schema_arrow.names[2:]
        step = 1 + BLOCK_CELLS // 10 // max(self._file.metadata.num_rows, 1)
        for start in range(0, len(names), step):
            some = self._file.read(names[start : start + step], use_threads=False)
            yield from map(whole, some.columns)

    def blocks(self, positions: Sequence[int], size: int) -> Iterator[Block]:
        """Yield the given columns, `size` rows at a time."""
        names = list(map(str, positions))
        wanted = ["line", "ragged", *dict.fromkeys(names)]
        for batch in self._file.iter_batches(size, columns=wanted, use_threads=False):
            lines, ragged = batch["line"].to_numpy(), batch["ragged"].fill_null(0).to_numpy()
            yield Block(lines, ragged, [batch[name] for name in names])

    def _read(self, name: str) -> pa.Array:
        return whole(self._file.read([name], use_threads=False)[name])


def whole(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
