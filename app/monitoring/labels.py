"""Reading the outcomes that a caller sends, as JSON or as a dataset."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from refclass.app.schemas.descriptions import Description
from refclass.app.schemas.errors import FieldError, Invalid
from refclass.app.schemas.monitoring import Outcome, OutcomesRequest
from refclass.app.schemas.summary import TableSummary
from refclass.app.store.datasets import CELLS, SUMMARY
from refclass.app.store.folders import Folder
from refclass.app.store.ledgers import Hasher
from refclass.app.tables.select.rows import read_rows
from refclass.core.data.cells import DecimalMark
from refclass.core.data.columns import Column

MAX_FILE_ROWS = 1_000_000  # their hashes are held in memory
CHUNK_ROWS = 10_000
MOST_ERRORS = 20


@dataclass(frozen=True)
class Labels:
    by_reference: dict[bytes, str]
    """In the model's spelling. Of two for one reference, the later."""
    blank_rows: int = 0


def label_reader(description: Description, decimal: DecimalMark = ".") -> Column:
    """Return the column that reads a label as 0 or, if it is the positive one, 1."""
    declared = description.options["columns"].get(description.target, {})
    return Column(
        name=description.target,
        type="category",
        levels=(description.negative_label, description.positive_label),
        missing_values=tuple(declared.get("missing_values", ())),
        decimal=decimal,
    )


def from_json(outcomes: Sequence[Outcome], description: Description, hashed: Hasher) -> Labels:
    reader = label_reader(description)
    codes = [reader.read(outcome.label) for outcome in outcomes]
    if bad := [index for index, code in enumerate(codes) if code not in (0, 1)]:
        said = _must_be(reader)
        errors = tuple(FieldError(f"outcomes.{index}.label", said) for index in bad[:MOST_ERRORS])
        raise Invalid("unknown_label", f"The outcome at index {bad[0]}: {said}", errors)
    pairs = zip(outcomes, codes, strict=True)
    return Labels({hashed(one.reference): reader.levels[int(code)] for one, code in pairs})


def from_dataset(
    table: Folder, request: OutcomesRequest, description: Description, hashed: Hasher
) -> Labels:
    summary = table.read(SUMMARY, TableSummary)
    if summary.rows > MAX_FILE_ROWS:
        message = f"A file of outcomes may have {MAX_FILE_ROWS:,} rows. Send it in parts."
        raise _refusal("too_large", message, "dataset_id")
    names = [
        _column(summary, "reference", request.reference_column, description.options["id_column"]),
        _column(summary, "label", request.label_column, description.target),
    ]
    if names[0] == names[1]:
        message = "The references and the labels must be two columns."
        raise _refusal("invalid_option", message, "label_column")
    reader = label_reader(description, summary.decimal)
    read, found, blank_rows = cache(reader.read), {}, 0
    for chunk in read_rows(table.verified(CELLS), summary, names, CHUNK_ROWS, as_text=names):
        for line, cells, problem in zip(chunk.lines, chunk.rows(), chunk.problems, strict=True):
            reference, code = cells[names[0]], read(cells[names[1]])
            if problem:
                raise _refusal("ragged_row", problem, "dataset_id")
            if reference is None or math.isnan(code):
                blank_rows += 1
            elif code in (0, 1):
                found[hashed(str(reference))] = reader.levels[int(code)]
            else:
                raise _refusal("unknown_label", f"Line {line}: {_must_be(reader)}", "label_column")
    return Labels(found, blank_rows)


def _column(summary: TableSummary, part: str, asked: str | None, trained: str | None) -> str:
    if asked is not None:
        return summary.column(asked, f"{part}_column").name
    by_lowercase = {name.lower(): name for name in summary.names}
    for name in filter(None, (part, trained)):
        if name.lower() in by_lowercase:
            return by_lowercase[name.lower()]
    message = f"The file has no column '{part}'. Name the one that holds it as {part}_column."
    raise _refusal("unknown_column", message, f"{part}_column")


def _must_be(reader: Column) -> str:
    negative, positive = reader.levels
    return f"The label must be '{positive}' or '{negative}'. No outcome was stored."


def _refusal(code: str, message: str, field: str) -> Invalid:
    return Invalid(code, message, (FieldError(field, message),))
