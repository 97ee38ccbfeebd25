"""What a training request asks of a dataset, checked against the summary alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from refclass.app.schemas import limits
from refclass.app.schemas.summary import ColumnSummary, TableSummary
from refclass.app.tables.select.inputs import check_levels, checked_width
from refclass.app.tables.select.target import find_label, two_labels
from refclass.app.tables.select.typed import declaration_of
from refclass.core.data.declarations import ColumnDeclaration
from refclass.core.data.measures import describe_mixed_units
from refclass.core.notices import InputError, Notice
from refclass.core.training.validation import MOST_LEVELS, learnt_from, too_many_levels

_LEFT_OUT = {
    "identifier": "it looks like row numbers, or identifies people",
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
    """The column, such as the site or a date, by which findings are grouped."""
    validate_by: str | None = None
    """The column of sites or dates whose groups are held out in turn."""
    columns: Mapping[str, ColumnDeclaration] = field(default_factory=dict)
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
    target = summary.column(selection.target)
    labels = two_labels(target, declaration_of(summary, selection.columns, target.name))
    positive = find_label(target.name, labels, selection.positive_label, summary.decimal)
    rows = sum(label.count for label in labels)
    features, warnings = _choose_features(summary, selection)
    width = sum(
        checked_width(column, declaration_of(summary, selection.columns, column.name), summary.rows)
        for column in features
    )
    if rows * width > limits.MAX_ENCODED_CELLS:
        message = (
            f"{rows:,} rows by {width:,} features, counting each level as one, is past the limit "
            f"of {limits.MAX_ENCODED_CELLS:,} cells. Exclude the columns with the most levels."
        )
        raise InputError("too_many_features", message, "features")
    _check_groupings(summary, selection)
    return Plan(tuple(column.name for column in features), rows, width, positive, tuple(warnings))


def _check_names(summary: TableSummary, selection: Selection) -> None:
    if selection.features is not None and selection.exclude:
        message = "Give features or exclude, not both: features already leaves out the rest."
        raise InputError("features_with_exclude", message, "exclude")
    for part in ("target", "id_column", "group_column", "report_by", "validate_by"):
        if (name := getattr(selection, part)) is not None:
            summary.position(name, part)
    for part in ("features", "exclude", "columns"):
        for name in getattr(selection, part) or ():
            summary.position(name, part)
    others = {
        "features": selection.features or (),
        "id_column": [selection.id_column],
        "group_column": [selection.group_column],
        "validate_by": [selection.validate_by],
    }
    for part, names in others.items():
        if selection.target in names:
            message = f"'{selection.target}' is the target, so it cannot be in {part} too."
            raise InputError("target_reused", message, part)
    if selection.validate_by is not None and selection.validate_by in (selection.features or ()):
        raise learnt_from(selection.validate_by)
    if selection.id_column in (selection.features or ()):
        message = f"'{selection.id_column}' is the id_column, so it cannot be in features too."
        raise InputError("id_reused", message, "features")


def _choose_features(
    summary: TableSummary, selection: Selection
) -> tuple[list[ColumnSummary], list[Notice]]:
    declared = {name for name, said in selection.columns.items() if said.type or said.exact}
    if selection.features is None:
        aside = {selection.target, selection.id_column, selection.group_column, *selection.exclude}
        offered = set(summary.names) - aside - {selection.validate_by}
        insisted = declared
    else:
        offered = insisted = set(selection.features)
    features, warnings = [], []
    for column in (column for column in summary.columns if column.name in offered):
        if column.type not in _LEFT_OUT or (column.name in insisted and column.distinct):
            features.append(column)
            if column.units and column.type == "category" and column.name not in declared:
                message = describe_mixed_units(column.name, column.units)
                warnings.append(Notice("mixed_units", message, column.name))
            continue
        message = f"'{column.name}' was left out: {_LEFT_OUT[column.type]}."
        if column.distinct:
            message += " To use it all the same, declare its type in columns."
        warnings.append(Notice("column_left_out", message, column.name))
    exact = {name for name, said in selection.columns.items() if said.exact}
    if not any(one.distinct + bool(one.missing) > 1 or one.name in exact for one in features):
        message = (
            "No column is left to learn from: the others are excluded, constant, identifiers, "
            "dates or free text. Add one, or name one in features."
        )
        raise InputError("no_features", message, "features")
    return features, warnings


def _check_groupings(summary: TableSummary, selection: Selection) -> None:
    if selection.report_by is not None and summary.column(selection.report_by).type != "date":
        check_levels(summary.column(selection.report_by), "Choose another column.", "report_by")
    if selection.validate_by is not None:
        by = summary.column(selection.validate_by)
        if by.type != "date" and by.distinct > MOST_LEVELS:
            raise too_many_levels(by.name)
    if selection.group_column is not None:
        groups = summary.column(selection.group_column)
        if groups.distinct + groups.missing < 2:
            message = (
                f"'{groups.name}' puts every row in one group, so none could be held out. "
                "Give the column that tells patients apart."
            )
            raise InputError("too_few_groups", message, "group_column")
