"""What a training request asks of a dataset, checked against the summary alone."""

from dataclasses import dataclass
from itertools import product

from refclass.app.schemas import limits
from refclass.app.schemas.summary import ColumnSummary, TableSummary
from refclass.app.schemas.training import Selection
from refclass.app.tables.select.inputs import check_levels, checked_width
from refclass.app.tables.select.outcome import (
    OutcomeColumns,
    check_times,
    statuses,
    two_labels,
    unit_of,
)
from refclass.app.tables.select.typed import declaration_of
from refclass.core.data.declarations import about
from refclass.core.data.measures import describe_mixed_units
from refclass.core.data.outcome import Horizon
from refclass.core.notices import InputError, Notice, option, quoted, say
from refclass.core.training.validation import MOST_LEVELS, learnt_from, too_many_levels

_LEFT_OUT = {
    "identifier": "it looks like row numbers, or identifies people",
    "date": "it holds dates or times",
    "text": "it looks like free text",
    "empty": "it has no values",
}
_ROLES = ("target", "id_column", "validate_by", "time_column", "start_column", "existing_score")
_MAY_SHARE = [
    {"id_column", "group_column"},
    {"id_column", "validate_by"},
    {"group_column", "validate_by"},
    {"start_column", "validate_by"},
]


@dataclass(frozen=True)
class Plan:
    """What training would learn from."""

    features: tuple[str, ...]
    """The columns, in the dataset's order."""
    rows: int
    """How many rows have an outcome."""
    width: int
    """About how many features the columns make, once their levels are spread out."""
    outcome: OutcomeColumns
    """Its labels are in the file's commonest spelling."""
    patient_column: str | None
    """`group_column`, or else a column of repeated patient ids."""
    warnings: tuple[Notice, ...]


def plan(summary: TableSummary, selection: Selection) -> Plan:
    """Return what training would use, or make any refusal that needs no look at the rows."""
    summary.refuse_ragged()
    _check_names(summary, selection)
    outcome = _outcome_columns(summary, selection)
    target = summary.column(selection.target)
    rows = sum(label.count for label in target.levels if label.name in outcome.ends)
    if selection.existing_score is not None:
        check_score(summary, selection.existing_score)
    patients = (
        selection.group_column or summary.patient_column() or _repeated_id(summary, selection)
    )
    features, warnings = _choose_features(summary, selection, patients)
    width = sum(
        checked_width(column, declaration_of(summary, selection.columns, column.name), summary.rows)
        for column in features
    )
    if rows * width > limits.MAX_ENCODED_CELLS:
        message = say(
            "{rows:,} rows by {width:,} columns, counting each level as one, is past the limit of "
            "{limit:,} cells. Leave out the columns with the most levels, with {exclude}.",
            rows=rows,
            width=width,
            limit=limits.MAX_ENCODED_CELLS,
            exclude=option("exclude"),
        )
        raise InputError("too_many_features", message, "features")
    _check_groupings(summary, selection)
    if patients != selection.group_column:
        template = (
            "{name} repeats, so each patient's rows were kept in one fold. If it does not tell "
            "patients apart, name the column that does as {group}."
        )
        message = say(template, name=quoted(str(patients)), group=option("group_column"))
        warnings = [one for one in warnings if one.feature != patients]
        warnings.append(Notice("grouped_by_patient", message, patients))
    names = tuple(column.name for column in features)
    return Plan(names, rows, width, outcome, patients, tuple(warnings))


def check_score(summary: TableSummary, name: str) -> None:
    """Refuse an existing score that is no column of different numbers."""
    column = summary.column(name, "existing_score")
    if column.distinct < 2 or not (column.type == "number" or column.numbers > summary.rows / 2):
        template = "{option} must name a column of numbers that differ, and {name} is none."
        message = say(template, option=option("existing_score"), name=quoted(name))
        raise InputError("not_a_number", message, "existing_score")


def _outcome_columns(summary: TableSummary, selection: Selection) -> OutcomeColumns:
    target, time = summary.column(selection.target), selection.time_column
    declared = declaration_of(summary, selection.columns, target.name)
    if time is None:
        for part in ("horizon", "start_column", "time_unit", "competing_labels"):
            if getattr(selection, part):
                raise _needs(part, "time_column")
        return OutcomeColumns(target.name, two_labels(target, declared, selection.positive_label))
    if selection.horizon is None:
        raise _needs("time_column", "horizon")
    check_times(summary, time, selection.start_column)
    ends = statuses(target, declared, selection.positive_label, selection.competing_labels)
    horizon = Horizon(selection.horizon, selection.time_unit or unit_of(summary.column(time)))
    return OutcomeColumns(target.name, ends, horizon, time, selection.start_column)


def _repeated_id(summary: TableSummary, selection: Selection) -> str | None:
    ids = summary.column(selection.id_column) if selection.id_column else None
    return ids.name if ids and 1 < ids.distinct < summary.rows - ids.missing else None


def _needs(given: str, lacking: str) -> InputError:
    message = say("{given} needs {lacking} too.", given=option(given), lacking=option(lacking))
    return InputError("contradictory_options", message, lacking)


def _roles(selection: Selection) -> dict[str, str]:
    """Return the columns that are not learnt from, by the option that names each."""
    return {part: name for part in _ROLES if (name := getattr(selection, part)) is not None}


def _check_names(summary: TableSummary, selection: Selection) -> None:
    if selection.features is not None and selection.exclude:
        template = "Give {features} or {exclude}, not both: {features} already leaves out the rest."
        message = say(template, features=option("features"), exclude=option("exclude"))
        raise InputError("features_with_exclude", message, "exclude")
    for part in (*_ROLES, "group_column", "report_by"):
        if (name := getattr(selection, part)) is not None:
            summary.position(name, part)
    for part in ("features", "exclude", "columns"):
        for name in getattr(selection, part) or ():
            summary.position(name, part)
    if selection.validate_by is not None and selection.validate_by in (selection.features or ()):
        raise learnt_from(selection.validate_by)
    roles = _roles(selection)
    uses = [*roles.items(), ("group_column", selection.group_column)]
    uses += [("features", name) for name in selection.features or ()]
    for (first, name), (second, again) in product(roles.items(), uses):
        if name == again and first != second and {first, second} not in _MAY_SHARE:
            template = "{name} is the {first}, so it cannot be in {second} too."
            message = say(template, name=quoted(name), first=option(first), second=option(second))
            code = {"target": "target_reused", "id_column": "id_reused"}.get(first, "column_reused")
            raise InputError(code, message, second)


def _choose_features(
    summary: TableSummary, selection: Selection, patients: str | None
) -> tuple[list[ColumnSummary], list[Notice]]:
    declared = {name for name, said in selection.columns.items() if said.type or said.exact}
    if selection.features is None:
        excluded = [*selection.exclude, *summary.parts_for(selection.exclude)]
        offered = set(summary.names) - {*_roles(selection).values(), patients, *excluded}
        insisted = declared
    else:
        offered = insisted = set(summary.parts_for(selection.features))
    features, warnings = [], []
    for column in (column for column in summary.columns if column.name in offered):
        if column.type == "pressure":  # its two halves follow it
            continue
        if column.type not in _LEFT_OUT or (column.name in insisted and column.distinct):
            features.append(column)
            if column.units and column.type == "category" and column.name not in declared:
                message = describe_mixed_units(column.name, column.units)
                warnings.append(Notice("mixed_units", message, column.name))
            continue
        remedy = " To use it all the same, declare its {type}." * bool(column.distinct)
        message = about(column.name, f"{{name}} was left out: {_LEFT_OUT[column.type]}.{remedy}")
        warnings.append(Notice("column_left_out", message, column.name))
    exact = {name for name, said in selection.columns.items() if said.exact}
    if not any(one.distinct + bool(one.missing) > 1 or one.name in exact for one in features):
        message = say(
            "No column is left to learn from: the others are left out, constant, identifiers, "
            "dates or free text. Add one, or name one in {features}.",
            features=option("features"),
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
