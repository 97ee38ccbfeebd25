"""Reading the outcomes that a caller sends, as JSON or as a file. A refusal stores none of them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice

from refclass.app.schemas.descriptions import Description
from refclass.app.schemas.errors import FieldError, Invalid
from refclass.app.schemas.monitoring import Outcome, OutcomeColumns
from refclass.app.schemas.summary import TableSummary
from refclass.app.store.datasets import CELLS, SUMMARY
from refclass.app.store.folders import Folder
from refclass.app.store.outcomes import Reported
from refclass.app.store.references import plain
from refclass.app.tables.select.rows import read_rows
from refclass.core.data.cells import DecimalMark
from refclass.core.data.columns import Column
from refclass.core.data.outcome import CENSORED, COMPETING, EVENT
from refclass.core.notices import option, say

MAX_FILE_ROWS = 1_000_000  # their references are held in memory
CHUNK_ROWS = 10_000
MOST_ERRORS = 20
LABEL_SPELLINGS = 100
NO_TIME = "This model has no horizon, so its outcomes take no time."
BAD_TIME = "The time must be a number, 0 or more: from the answer to the end of follow-up."
TWICE = "This reference has another outcome {where}. Give each one outcome."


@dataclass
class Labels:
    reported: dict[str, Reported] = field(default_factory=dict)
    """By reference, in the model's spelling."""
    blank_rows: int = 0


@dataclass(frozen=True)
class _Fault:
    code: str
    part: str
    """`reference`, `label` or `time`."""
    message: str


class LabelReader:
    def __init__(self, description: Description, decimal: DecimalMark = ".") -> None:
        self.is_timed = description.horizon is not None
        self._ends = {
            description.positive_label: EVENT,
            **dict.fromkeys(description.competing_labels, COMPETING),
            description.censored_label or description.negative_label: CENSORED,
        }
        declared = description.options["columns"].get(description.target, {})
        self._column = Column(
            name=description.target,
            type="category",
            levels=tuple(self._ends),
            missing_values=tuple(declared.get("missing_values", ())),
            decimal=decimal,
        )
        self._code = lru_cache(LABEL_SPELLINGS, typed=True)(self._column.read)
        self._places: dict[str, int] = {}

    def is_blank(self, cell: object) -> bool:
        return math.isnan(self._code(cell))

    def end_of(self, cell: object) -> int | None:
        code = self._code(cell)
        return list(self._ends.values())[int(code)] if code >= 0 else None

    def add(
        self, found: Labels, reference: str, cell: object, time: object, place: int, where: str
    ) -> _Fault | None:
        """place: the outcome's, in the request or the file. where: words it, as "on line {}"."""
        if self.end_of(cell) is None:
            named = " or ".join(f"'{label}'" for label in self._ends)
            return _Fault("unknown_label", "label", f"The label must be {named}.")
        if not self.is_timed and time is not None:
            return _Fault("invalid_time", "time", NO_TIME)
        if self.is_timed and not (isinstance(time, float) and 0 <= time < math.inf):
            return _Fault("invalid_time", "time", BAD_TIME)
        label = self._column.levels[int(self._code(cell))]
        outcome, reference = (
            Reported(label, time if isinstance(time, float) else None),
            plain(reference),
        )
        first = self._places.setdefault(reference, place)
        if found.reported.setdefault(reference, outcome) != outcome:
            return _Fault(
                "conflicting_outcomes", "reference", TWICE.format(where=where.format(first))
            )
        return None


def from_json(outcomes: Sequence[Outcome], description: Description) -> Labels:
    reader, found = LabelReader(description), Labels()
    faults = (
        (index, fault)
        for index, one in enumerate(outcomes)
        if (fault := reader.add(found, one.reference, one.label, one.time, index, "at index {}"))
    )
    if bad := list(islice(faults, MOST_ERRORS)):
        errors = tuple(FieldError(f"outcomes.{at}.{one.part}", one.message) for at, one in bad)
        at, first = bad[0]
        message = f"The outcome at index {at}: {first.message} No outcome was stored."
        raise Invalid(first.code, message, errors)
    return found


def from_dataset(table: Folder, asked: OutcomeColumns, description: Description) -> Labels:
    summary = table.read(SUMMARY, TableSummary)
    if summary.rows > MAX_FILE_ROWS:
        message = f"A file of outcomes may have {MAX_FILE_ROWS:,} rows. Send it in parts."
        raise _refusal("too_large", message, "dataset_id")
    reader, found = LabelReader(description, summary.decimal), Labels()
    names = list(_columns(summary, asked, description))
    if len(set(names)) < len(names):
        message = "The references, the labels and any times must be columns of their own."
        raise _refusal("invalid_option", message, "label_column")
    for chunk in read_rows(table.verified(CELLS), summary, names, CHUNK_ROWS, as_text=names[:2]):
        for line, cells, problem in zip(chunk.lines, chunk.rows(), chunk.problems, strict=True):
            if problem:
                raise _refusal("ragged_row", problem, "dataset_id")
            reference, label, time = [*cells.values(), None][:3]
            if None in cells.values() or reader.is_blank(label):
                found.blank_rows += 1
            elif fault := reader.add(found, str(reference), label, time, line, "on line {}"):
                message = f"Line {line}: {fault.message} No outcome was stored."
                raise _refusal(fault.code, message, f"{fault.part}_column")
    return found


def _columns(
    summary: TableSummary, asked: OutcomeColumns, description: Description
) -> Iterator[str]:
    """Yield the columns of the references, the labels and, with a horizon, the times."""
    trained = {"reference": description.options["id_column"], "label": description.target}
    if description.horizon is not None:
        trained["time"] = description.options["time_column"]
    elif asked.time_column is not None:
        raise _refusal("invalid_time", NO_TIME, "time_column")
    by_lowercase = {name.lower(): name for name in summary.names}
    for part, usual in trained.items():
        named = f"{part}_column"
        if (given := getattr(asked, named)) is not None:
            yield summary.column(given, named).name
        elif name := by_lowercase.get(part) or by_lowercase.get((usual or part).lower()):
            yield name
        else:
            template = "The file has no column '{part}'. Name the one that holds it with {named}."
            raise _refusal("unknown_column", say(template, part=part, named=option(named)), named)


def _refusal(code: str, message: str, named: str) -> Invalid:
    return Invalid(code, message, (FieldError(named, message),))
