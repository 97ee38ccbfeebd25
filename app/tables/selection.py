"""What a training request asks of a dataset, checked against the summary alone."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from app.tables import limits
from app.tables.profile import describe_not_a_number, describe_outside
from app.tables.summary import ColumnSummary, Level, TableSummary, checksum
from core.cells import read_number
from core.columns import SELDOM_MISSING, UNSEEN, Column, ColumnType, Declaration, check_declaration
from core.notices import InputError, Notice

_LEFT_OUT = {
    "identifier": "it looks like row numbers or identifiers",
    "date": "it holds dates or times",
    "text": "it looks like free text",
    "empty": "it has no values",
}


@dataclass(frozen=True)
class Selection:
    """Which columns of a dataset play which part in training."""

    target: str
    """The column that holds the outcome."""
    positive_label: str | float | bool
    """The outcome whose risk is predicted."""
    features: Sequence[str] | None = None
    """The only columns to learn from. Without it, all that are numbers or categories."""
    exclude: Sequence[str] = ()
    """Columns not to learn from."""
    id_column: str | None = None
    """The column that names each row in reports."""
    group_column: str | None = None
    """Rows that share a value here, such as one patient's admissions, are never split."""
    report_by: str | None = None
    """The column, such as the site, by which the screening report is grouped."""
    columns: Mapping[str, Declaration] = field(default_factory=dict)
    """What the user says about each column."""


@dataclass(frozen=True)
class Plan:
    """What training would learn from."""

    features: tuple[str, ...]
    """The columns, in the dataset's order."""
    rows: int
    """How many rows have an outcome."""
    width: int
    """About how many features the columns make, once their levels are spread out."""
    positive_label: str
    """In the file's commonest spelling."""
    warnings: tuple[Notice, ...]


def plan(summary: TableSummary, selection: Selection) -> Plan:
    """Return what training would use, or make any refusal that needs no look at the rows."""
    summary.refuse_ragged()
    _check_names(summary, selection)
    labels = _labels(summary, selection)
    positive = _positive_label(summary, selection, labels)
    rows = sum(label.count for label in labels)
    features, warnings = _choose_features(summary, selection)
    width = sum(_checked_width(summary, selection, column) for column in features)
    if rows * width > limits.MAX_ENCODED_CELLS:
        message = (
            f"{rows:,} rows by {width:,} features, counting each level as one, is past the limit "
            f"of {limits.MAX_ENCODED_CELLS:,} cells. Exclude the columns with the most levels."
        )
        raise InputError("too_many_features", message, "features")
    _check_groupings(summary, selection)
    return Plan(tuple(column.name for column in features), rows, width, positive, tuple(warnings))


def declaration_of(summary: TableSummary, selection: Selection, name: str) -> Declaration:
    """Return what the user declared of a column, with its type and decimal mark filled in."""
    column = summary.column(name)
    declared = selection.columns.get(name, Declaration())
    all_numbers = column.numbers == summary.rows - column.missing
    numeric = column.type == "number" or (column.type != "category" and all_numbers)
    kind: ColumnType = "number" if numeric else "category"
    return replace(declared, type=declared.type or kind, decimal=summary.decimal)


def _check_names(summary: TableSummary, selection: Selection) -> None:
    if selection.features is not None and selection.exclude:
        message = "Give features or exclude, not both: features already leaves out the rest."
        raise InputError("features_with_exclude", message, "exclude")
    for part in ("target", "id_column", "group_column", "report_by"):
        if (name := getattr(selection, part)) is not None:
            summary.position(name, part)
    for part in ("features", "exclude", "columns"):
        for name in getattr(selection, part) or ():
            summary.position(name, part)
    others = {
        "features": selection.features or (),
        "id_column": [selection.id_column],
        "group_column": [selection.group_column],
    }
    for part, names in others.items():
        if selection.target in names:
            message = f"'{selection.target}' is the target, so it cannot be in {part} too."
            raise InputError("target_reused", message, part)


def _labels(summary: TableSummary, selection: Selection) -> list[Level]:
    """Return the target's two levels."""
    target = summary.column(selection.target)
    labels = _known_levels(summary, selection, target)
    count = len(labels) if target.levels else target.distinct
    if count != 2:
        message = f"The target '{target.name}' must have two values, but it has {count:,}. "
        if count > 2 and labels:
            rarest = min(labels, key=lambda label: label.count)
            message += f"The rarest is first on line {rarest.line}. "
        message += (
            "Recode it as two, list the others in its missing_values, or choose another column."
            if count > 2
            else "Add patients with each outcome, or choose another column."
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
    return labels


def _positive_label(summary: TableSummary, selection: Selection, labels: list[Level]) -> str:
    names = tuple(label.name for label in labels)
    target = Column(name=selection.target, type="category", levels=names, decimal=summary.decimal)
    code = target.read(selection.positive_label)
    if math.isnan(code) or code == UNSEEN:
        message = (
            f"The target '{target.name}' has no such label. "
            f"positive_label must be '{names[0][:80]}' or '{names[1][:80]}'."
        )
        raise InputError("unknown_label", message, "positive_label")
    return names[int(code)]


def _choose_features(
    summary: TableSummary, selection: Selection
) -> tuple[list[ColumnSummary], list[Notice]]:
    if selection.features is None:
        aside = {selection.target, selection.id_column, selection.group_column, *selection.exclude}
        offered = set(summary.names) - aside
        insisted = {name for name, declared in selection.columns.items() if declared.type}
    else:
        offered = insisted = set(selection.features)
    features, warnings = [], []
    for column in (column for column in summary.columns if column.name in offered):
        if column.type not in _LEFT_OUT or (column.name in insisted and column.distinct):
            features.append(column)
            continue
        message = f"'{column.name}' was left out: {_LEFT_OUT[column.type]}."
        if column.distinct:
            message += " To use it all the same, declare its type in columns."
        warnings.append(Notice("column_left_out", message, column.name))
    if not any(column.distinct + bool(column.missing) > 1 for column in features):
        message = (
            "No column is left to learn from: the others are excluded, constant, identifiers, "
            "dates or free text. Add one, or name one in features."
        )
        raise InputError("no_features", message, "features")
    return features, warnings


def _checked_width(summary: TableSummary, selection: Selection, column: ColumnSummary) -> int:
    """Return how many features the column makes, or refuse it."""
    declared = declaration_of(summary, selection, column.name)
    check_declaration(column.name, declared)
    flag = column.missing >= SELDOM_MISSING * summary.rows or bool(declared.missing_values)
    if declared.type == "category":
        _check_levels(column, "Exclude it, or merge its rare levels.", column.name)
        return (1 if column.distinct == 2 else column.distinct) + flag
    _check_numbers(summary, selection, column)
    _check_range(column, declared)
    return 1 + flag


def _check_numbers(summary: TableSummary, selection: Selection, column: ColumnSummary) -> None:
    declared = declaration_of(summary, selection, column.name)
    marks = {checksum(mark, summary.decimal) for mark in declared.missing_values}
    lines = [problem.line for problem in column.problems if problem.checksum not in marks]
    lines += [
        level.line
        for level in _known_levels(summary, selection, column)
        if read_number(level.name, summary.decimal) is None
    ]
    if lines:
        message = describe_not_a_number(column.name, min(lines))
        raise InputError("not_a_number", message, column.name)
    if not column.numbers:
        message = f"'{column.name}' holds no numbers. Declare it a category, or exclude it."
        raise InputError("not_a_number", message, column.name)


def _check_range(column: ColumnSummary, declared: Declaration) -> None:
    """Refuse a least or greatest value that the model would refuse in a patient."""
    marks = [read_number(mark, declared.decimal) for mark in declared.missing_values]
    for value, line in (column.low, column.low_line), (column.high, column.high_line):
        if value is None or line is None or value in marks:
            continue
        below = declared.min is not None and value < declared.min
        if below or (declared.max is not None and value > declared.max):
            message = describe_outside(column.name, line, "min" if below else "max")
            raise InputError("outside_limits", message, column.name)


def _check_groupings(summary: TableSummary, selection: Selection) -> None:
    if selection.report_by is not None:
        _check_levels(summary.column(selection.report_by), "Choose another column.", "report_by")
    if selection.group_column is not None:
        groups = summary.column(selection.group_column)
        if groups.distinct + groups.missing < 2:
            message = (
                f"'{groups.name}' puts every row in one group, so none could be held out. "
                "Give the column that tells patients apart."
            )
            raise InputError("too_few_groups", message, "group_column")


def _check_levels(column: ColumnSummary, remedy: str, part: str) -> None:
    if column.distinct > limits.MAX_LEVELS:
        message = (
            f"'{column.name}' has {column.distinct:,} levels, and the limit is "
            f"{limits.MAX_LEVELS:,}. {remedy}"
        )
        raise InputError("too_many_levels", message, part)


def _known_levels(
    summary: TableSummary, selection: Selection, column: ColumnSummary
) -> list[Level]:
    """Return the column's listed levels, but for those that the user declared missing."""
    marks = selection.columns.get(column.name, Declaration()).missing_values
    reader = Column(
        name=column.name, type="category", missing_values=marks, decimal=summary.decimal
    )
    return [level for level in column.levels if not math.isnan(reader.read(level.name))]
