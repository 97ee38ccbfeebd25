"""A table's outcome: which labels mean what, and each row's label and follow-up."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from refclass.app.schemas import limits
from refclass.app.schemas.summary import ColumnSummary, Level, TableSummary
from refclass.app.tables.select.typed import TypedRows
from refclass.core.data.arrays import Bools, Ints
from refclass.core.data.cautions import rows_warning
from refclass.core.data.cells import DecimalMark
from refclass.core.data.columns import UNSEEN, Column
from refclass.core.data.declarations import Declaration
from refclass.core.data.follow_up import DAYS, follow_up_of
from refclass.core.data.kinds import heading_words
from refclass.core.data.outcome import CENSORED, COMPETING, EVENT, FollowUp, Horizon, TimeUnit
from refclass.core.notices import InputError, Notice, on_line, option, quoted, say

Label = str | float | bool
_UNITS: dict[TimeUnit, str] = {
    "days": "days?",
    "months": "months?|mos|mths",
    "years": "years?|yrs?",
}


def two_labels(target: ColumnSummary, declared: Declaration, positive: Label) -> dict[str, int]:
    """Return `EVENT` for the positive label and `CENSORED` for the other, or refuse the target."""
    labels = target.known_levels(declared)
    count = len(labels) if target.levels else target.distinct
    if count != 2:
        rarest = min(labels, key=lambda label: label.count) if count > 2 and labels else None
        remedy = "Add patients with each outcome, or choose another column."
        if count > 2:
            remedy = "Recode it as two, list the others in {missing}, or choose another column."
            remedy += " If it is a status, give the follow-up as {time}." * (count <= 4)
        message: str = say(
            "The outcome column {name} must have two values, but it has {count:,}. {rarest}"
            + remedy,
            name=quoted(target.name),
            count=count,
            rarest=on_line(rarest.line, "The rarest is first on line {}. ") if rarest else "",
            missing=option("missing_values"),
            time=option("time_column"),
        )
        raise InputError("target_not_binary", message, "target")
    if (rows := sum(label.count for label in labels)) < limits.MIN_ROWS:
        message = (
            f"Only {rows} rows have an outcome, and training needs at least {limits.MIN_ROWS}. "
            "Add more patients."
        )
        raise InputError("too_few_rows", message, "dataset_id")
    rarer = min(labels, key=lambda label: label.count)
    if rarer.count < limits.MIN_EACH_OUTCOME:
        message = (
            f"Training needs at least {limits.MIN_EACH_OUTCOME} rows of each outcome, but the one "
            f"on line {rarer.line} has {rarer.count}. Add more patients with it."
        )
        raise InputError("too_few_outcomes", message, "target")
    if (found := _spelling(target, labels, positive, declared.decimal)) is None:
        raise _no_such_label(target, labels, "positive_label")
    return {label.name: EVENT if label.name == found else CENSORED for label in labels}


def statuses(
    target: ColumnSummary,
    declared: Declaration,
    event: Label,
    competing: Sequence[Label],
    must_occur: bool = True,
) -> dict[str, int]:
    """Return how follow-up ended for each of a status column's labels.

    The one label that is neither the event nor a competing one means censored.
    must_occur: whether a label that the request names and the column lacks is refused.
    """
    if not (labels := target.known_levels(declared)):
        template = "{name} must be a status with a few labels, but it has {distinct:,} values."
        message = say(template, name=quoted(target.name), distinct=target.distinct)
        raise InputError("unknown_label", message, "target")
    ends: dict[str, int] = {}
    named = [
        ("positive_label", event, EVENT),
        *(("competing_labels", c, COMPETING) for c in competing),
    ]
    for part, wanted, end in named:
        label = _spelling(target, labels, wanted, declared.decimal)
        if label is None and must_occur:
            raise _no_such_label(target, labels, part)
        if label is not None and ends.setdefault(label, end) != end:
            message = say("The event cannot be in {option} too.", option=option("competing_labels"))
            raise InputError("contradictory_options", message, "competing_labels")
    left = sorted((one for one in labels if one.name not in ends), key=lambda one: -one.count)
    if len(left) > 1:
        message = say(
            "{name} has a status on {line} that is neither the event, nor in {competing}, nor the "
            "commonest other one, which means censored. Recode it, or list it there, or in "
            "{missing}.",
            name=quoted(target.name),
            line=on_line(left[-1].line),
            competing=option("competing_labels"),
            missing=option("missing_values"),
        )
        raise InputError("unknown_label", message, "target")
    return ends | {one.name: CENSORED for one in left}


def check_times(summary: TableSummary, time_column: str, start_column: str | None) -> None:
    """Refuse columns that cannot hold follow-up, by their summaries."""
    is_date = summary.column(time_column, "time_column").type == "date"
    if start_column is None and is_date:
        template = "{name} holds dates. Give the date on which follow-up began as {start}."
        message = say(template, name=quoted(time_column), start=option("start_column"))
        raise InputError("start_needed", message, "start_column")
    if start_column and is_date != (summary.column(start_column, "start_column").type == "date"):
        template = "{end} and {start} must both hold dates, or both numbers."
        message = say(template, end=quoted(time_column), start=quoted(start_column))
        raise InputError("invalid_option", message, "start_column")


def unit_of(column: ColumnSummary) -> TimeUnit | None:
    """Return the unit in which a column of follow-up counts, if it says."""
    if column.type == "date":
        return "days"
    words = heading_words(f"{column.unit or ''} {column.name}")
    units = [unit for unit, spellings in _UNITS.items() if re.search(rf"\b({spellings})\b", words)]
    return units[0] if len(units) == 1 else None


@dataclass(frozen=True)
class OutcomeColumns:
    """Where a table holds its outcome."""

    target: str
    ends: Mapping[str, int]
    """`EVENT` for the positive label, `COMPETING` for some others, and `CENSORED` for the rest."""
    horizon: Horizon | None = None
    time_column: str | None = None
    start_column: str | None = None

    def labels(self, end: int) -> tuple[str, ...]:
        return tuple(label for label, own in self.ends.items() if own == end)

    def read(self, rows: TypedRows) -> tuple[Bools, Bools | FollowUp, list[Notice]]:
        """Return which rows have an outcome, those rows' outcomes, and a warning of the others."""
        labels, summary = rows.levels(self.target), rows.summary
        reader = Column(name="", type="category", levels=tuple(self.ends), decimal=summary.decimal)
        codes = [
            list(self.ends).index(label) if label in self.ends else int(reader.read(label))
            for label in labels.categories
        ]
        ends = np.array([*np.array(list(self.ends.values()))[codes], -1])[labels.codes]
        known = ends >= 0
        if self.horizon is None or self.time_column is None:
            return known, ends[known] == EVENT, _left_out(rows.lines[~known], "outcome")
        names = {"time_column": self.time_column, "start_column": self.start_column}
        times, *starts = (rows.times(name, part) for part, name in names.items() if name)
        known &= ~np.isnan([times, *starts]).any(axis=0)
        own, lines = unit_of(summary.column(self.time_column)), rows.lines[known]
        found = follow_up_of(
            times[known],
            ends[known],
            self.horizon,
            lambda row: on_line(lines[row]),
            starts[0][known] if starts else None,
        )
        if own and self.horizon.unit:
            found = replace(found, times=found.times * DAYS[own] / DAYS[self.horizon.unit])
        return known, found, _left_out(rows.lines[~known], "time or no status")


def _spelling(
    target: ColumnSummary, labels: list[Level], wanted: Label, decimal: DecimalMark
) -> str | None:
    """Return the file's spelling of a label that a request names."""
    names = tuple(label.name for label in labels)
    if wanted in names:
        return str(wanted)
    reader = Column(name="", type="category", levels=names, decimal=decimal, codes=target.codes)
    code = reader.read(wanted)
    return None if math.isnan(code) or code == UNSEEN else names[int(code)]


def _no_such_label(target: ColumnSummary, labels: list[Level], part: str) -> InputError:
    message = say(
        "The outcome column {name} has no such label. {option} must be {labels}.",
        name=quoted(target.name),
        option=option(part),
        labels=" or ".join(f"'{label.name[:80]}'" for label in labels[:5]),
    )
    return InputError("unknown_label", message, part)


def _left_out(lines: Ints, lacking: str) -> list[Notice]:
    rows = f"row has no {lacking} and was", f"rows have no {lacking} and were"
    return rows_warning("rows_without_outcome", "{rows} left out{first}.", lines, rows=rows)
