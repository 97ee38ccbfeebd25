"""A dataset's rows as one model's patients, for the jobs that score or evaluate."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import TypeVar

from joblib import Parallel, delayed

from refclass.app.schemas.descriptions import Description
from refclass.app.schemas.summary import TableSummary
from refclass.app.store.datasets import CELLS
from refclass.app.store.folders import Folder
from refclass.app.tables.select.rows import Cell, RowChunk, read_rows
from refclass.core.arrays import Floats
from refclass.core.model import Model, Progress
from refclass.core.notices import InputError

T = TypeVar("T")

CHUNK_ROWS = 500  # about half a second's work: Dask cannot stop a task that has begun
NAMED_COLUMNS = 5


@dataclass(frozen=True)
class Row:
    position: int
    """In the upload, from 0."""
    line: int
    given: dict[str, Cell]
    cells: Floats | None
    """None for a row that the model cannot take."""
    problem: str | None


def check_columns(summary: TableSummary, description: Description) -> None:
    """Refuse a dataset that lacks one of the model's columns: most often a name has changed."""
    present = set(summary.names)
    absent = [column.name for column in description.columns if column.name not in present]
    if absent:
        names = ", ".join(f"'{name}'" for name in absent[:NAMED_COLUMNS])
        message = (
            f"The dataset lacks {len(absent)} of the model's columns, such as {names}. "
            "Rename its columns to match, or add an empty one for what was not measured."
        )
        raise InputError("missing_columns", message, "dataset_id")


def map_chunks(
    work: Callable[[RowChunk], T],
    table: Folder,
    summary: TableSummary,
    description: Description,
    others: Collection[str],
    progress: Progress,
) -> Iterator[T]:
    """Yield `work` of each chunk of the model's columns and these others, in the file's order."""
    inputs = [column.name for column in description.columns]
    extra = [name for name in dict.fromkeys(others) if name not in inputs]
    chunks = read_rows(
        table.verified(CELLS), summary, inputs + extra, CHUNK_ROWS, extra, description.columns
    )
    results = Parallel(return_as="generator", batch_size=1)(map(delayed(work), chunks))
    for done, result in enumerate(results, start=1):
        yield result
        progress(done * CHUNK_ROWS / summary.rows)


def read_chunk(model: Model, chunk: RowChunk) -> Iterator[Row]:
    """Read each row as `/predict` would read it."""
    rows = zip(chunk.lines, chunk.cells, chunk.problems, strict=True)
    for position, (line, given, problem) in enumerate(rows, start=chunk.start):
        cells = None
        if problem is None:
            try:
                cells = model.features.read_patient(given, ignored=given)
            except InputError as error:
                problem = f"Line {line}: {error.message}"
        yield Row(position, line, given, cells, problem)
