"""Reading the outcomes that a caller sends, as JSON or as a file. A refusal stores none of them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from refclass.app.schemas.errors import MOST_ERRORS, FieldError, Invalid
from refclass.app.schemas.monitoring import Outcome, OutcomeColumns
from refclass.app.schemas.summary import TableSummary
from refclass.app.store.folders import CELLS, Folder
from refclass.app.store.outcomes import Reported
from refclass.app.store.references import aliases, plain
from refclass.app.tables.select.outcome import unit_of
from refclass.app.tables.select.rows import read_rows
from refclass.core.data.cells import DecimalMark
from refclass.core.data.columns import Column
from refclass.core.data.follow_up import DAYS
from refclass.core.data.outcome import CENSORED, COMPETING, EVENT
from refclass.core.notices import InputError, option, say
from refclass.core.training.description import Description

MAX_FILE_ROWS = 1_000_000  # their references are held in memory
CHUNK_ROWS = 10_000
LABEL_SPELLINGS = 100
NO_TIME = "This model has no horizon, so its outcomes take no time."
BAD_TIME = "The time must be a number, 0 or more: from the answer to the end of follow-up."


@dataclass
class Labels:
    reported: dict[str, Reported] = field(default_factory=dict)
    """By reference, in the model's spelling."""
    blank_rows: int = 0
    places: dict[str, str] = field(default_factory=dict)
    """Where each reference first came, such as "on line 2"."""

    def add(self, reference: str, outcome: Reported, place: str) -> None:
        reference = plain(reference)
        for alike in (reference, *aliases(reference)):
            if self.reported.get(alike, outcome) != outcome:
                first = self.places[alike]
                message = f"This reference has another outcome {first}. Give each one outcome."
                raise InputError("conflicting_outcomes", message, "reference")
        self.reported[reference] = outcome
        self.places.setdefault(reference, place)


class LabelReader:
    def __init__(self, description: Description, decimal: DecimalMark = ".") -> None:
        self.is_timed = description.horizon is not None
        self.clock = self.is_timed, description.time_unit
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

    def is_blank(self, cell: object) -> bool:
        return math.isnan(self._code(cell))

    def end_of(self, cell: object) -> int | None:
        code = self._code(cell)
        return list(self._ends.values())[int(code)] if code >= 0 else None

    def read(self, cell: object, time: object) -> Reported:
        if self.end_of(cell) is None:
            named = " or ".join(f"'{label}'" for label in self._ends)
            raise InputError("unknown_label", f"The label must be {named}.", "label")
        label = self._column.levels[int(self._code(cell))]
        if not self.is_timed and time is None:
            return Reported(label)
        if self.is_timed and isinstance(time, float) and 0 <= time < math.inf:
            return Reported(label, time)
        raise InputError("invalid_time", BAD_TIME if self.is_timed else NO_TIME, "time")


def from_json(outcomes: Sequence[Outcome], description: Description) -> Labels:
    reader, found, faults = LabelReader(description), Labels(), {}
    for index, one in enumerate(outcomes):
        try:
            found.add(one.reference, reader.read(one.label, one.time), f"at index {index}")
        except InputError as fault:
            faults[index] = fault
    if bad := list(faults.items())[:MOST_ERRORS]:
        errors = tuple(FieldError(f"outcomes.{at}.{one.field}", one.message) for at, one in bad)
        at, first = bad[0]
        message = f"The outcome at index {at}: {first.message} No outcome was stored."
        raise Invalid(first.code, message, errors)
    return found


def from_dataset(table: Folder, asked: OutcomeColumns, description: Description) -> Labels:
    summary = table.summary()
    if summary.rows > MAX_FILE_ROWS:
        message = f"A file of outcomes may have {MAX_FILE_ROWS:,} rows. Send it in parts."
        raise InputError("too_large", message, "dataset_id")
    reader, found = LabelReader(description, summary.decimal), Labels()
    names = list(_columns(summary, asked, description))
    if len(set(names)) < len(names):
        message = "The references, the labels and any times must be columns of their own."
        raise InputError("invalid_option", message, "label_column")
    # As in training, a heading such as `days` gives the column's unit.
    own = description.time_unit and unit_of(summary.column(names[-1]))
    days, unit = DAYS[own], DAYS[own and description.time_unit]
    for chunk in read_rows(table.verified(CELLS), summary, names, CHUNK_ROWS, as_text=names[:2]):
        for line, cells, problem in zip(chunk.lines, chunk.rows(), chunk.problems, strict=True):
            if problem:
                raise InputError("ragged_row", problem, "dataset_id")
            reference, label, time = [*cells.values(), None][:3]
            if None in cells.values() or reader.is_blank(label):
                found.blank_rows += 1
                continue
            time = time * days / unit if isinstance(time, float) else time
            try:
                found.add(str(reference), reader.read(label, time), f"on line {line}")
            except InputError as fault:
                message = f"Line {line}: {fault.message} No outcome was stored."
                raise InputError(fault.code, message, f"{fault.field}_column") from None
    return replace(found, places={})


def _columns(
    summary: TableSummary, asked: OutcomeColumns, description: Description
) -> Iterator[str]:
    """Yield the columns of the references, the labels and, with a horizon, the times."""
    trained = {"reference": description.options["id_column"], "label": description.target}
    if description.horizon is not None:
        is_duration = description.options.get("start_column") is None
        trained["time"] = description.options.get("time_column") if is_duration else None
    elif asked.time_column is not None:
        raise InputError("invalid_time", NO_TIME, "time_column")
    by_lowercase = {name.lower(): name for name in summary.names}
    for part, usual in trained.items():
        named = f"{part}_column"
        if (given := getattr(asked, named)) is not None:
            yield summary.column(given, named).name
        elif name := by_lowercase.get(part) or by_lowercase.get((usual or part).lower()):
            yield name
        else:
            template = "The file has no column '{part}'. Name the one that holds it with {named}."
            raise InputError("unknown_column", say(template, part=part, named=option(named)), named)
